/* The frame of an ECDSA quote. NestedSGX's quotes keep it, with their own vendor and certification type. */
#ifndef _SGX_QUOTE_3_H_
#define _SGX_QUOTE_3_H_

#include "sgx_pce.h"
#include "sgx_quote.h"

#define REF_QUOTE_MAX_AUTHENTICATON_DATA_SIZE 64

typedef enum {
    SGX_QL_ALG_EPID,
    SGX_QL_ALG_RESERVED_1,
    SGX_QL_ALG_ECDSA_P256, /* the only one here */
    SGX_QL_ALG_ECDSA_P384,
    SGX_QL_ALG_MAX
} sgx_ql_attestation_algorithm_id_t;

#pragma pack(push, 1)

typedef struct _sgx_quote_header_t {
    uint16_t version;        /* 3 */
    uint16_t att_key_type;   /* sgx_ql_attestation_algorithm_id_t */
    uint32_t att_key_data_0; /* 0 */
    sgx_isv_svn_t qe_svn;    /* the monitor's version */
    sgx_isv_svn_t pce_svn;   /* 0 */
    uint8_t vendor_id[16];   /* "NestedSGX-quote1" */
    uint8_t user_data[20];   /* the format, the kind of root and the level */
} sgx_quote_header_t;

typedef struct _sgx_quote3_t {
    sgx_quote_header_t header;
    sgx_report_body_t report_body; /* the enclave's */
    uint32_t signature_data_len;
    __extension__ uint8_t signature_data[]; /* an sgx_ql_ecdsa_sig_data_t */
} sgx_quote3_t;

typedef struct _sgx_ql_ecdsa_sig_data_t {
    uint8_t sig[64];
    uint8_t attest_pub_key[64];
    sgx_report_body_t qe_report;                     /* describes the monitor */
    uint8_t qe_report_sig[64];                       /* zeros */
    __extension__ uint8_t auth_certification_data[]; /* the next two structures */
} sgx_ql_ecdsa_sig_data_t;

typedef struct _sgx_ql_auth_data_t {
    uint16_t size;
    __extension__ uint8_t auth_data[]; /* the platform nonce */
} sgx_ql_auth_data_t;

typedef struct _sgx_ql_certification_data_t {
    uint16_t cert_key_type; /* 0x4E01, which is none of Intel's */
    uint32_t size;
    __extension__ uint8_t certification_data[];
} sgx_ql_certification_data_t;

/* Starts a list of sgx_att_key_id_ext_t. */
typedef struct _sgx_ql_att_key_id_list_header_t {
    uint16_t id, version;
    uint32_t num_att_ids;
} sgx_ql_att_key_id_list_header_t;

/* ---- Intel's kinds of certification data ---- */

typedef enum {
    PPID_CLEARTEXT = 1,
    PPID_RSA2048_ENCRYPTED,
    PPID_RSA3072_ENCRYPTED,
    PCK_CLEARTEXT,
    PCK_CERT_CHAIN,
    ECDSA_SIG_AUX_DATA,
    QL_CERT_KEY_TYPE_MAX = 16
} sgx_ql_cert_key_type_t;

#define NSGX_PPID_INFO(name, ppid)                                                                           \
    typedef struct _##name {                                                                                 \
        uint8_t ppid;                                                                                        \
        sgx_cpu_svn_t cpu_svn;                                                                               \
        sgx_pce_info_t pce_info;                                                                             \
    } name

NSGX_PPID_INFO(sgx_ql_ppid_cleartext_cert_info_t, ppid[16]);
NSGX_PPID_INFO(sgx_ql_ppid_rsa2048_encrypted_cert_info_t, enc_ppid[256]);
NSGX_PPID_INFO(sgx_ql_ppid_rsa3072_encrypted_cert_info_t, enc_ppid[384]);

#undef NSGX_PPID_INFO

#pragma pack(pop)

#endif
