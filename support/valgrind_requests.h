/* Valgrind's client requests: instructions that do nothing on a real processor. Programs have them compiled
 * in, so they do not change, and these few need not make its headers a dependency of the build. In C, for
 * libsgx_capable. */
#pragma once

#include <stdint.h>

enum nsgx_valgrind_request {
    NSGX_RUNNING_ON_VALGRIND = 0x1001,
    NSGX_CHANGE_ERROR_DISABLEMENT = 0x1801,
    NSGX_MAKE_DEFINED_IF_ADDRESSABLE = 0x4d43000b
};

static inline uint64_t nsgx_ask_valgrind(enum nsgx_valgrind_request request, uint64_t first,
                                         uint64_t second) {
    const uint64_t words[6] = {request, first, second};
    uint64_t answer = 0;
    __asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi; xchg %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(words)
                     : "cc", "memory");
    return answer;
}
