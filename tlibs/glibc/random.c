#include "tlibs/libc/fatal.h"

#include <sgx_trts.h>
#include <stdint.h>

/* Weak, since a program may bring some of the three. */
__attribute__((weak)) void arc4random_buf(void *buffer, size_t size) {
    if (size != 0 && sgx_read_rand(buffer, size) != SGX_SUCCESS)
        nsgx_abort_with("the processor gives no random numbers", NULL);
}

__attribute__((weak)) uint32_t arc4random(void) {
    uint32_t number = 0;
    arc4random_buf(&number, sizeof number);
    return number;
}

__attribute__((weak)) uint32_t arc4random_uniform(uint32_t bound) {
    if (bound < 2)
        return 0;
    /* What is left after these is a whole number of rounds of `bound`. */
    const uint32_t rejected = -bound % bound;
    uint32_t number = arc4random();
    while (number < rejected)
        number = arc4random();
    return number % bound;
}
