/* CPUID for enclaves. The answer comes from outside the enclave: base no security decision on it. */
#ifndef _SGX_CPUID_H_
#define _SGX_CPUID_H_

#include "sgx_defs.h"
#include "sgx_error.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Stores EAX, EBX, ECX and EDX for that leaf. SGX_ERROR_INVALID_PARAMETER if `cpuinfo` is null. */
sgx_status_t SGXAPI sgx_cpuidex(int cpuinfo[4], int leaf, int subleaf);

/* The same for subleaf 0. */
sgx_status_t SGXAPI sgx_cpuid(int cpuinfo[4], int leaf);

#ifdef __cplusplus
}
#endif

#endif
