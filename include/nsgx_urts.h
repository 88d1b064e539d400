/* What libsgx_urts offers beyond Intel's interface. */
#ifndef NSGX_URTS_H
#define NSGX_URTS_H

#include "nsgx_level.h"
#include "sgx_urts.h"

NSGX_BEGIN_C

/* Zeroed memory that the app and this one enclave really share, at the same address: atomics and locks
 * work in it. Aligned to 64 bytes; NULL on failure. It stays valid for the app until it is freed, even
 * after the enclave is destroyed. In a forked child it reads as zero. */
void *nsgx_shared_alloc(sgx_enclave_id_t enclave_id, size_t size);

/* NULL is ignored. SGX_ERROR_INVALID_PARAMETER for any other address that nsgx_shared_alloc did not give. */
sgx_status_t nsgx_shared_free(void *memory);

typedef struct nsgx_enclave_info {
    void *base; /* the enclave's address range */
    size_t size;
    enum nsgx_level level; /* what the monitor vouches for */
} nsgx_enclave_info_t;

sgx_status_t nsgx_get_enclave_info(sgx_enclave_id_t enclave_id, nsgx_enclave_info_t *info);

/* Makes a copy-on-write copy of an enclave that was built to allow it, and in which no call is in progress.
 * It takes a TCS, as an ECALL does. The copy is an enclave like any other, and may outlive its original. */
sgx_status_t nsgx_clone_enclave(sgx_enclave_id_t original, sgx_enclave_id_t *copy);

NSGX_END_C

#endif
