/* The trusted runtime: telling enclave memory from the app's, and random numbers. */
#ifndef _SGX_TRTS_H_
#define _SGX_TRTS_H_

#include <stddef.h>
#include <stdint.h>

#include "sgx_defs.h"
#include "sgx_error.h"

NSGX_BEGIN_C

/* 1 if every byte of the range is inside the enclave, else 0. An empty range counts as one byte. */
int SGXAPI sgx_is_within_enclave(const void *address, size_t size);

/* 1 if no byte of the range is inside the enclave and the range does not wrap, else 0. */
int SGXAPI sgx_is_outside_enclave(const void *address, size_t size);

/* 1 once any thread of this enclave has crashed. */
int SGXAPI sgx_is_enclave_crashed(void);

/* Fills the buffer from the processor's generator. It must lie wholly inside or outside the enclave. */
sgx_status_t SGXAPI sgx_read_rand(unsigned char *buffer, size_t size);

/* Read and write the protection-key register. They return 0 unless XFRM includes PKRU. */
int SGXAPI sgx_rdpkru(uint32_t *value);
int SGXAPI sgx_wrpkru(uint32_t value);

NSGX_END_C

#endif
