/* Local attestation: two enclaves on one machine learn each other's identity and agree on a key
 * (libsgx_tservice).
 *
 *     responder                       initiator
 *     gen_msg1    ---- msg1 ---->     proc_msg1
 *     proc_msg2   <--- msg2 -----
 *                 ---- msg3 ---->     proc_msg3
 *
 * Every operand must lie inside the enclave. Any failure ends the session. Success proves only who the
 * peer is: the caller decides whether to trust that identity. */
#ifndef _SGX_DH_H_
#define _SGX_DH_H_

#include "sgx.h"
#include "sgx_defs.h"
#include "sgx_ecp_types.h"

#define SGX_DH_MAC_SIZE 16
#define SGX_DH_SESSION_DATA_SIZE 200

typedef enum _sgx_dh_session_role_t {
    SGX_DH_SESSION_INITIATOR = 0,
    SGX_DH_SESSION_RESPONDER = 1
} sgx_dh_session_role_t;

#pragma pack(push, 1)

/* Opaque, and secret while an exchange is under way. */
typedef struct _sgx_dh_session_t {
    uint8_t sgx_dh_session[SGX_DH_SESSION_DATA_SIZE];
} sgx_dh_session_t;

/* The peer: the first 260 bytes of its report. */
typedef struct _sgx_dh_session_enclave_identity_t {
    sgx_cpu_svn_t cpu_svn;
    sgx_misc_select_t misc_select;
    uint8_t reserved_1[28];
    sgx_attributes_t attributes;
    sgx_measurement_t mr_enclave;
    uint8_t reserved_2[32];
    sgx_measurement_t mr_signer;
    uint8_t reserved_3[96];
    sgx_prod_id_t isv_prod_id;
    sgx_isv_svn_t isv_svn;
} sgx_dh_session_enclave_identity_t;

typedef struct _sgx_dh_msg1_t {
    sgx_ec256_public_t g_a; /* the responder's public key */
    sgx_target_info_t target;
} sgx_dh_msg1_t;

typedef struct _sgx_dh_msg2_t {
    sgx_ec256_public_t g_b; /* the initiator's public key */
    sgx_report_t report;
    uint8_t cmac[SGX_DH_MAC_SIZE];
} sgx_dh_msg2_t;

typedef struct _sgx_dh_msg3_body_t {
    sgx_report_t report;
    uint32_t additional_prop_length;
    __extension__ uint8_t additional_prop[0]; /* the responder's own data, authenticated */
} sgx_dh_msg3_body_t;

typedef struct _sgx_dh_msg3_t {
    uint8_t cmac[SGX_DH_MAC_SIZE];
    __extension__ sgx_dh_msg3_body_t msg3_body;
} sgx_dh_msg3_t;

#pragma pack(pop)

NSGX_BEGIN_C

sgx_status_t sgx_dh_init_session(sgx_dh_session_role_t role, sgx_dh_session_t *session);

/* The responder speaks both versions of the protocol. Before the second call, set msg3's
 * additional_prop_length, usually to 0, and any additional_prop. */
sgx_status_t sgx_dh_responder_gen_msg1(sgx_dh_msg1_t *msg1, sgx_dh_session_t *session);
sgx_status_t sgx_dh_responder_proc_msg2(const sgx_dh_msg2_t *msg2, sgx_dh_msg3_t *msg3,
                                        sgx_dh_session_t *session, sgx_key_128bit_t *key,
                                        sgx_dh_session_enclave_identity_t *initiator);

/* The initiator chooses the version, and uses the same one for both calls. */
sgx_status_t sgx_LAv1_initiator_proc_msg1(const sgx_dh_msg1_t *msg1, sgx_dh_msg2_t *msg2,
                                          sgx_dh_session_t *session);
sgx_status_t sgx_LAv1_initiator_proc_msg3(const sgx_dh_msg3_t *msg3, sgx_dh_session_t *session,
                                          sgx_key_128bit_t *key,
                                          sgx_dh_session_enclave_identity_t *responder);
sgx_status_t sgx_LAv2_initiator_proc_msg1(const sgx_dh_msg1_t *msg1, sgx_dh_msg2_t *msg2,
                                          sgx_dh_session_t *session);
sgx_status_t sgx_LAv2_initiator_proc_msg3(const sgx_dh_msg3_t *msg3, sgx_dh_session_t *session,
                                          sgx_key_128bit_t *key,
                                          sgx_dh_session_enclave_identity_t *responder);

NSGX_END_C

#ifndef SGX_USE_LAv2_INITIATOR
#define sgx_dh_initiator_proc_msg1 sgx_LAv1_initiator_proc_msg1
#define sgx_dh_initiator_proc_msg3 sgx_LAv1_initiator_proc_msg3
#else
#define sgx_dh_initiator_proc_msg1 sgx_LAv2_initiator_proc_msg1
#define sgx_dh_initiator_proc_msg3 sgx_LAv2_initiator_proc_msg3
#endif

#endif
