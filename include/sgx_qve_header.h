/* What verifying a quote through the DCAP functions yields. */
#ifndef _SGX_QVE_HEADER_H_
#define _SGX_QVE_HEADER_H_

#include <time.h>

#include "sgx_key.h"

#define SGX_QL_QV_MK_ERROR(code) (0xA000 | (code))

#define ROOT_KEY_ID_SIZE 48
#define PLATFORM_INSTANCE_ID_SIZE 16
#define MAX_SA_SIZE 20
#define MAX_SA_NUMBER_PER_TCB 20
#define MAX_SA_LIST_SIZE 320

typedef enum _sgx_ql_qv_result_t {
    SGX_QL_QV_RESULT_OK = 0, /* AMD's hardware vouches for the quote, and the policy accepts it */
    SGX_QL_QV_RESULT_MIN = 0xA001,
    SGX_QL_QV_RESULT_CONFIG_NEEDED = 0xA001, /* the policy accepts a simulated or test root */
    SGX_QL_QV_RESULT_OUT_OF_DATE = 0xA002,
    SGX_QL_QV_RESULT_OUT_OF_DATE_CONFIG_NEEDED = 0xA003,
    /* Every refusal is one of these three, which no caller tolerates. */
    SGX_QL_QV_RESULT_INVALID_SIGNATURE = 0xA004,
    SGX_QL_QV_RESULT_REVOKED = 0xA005,
    SGX_QL_QV_RESULT_UNSPECIFIED = 0xA006,
    SGX_QL_QV_RESULT_SW_HARDENING_NEEDED = 0xA007,
    SGX_QL_QV_RESULT_CONFIG_AND_SW_HARDENING_NEEDED = 0xA008,
    SGX_QL_QV_RESULT_MAX = 0xA0FF
} sgx_ql_qv_result_t;

typedef enum _pck_cert_flag_enum_t {
    PCK_FLAG_FALSE,
    PCK_FLAG_TRUE,
    PCK_FLAG_UNDEFINED
} pck_cert_flag_enum_t;

/* Members without a comment have no meaning under SEV-SNP, and are zero or PCK_FLAG_UNDEFINED. */
typedef struct _sgx_ql_qv_supplemental_t {
    __extension__ union {
        uint32_t version; /* 3.1 */
        __extension__ struct { uint16_t major_version, minor_version; };
    };
    time_t earliest_issue_date, latest_issue_date; /* both: since when all certificates are valid */
    time_t earliest_expiration_date;               /* until when */
    time_t tcb_level_date_tag;
    uint32_t pck_crl_num, root_ca_crl_num, tcb_eval_ref_num;
    uint8_t root_key_id[ROOT_KEY_ID_SIZE]; /* SHA-256 of the root's public key, then zeros */
    sgx_key_128bit_t pck_ppid;
    sgx_cpu_svn_t tcb_cpusvn; /* the reported TCB: FMC, bootloader, TEE, SNP, microcode */
    sgx_isv_svn_t tcb_pce_isvsvn;
    uint16_t pce_id;
    uint32_t tee_type;
    uint8_t sgx_type;
    uint8_t platform_instance_id[PLATFORM_INSTANCE_ID_SIZE];
    pck_cert_flag_enum_t dynamic_platform, cached_keys;
    pck_cert_flag_enum_t smt_enabled; /* from the SNP report */
    char sa_list[MAX_SA_LIST_SIZE];   /* "NSGX-SIMULATED", "NSGX-TEST-ROOT", or empty for hardware */
} sgx_ql_qv_supplemental_t;

/* Where tee_verify_quote puts the above. A major version of 0 asks for the newest. */
typedef struct _tee_supp_data_descriptor_t {
    uint16_t major_version;
    uint32_t data_size;
    uint8_t *p_data;
} tee_supp_data_descriptor_t;

#endif
