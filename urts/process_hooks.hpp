// Handlers for fork and exit that link wherever libsgx_urts.a stands among the libraries.
//
// Cargo puts the archive after -lc. glibc has pthread_atfork and atexit only in libc_nonshared.a, which the
// linker has passed by then, so these call the functions behind them, which are in libc.so.
#pragma once

#include <cxxabi.h>

extern "C" {
int __register_atfork(void (*before)(), void (*in_parent)(), void (*in_child)(), void *module);
/// Names this executable or library, so that its handlers go when it is unloaded.
extern void *__dso_handle __attribute__((visibility("hidden")));
}

namespace nsgx {

inline void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
    __register_atfork(before, in_parent, in_child, __dso_handle);
}

inline int on_process_exit(void (*handler)(void *unused)) {
    return abi::__cxa_atexit(handler, nullptr, __dso_handle);
}

} // namespace nsgx
