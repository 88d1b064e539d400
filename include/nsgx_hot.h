/* The enclave's half of HotCalls, for the NAME_t.c files that sgx_edger8r writes and for the SDK's own
 * libraries. Applications have no need of it. */
#ifndef NSGX_HOT_H
#define NSGX_HOT_H

#include <stddef.h>

#include "sgx_defs.h"
#include "sgx_error.h"

NSGX_BEGIN_C

/* Like sgx_ocalloc and sgx_ocall_switchless, for an `ms` and with no other OCALL in between. A small one
 * travels in the same cache line as the call. */
void *nsgx_hot_begin(size_t size);
sgx_status_t nsgx_hot_end(unsigned int index, void *shared);

/* memcpy, for fields that were only just stored: a load wider than they are would have to wait for them. */
static __inline__ void nsgx_copy_fresh(void *target, const void *source, size_t size) {
    size_t done = 0;

    if (size <= 64) {
#pragma GCC unroll 16
        for (; done + sizeof(int) <= size; done += sizeof(int)) {
            int word;
            __builtin_memcpy(&word, (const char *)source + done, sizeof word);
            __asm__("" : "+r"(word));
            __builtin_memcpy((char *)target + done, &word, sizeof word);
        }
    }
    __builtin_memcpy((char *)target + done, (const char *)source + done, size - done);
}

/* Both, for a private `ms`, whose first `reply_size` bytes hold the result afterwards. sgx_ocfree must
 * follow. */
static __inline__ sgx_status_t nsgx_hot_ocall(unsigned int index, void *ms, size_t size, size_t reply_size) {
    void *shared = nsgx_hot_begin(size);
    sgx_status_t status = SGX_ERROR_OUT_OF_MEMORY;

    if (shared) {
        nsgx_copy_fresh(shared, ms, size);
        status = nsgx_hot_end(index, shared);
    }
    if (status == SGX_SUCCESS)
        __builtin_memcpy(ms, shared, reply_size);
    /* The caller must use the copy, not read the original again. */
    __asm__ __volatile__("" : : "r"(ms) : "memory");
    return status;
}

/* Starts an OCALL that does not wait: returns room outside the enclave, aligned to 16 bytes, for its `ms`
 * and buffers. NULL means that this call has to wait after all. */
void *nsgx_post_begin(size_t size);

/* Posts it, with the same size, and no other OCALL in between. With size 0, its `ms` is NULL. */
void nsgx_post_end(unsigned int index, size_t size);

/* Asks the runtime in the app for one of its own services, as a HotCall. `ms` is private, and goes both ways.
 * What the caller has from sgx_ocalloc stays. */
sgx_status_t nsgx_call_service(int service, void *ms, size_t size);

/* Whether the user has turned profiles on, by NSGX_HOTCALLS=1. */
int nsgx_hot_profiles_are_on(void);

NSGX_END_C

#endif
