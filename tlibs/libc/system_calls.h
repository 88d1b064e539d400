/* Where the C library's system calls go, since there is no kernel to take them. */
#pragma once

/* Every call that the library makes arrives here. The result is the kernel's: a value, or -errno.
 * The definition is weak and forwards to nsgx_local_system_call; a POSIX layer may replace it. */
long nsgx_system_call(long number, const long arguments[6]);

/* Answers what needs nothing from outside the enclave, and gives -ENOSYS for the rest. */
long nsgx_local_system_call(long number, const long arguments[6]);
