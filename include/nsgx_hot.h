/* The enclave's half of HotCalls, for the NAME_t.c files that sgx_edger8r writes and for the SDK's own
 * libraries. Applications have no need of it. */
#ifndef NSGX_HOT_H
#define NSGX_HOT_H

#include <stddef.h>

#include "sgx_defs.h"
#include "sgx_error.h"

NSGX_BEGIN_C

/* Like sgx_ocall_switchless, but `ms` is private. Its first `reply_size` bytes hold the result afterwards.
 * A small one travels in the same cache line as the call. sgx_ocfree must follow. */
sgx_status_t nsgx_hot_ocall(unsigned int index, void *ms, size_t size, size_t reply_size);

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
