// How an app asks for its enclave threads to be interrupted (abi/interrupts.h). That takes a signal handler,
// so these exist only in a program that is linked as Occlum's PAL is, and are null in any other.
#pragma once

namespace nsgx {

/// Before each creation.
[[gnu::weak, gnu::visibility("hidden")]] void listen_for_interrupts();

/// Whether one was asked of the calling thread since it last looked.
[[gnu::weak, gnu::visibility("hidden")]] bool take_interrupt_request();

} // namespace nsgx
