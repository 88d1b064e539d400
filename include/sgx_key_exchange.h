/* The three messages by which an enclave and a remote service provider agree on keys, while the provider
 * learns who the enclave is. Numbers, points and signatures are little-endian; the curve is P-256. */
#ifndef _SGX_KEY_EXCHANGE_H_
#define _SGX_KEY_EXCHANGE_H_

#include <stdint.h>

#include "sgx_ecp_types.h"
#include "sgx_quote.h"

typedef uint32_t sgx_ra_context_t;
typedef sgx_key_128bit_t sgx_ra_key_128_t;

/* The two keys that an exchange leaves to the program: by custom, SK encrypts and MK authenticates. */
typedef enum _ra_key_type_t {
    SGX_RA_KEY_SK = 1,
    SGX_RA_KEY_MK = 2
} sgx_ra_key_type_t;

/* Once described the source of trusted time. */
typedef struct _ps_sec_prop_desc {
    uint8_t sgx_ps_sec_prop_desc[256];
} sgx_ps_sec_prop_desc_t;

/* To the provider: the enclave's ephemeral key. `gid` is zero. */
typedef struct _ra_msg1_t {
    sgx_ec256_public_t g_a;
    sgx_epid_group_id_t gid;
} sgx_ra_msg1_t;

/* From the provider: its ephemeral key, and its signature of g_b and g_a. `mac` is the CMAC, under SMK, of
 * all before it. `spid`, `quote_type` and the revocation list matter only to EPID. */
typedef struct _ra_msg2_t {
    sgx_ec256_public_t g_b;
    sgx_spid_t spid;
    uint16_t quote_type;
    uint16_t kdf_id;
    sgx_ec256_signature_t sign_gb_ga;
    sgx_mac_t mac;
    uint32_t sig_rl_size;
    __extension__ uint8_t sig_rl[];
} sgx_ra_msg2_t;

/* To the provider: a quote whose report data starts with SHA-256 of g_a, g_b and VK. `mac` is the CMAC,
 * under SMK, of all after it. `ps_sec_prop` is zero. */
typedef struct _ra_msg3_t {
    sgx_mac_t mac;
    sgx_ec256_public_t g_a;
    sgx_ps_sec_prop_desc_t ps_sec_prop;
    __extension__ uint8_t quote[];
} sgx_ra_msg3_t;

#endif
