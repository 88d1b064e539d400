/* The app's side of key exchange between an enclave and a service provider (libsgx_ukey_exchange).
 * Link libsgx_quote_ex or libsgx_uae_service after it. */
#ifndef _SGX_UKEY_EXCHANGE_H_
#define _SGX_UKEY_EXCHANGE_H_

#include "sgx_defs.h"
#include "sgx_eid.h"
#include "sgx_key_exchange.h"

NSGX_BEGIN_C

/* The types of the proxies that sgx_edger8r makes from sgx_tkey_exchange.edl. */
typedef sgx_status_t (*sgx_ecall_get_ga_trusted_t)(sgx_enclave_id_t enclave, sgx_status_t *result,
                                                   sgx_ra_context_t context, sgx_ec256_public_t *g_a);
typedef sgx_status_t (*sgx_ecall_proc_msg2_trusted_t)(sgx_enclave_id_t enclave, sgx_status_t *result,
                                                      sgx_ra_context_t context, const sgx_ra_msg2_t *message,
                                                      const sgx_target_info_t *quoting_enclave,
                                                      sgx_report_t *report, sgx_quote_nonce_t *nonce);
typedef sgx_status_t (*sgx_ecall_get_msg3_trusted_t)(sgx_enclave_id_t enclave, sgx_status_t *result,
                                                     sgx_ra_context_t context, uint32_t quote_size,
                                                     sgx_report_t *qe_report, sgx_ra_msg3_t *message,
                                                     uint32_t message_size);

/* Makes message 1, after checking that `key`, from sgx_select_att_key_id, can sign quotes. */
sgx_status_t SGXAPI sgx_ra_get_msg1_ex(const sgx_att_key_id_t *key, sgx_ra_context_t context,
                                       sgx_enclave_id_t enclave, sgx_ecall_get_ga_trusted_t get_ga,
                                       sgx_ra_msg1_t *msg1);

/* Has the enclave check message 2, which must have no revocation list, and makes message 3.
 * Release *msg3 with free(). */
sgx_status_t SGXAPI sgx_ra_proc_msg2_ex(const sgx_att_key_id_t *key, sgx_ra_context_t context,
                                        sgx_enclave_id_t enclave, sgx_ecall_proc_msg2_trusted_t process_msg2,
                                        sgx_ecall_get_msg3_trusted_t get_msg3, const sgx_ra_msg2_t *msg2,
                                        uint32_t msg2_size, sgx_ra_msg3_t **msg3, uint32_t *msg3_size);

/* The same two with EPID quotes. They give SGX_ERROR_SERVICE_UNAVAILABLE, as sgx_uae_epid.h describes, and
 * leave the context fit for the two above. */
sgx_status_t SGXAPI sgx_ra_get_msg1(sgx_ra_context_t context, sgx_enclave_id_t enclave,
                                    sgx_ecall_get_ga_trusted_t get_ga, sgx_ra_msg1_t *msg1);
sgx_status_t SGXAPI sgx_ra_proc_msg2(sgx_ra_context_t context, sgx_enclave_id_t enclave,
                                     sgx_ecall_proc_msg2_trusted_t process_msg2,
                                     sgx_ecall_get_msg3_trusted_t get_msg3, const sgx_ra_msg2_t *msg2,
                                     uint32_t msg2_size, sgx_ra_msg3_t **msg3, uint32_t *msg3_size);

NSGX_END_C

#endif
