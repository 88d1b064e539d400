/* Apart from key_exchange.c, so that a program that calls only these needs no quoting library to link. */
#include "urts/legacy/refusal.h"

#include <sgx_ukey_exchange.h>

#define USE_ECDSA                                                                                            \
    "EPID keys exist only for Intel's processors; use sgx_ra_get_msg1_ex and sgx_ra_proc_msg2_ex"

sgx_status_t sgx_ra_get_msg1(sgx_ra_context_t context, sgx_enclave_id_t enclave,
                             sgx_ecall_get_ga_trusted_t get_ga, sgx_ra_msg1_t *msg1) {
    REFUSE(USE_ECDSA);
}

sgx_status_t sgx_ra_proc_msg2(sgx_ra_context_t context, sgx_enclave_id_t enclave,
                              sgx_ecall_proc_msg2_trusted_t process_msg2,
                              sgx_ecall_get_msg3_trusted_t get_msg3, const sgx_ra_msg2_t *msg2,
                              uint32_t msg2_size, sgx_ra_msg3_t **msg3, uint32_t *msg3_size) {
    REFUSE(USE_ECDSA);
}
