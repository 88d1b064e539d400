/* The return addresses on this thread's stack. Their names are offsets in the program, for addr2line. */
#ifndef _EXECINFO_H
#define _EXECINFO_H

#ifdef __cplusplus
extern "C" {
#endif

int backtrace(void **addresses, int room);
char **backtrace_symbols(void *const *addresses, int count);
void backtrace_symbols_fd(void *const *addresses, int count, int descriptor);

#ifdef __cplusplus
}
#endif

#endif
