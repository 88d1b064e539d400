/* Types that the key-exchange interfaces share. */
#ifndef _SGX_ECP_TYPES_H_
#define _SGX_ECP_TYPES_H_

#include <stdint.h>

#include "sgx_tcrypto.h"

#ifndef SGX_FEBITSIZE
#define SGX_FEBITSIZE 256
#endif

/* A session key. */
typedef uint8_t sgx_ec_key_128bit_t[SGX_CMAC_KEY_SIZE];

/* A curve: its prime, two coefficients, base point and order. */
#pragma pack(push, 1)
typedef struct _ecc_param_t {
    uint32_t eccP[SGX_NISTP_ECP256_KEY_SIZE];
    uint32_t eccA[SGX_NISTP_ECP256_KEY_SIZE];
    uint32_t eccB[SGX_NISTP_ECP256_KEY_SIZE];
    uint32_t eccG[2][SGX_NISTP_ECP256_KEY_SIZE];
    uint32_t eccR[SGX_NISTP_ECP256_KEY_SIZE];
} sgx_ecc_param_t;
#pragma pack(pop)

#endif
