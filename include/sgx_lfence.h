/* A barrier to speculation, for use after checking a value that came from outside the enclave. */
#ifndef _SGX_LFENCE_H_
#define _SGX_LFENCE_H_

#define sgx_lfence() __asm__ __volatile__("lfence" : : : "memory")

#endif
