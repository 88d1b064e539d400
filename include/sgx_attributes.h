/* An enclave's attributes: its mode flags and the processor state (XFRM) that it may use. */
#ifndef _SGX_ATTRIBUTES_H_
#define _SGX_ATTRIBUTES_H_

#include <stdint.h>

#define SGX_FLAGS_INITTED 0x001ULL
#define SGX_FLAGS_DEBUG 0x002ULL
#define SGX_FLAGS_MODE64BIT 0x004ULL
#define SGX_FLAGS_PROVISION_KEY 0x010ULL
#define SGX_FLAGS_EINITTOKEN_KEY 0x020ULL
#define SGX_FLAGS_KSS 0x080ULL
#define SGX_FLAGS_AEX_NOTIFY 0x400ULL
#define SGX_FLAGS_NON_CHECK_BITS 0x00FF000000000000ULL

#define SGX_XFRM_LEGACY 0x00003ULL
#define SGX_XFRM_AVX 0x00006ULL
#define SGX_XFRM_MPX 0x00018ULL
#define SGX_XFRM_AVX512 0x000E6ULL
#define SGX_XFRM_PKRU 0x00200ULL
#define SGX_XFRM_AMX 0x60000ULL
#define SGX_XFRM_RESERVED (~(SGX_XFRM_LEGACY | SGX_XFRM_AVX512 | SGX_XFRM_PKRU | SGX_XFRM_AMX))

typedef struct _attributes_t {
    uint64_t flags;
    uint64_t xfrm;
} sgx_attributes_t;

/* Selects what else an exception records. Bit 0 is the faulting address and error code. */
typedef uint32_t sgx_misc_select_t;

typedef struct _sgx_misc_attribute_t {
    sgx_attributes_t secs_attr;
    sgx_misc_select_t misc_select;
} sgx_misc_attribute_t;

#endif
