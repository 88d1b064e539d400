/* Trusted time and monotonic counters (libsgx_tservice), which came from Intel's management engine.
 * Nothing here could keep their promise against the machine's owner.
 *
 * Every function here gives an error, says why in a debug enclave's log, and writes nothing through its
 * arguments: SGX_ERROR_SERVICE_UNAVAILABLE for a session, and SGX_ERROR_AE_SESSION_INVALID for all that
 * needs one. */
#ifndef _SGX_TAE_SERVICE_H_
#define _SGX_TAE_SERVICE_H_

#include <stdint.h>

#include "sgx.h"
#include "sgx_defs.h"
#include "sgx_key_exchange.h"

#define SGX_MC_UUID_COUNTER_ID_SIZE 3
#define SGX_MC_UUID_NONCE_SIZE 13

/* Who may use a counter. */
#define SGX_MC_POLICY_SIGNER 0x1
#define SGX_MC_POLICY_ENCLAVE 0x2

typedef uint64_t sgx_time_t;
typedef uint8_t sgx_time_source_nonce_t[32];

typedef struct _mc_uuid {
    uint8_t counter_id[SGX_MC_UUID_COUNTER_ID_SIZE];
    uint8_t nonce[SGX_MC_UUID_NONCE_SIZE];
} sgx_mc_uuid_t;

#pragma pack(push, 1)
typedef struct _ps_sec_prop_desc_ex {
    sgx_ps_sec_prop_desc_t ps_sec_prop_desc;
    sgx_measurement_t pse_mrsigner;
    sgx_prod_id_t pse_prod_id;
    sgx_isv_svn_t pse_isv_svn;
} sgx_ps_sec_prop_desc_ex_t;
#pragma pack(pop)

NSGX_BEGIN_C

sgx_status_t SGXAPI sgx_create_pse_session(void);
sgx_status_t SGXAPI sgx_close_pse_session(void);

sgx_status_t SGXAPI sgx_get_ps_sec_prop(sgx_ps_sec_prop_desc_t *properties);
sgx_status_t SGXAPI sgx_get_ps_sec_prop_ex(sgx_ps_sec_prop_desc_ex_t *properties);

sgx_status_t SGXAPI sgx_get_trusted_time(sgx_time_t *seconds, sgx_time_source_nonce_t *source);

sgx_status_t SGXAPI sgx_create_monotonic_counter(sgx_mc_uuid_t *counter, uint32_t *value);
sgx_status_t SGXAPI sgx_create_monotonic_counter_ex(uint16_t policy, const sgx_attributes_t *attribute_mask,
                                                    sgx_mc_uuid_t *counter, uint32_t *value);
sgx_status_t SGXAPI sgx_read_monotonic_counter(const sgx_mc_uuid_t *counter, uint32_t *value);
sgx_status_t SGXAPI sgx_increment_monotonic_counter(const sgx_mc_uuid_t *counter, uint32_t *value);
sgx_status_t SGXAPI sgx_destroy_monotonic_counter(const sgx_mc_uuid_t *counter);

NSGX_END_C

#endif
