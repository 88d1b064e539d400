/* Makes system calls as the cell would, to show what its filter allows. */
#define _GNU_SOURCE
#include "cell_code.h"
#include "expect.h"
#include "pkeys_t.h"

#include <string.h>

/* The fourth argument is -1: no key for pkey_mprotect, and all addresses exempt for system call dispatch. */
long call_as_cell(long number, long first, long second) {
    const void *syscall_and_return = memmem(cell_code(), CELL_CODE_SIZE, "\x0f\x05\xc3", 3);
    EXPECT(syscall_and_return);
    __asm__ volatile("sub $128, %%rsp; xor %%edx, %%edx; mov $-1, %%r10; xor %%r8d, %%r8d;"
                     "call *%3; add $128, %%rsp"
                     : "+a"(number)
                     : "D"(first), "S"(second), "b"(syscall_and_return)
                     : "rcx", "rdx", "r8", "r10", "r11", "memory");
    return number;
}
