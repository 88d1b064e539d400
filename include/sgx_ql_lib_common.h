/* Error codes and collateral types that the DCAP libraries share. */
#ifndef _SGX_QL_LIB_COMMON_H_
#define _SGX_QL_LIB_COMMON_H_

#include "sgx_key.h"

#define SGX_QL_MK_ERROR(code) (0xE000 | (code))
#define MAX_PARAM_STRING_SIZE 256

/* Programs switch over all of these. docs/attestation.md lists the few that NestedSGX returns. */
typedef enum _quote3_error_t {
    SGX_QL_SUCCESS = 0,
    SGX_QL_ERROR_MIN = 0xE001,
    SGX_QL_ERROR_UNEXPECTED = 0xE001,
    SGX_QL_ERROR_INVALID_PARAMETER = 0xE002,
    SGX_QL_ERROR_OUT_OF_MEMORY = 0xE003,
    SGX_QL_ERROR_ECDSA_ID_MISMATCH = 0xE004,
    SGX_QL_PATHNAME_BUFFER_OVERFLOW_ERROR = 0xE005,
    SGX_QL_FILE_ACCESS_ERROR = 0xE006,
    SGX_QL_ERROR_STORED_KEY = 0xE007,
    SGX_QL_ERROR_PUB_KEY_ID_MISMATCH = 0xE008,
    SGX_QL_ERROR_INVALID_PCE_SIG_SCHEME = 0xE009,
    SGX_QL_ATT_KEY_BLOB_ERROR = 0xE00A,
    SGX_QL_UNSUPPORTED_ATT_KEY_ID = 0xE00B,
    SGX_QL_UNSUPPORTED_LOADING_POLICY = 0xE00C,
    SGX_QL_INTERFACE_UNAVAILABLE = 0xE00D,
    SGX_QL_PLATFORM_LIB_UNAVAILABLE = 0xE00E,
    SGX_QL_ATT_KEY_NOT_INITIALIZED = 0xE00F,
    SGX_QL_ATT_KEY_CERT_DATA_INVALID = 0xE010,
    SGX_QL_NO_PLATFORM_CERT_DATA = 0xE011,
    SGX_QL_OUT_OF_EPC = 0xE012,
    SGX_QL_ERROR_REPORT = 0xE013,
    SGX_QL_ENCLAVE_LOST = 0xE014,
    SGX_QL_INVALID_REPORT = 0xE015,
    SGX_QL_ENCLAVE_LOAD_ERROR = 0xE016,
    SGX_QL_UNABLE_TO_GENERATE_QE_REPORT = 0xE017,
    SGX_QL_KEY_CERTIFCATION_ERROR = 0xE018,
    SGX_QL_NETWORK_ERROR = 0xE019,
    SGX_QL_MESSAGE_ERROR = 0xE01A,
    SGX_QL_NO_QUOTE_COLLATERAL_DATA = 0xE01B,
    SGX_QL_QUOTE_CERTIFICATION_DATA_UNSUPPORTED = 0xE01C,
    SGX_QL_QUOTE_FORMAT_UNSUPPORTED = 0xE01D,
    SGX_QL_UNABLE_TO_GENERATE_REPORT = 0xE01E,
    SGX_QL_QE_REPORT_INVALID_SIGNATURE = 0xE01F,
    SGX_QL_QE_REPORT_UNSUPPORTED_FORMAT = 0xE020,
    SGX_QL_PCK_CERT_UNSUPPORTED_FORMAT = 0xE021,
    SGX_QL_PCK_CERT_CHAIN_ERROR = 0xE022,
    SGX_QL_TCBINFO_UNSUPPORTED_FORMAT = 0xE023,
    SGX_QL_TCBINFO_MISMATCH = 0xE024,
    SGX_QL_QEIDENTITY_UNSUPPORTED_FORMAT = 0xE025,
    SGX_QL_QEIDENTITY_MISMATCH = 0xE026,
    SGX_QL_TCB_OUT_OF_DATE = 0xE027,
    SGX_QL_TCB_OUT_OF_DATE_CONFIGURATION_NEEDED = 0xE028,
    SGX_QL_SGX_ENCLAVE_IDENTITY_OUT_OF_DATE = 0xE029,
    SGX_QL_SGX_ENCLAVE_REPORT_ISVSVN_OUT_OF_DATE = 0xE02A,
    SGX_QL_QE_IDENTITY_OUT_OF_DATE = 0xE02B,
    SGX_QL_SGX_TCB_INFO_EXPIRED = 0xE02C,
    SGX_QL_SGX_PCK_CERT_CHAIN_EXPIRED = 0xE02D,
    SGX_QL_SGX_CRL_EXPIRED = 0xE02E,
    SGX_QL_SGX_SIGNING_CERT_CHAIN_EXPIRED = 0xE02F,
    SGX_QL_SGX_ENCLAVE_IDENTITY_EXPIRED = 0xE030,
    SGX_QL_PCK_REVOKED = 0xE031,
    SGX_QL_TCB_REVOKED = 0xE032,
    SGX_QL_TCB_CONFIGURATION_NEEDED = 0xE033,
    SGX_QL_UNABLE_TO_GET_COLLATERAL = 0xE034,
    SGX_QL_ERROR_INVALID_PRIVILEGE = 0xE035,
    SGX_QL_NO_QVE_IDENTITY_DATA = 0xE037,
    SGX_QL_CRL_UNSUPPORTED_FORMAT = 0xE038,
    SGX_QL_QEIDENTITY_CHAIN_ERROR = 0xE039,
    SGX_QL_TCBINFO_CHAIN_ERROR = 0xE03A,
    SGX_QL_ERROR_QVL_QVE_MISMATCH = 0xE03B,
    SGX_QL_TCB_SW_HARDENING_NEEDED = 0xE03C,
    SGX_QL_TCB_CONFIGURATION_AND_SW_HARDENING_NEEDED = 0xE03D,
    SGX_QL_UNSUPPORTED_MODE = 0xE03E,
    SGX_QL_NO_DEVICE = 0xE03F,
    SGX_QL_SERVICE_UNAVAILABLE = 0xE040,
    SGX_QL_NETWORK_FAILURE = 0xE041,
    SGX_QL_SERVICE_TIMEOUT = 0xE042,
    SGX_QL_ERROR_BUSY = 0xE043,
    SGX_QL_UNKNOWN_MESSAGE_RESPONSE = 0xE044,
    SGX_QL_PERSISTENT_STORAGE_ERROR = 0xE045,
    SGX_QL_ERROR_MESSAGE_PARSING_ERROR = 0xE046,
    SGX_QL_PLATFORM_UNKNOWN = 0xE047,
    SGX_QL_UNKNOWN_API_VERSION = 0xE048,
    SGX_QL_CERTS_UNAVAILABLE = 0xE049,
    SGX_QL_QVEIDENTITY_MISMATCH = 0xE050,
    SGX_QL_QVE_OUT_OF_DATE = 0xE051,
    SGX_QL_PSW_NOT_AVAILABLE = 0xE052,
    SGX_QL_COLLATERAL_VERSION_NOT_SUPPORTED = 0xE053,
    SGX_QL_TDX_MODULE_MISMATCH = 0xE060,
    SGX_QL_QEIDENTITY_NOT_FOUND = 0xE061,
    SGX_QL_TCBINFO_NOT_FOUND = 0xE062,
    SGX_QL_INTERNAL_SERVER_ERROR = 0xE063,
    SGX_QL_SUPPLEMENTAL_DATA_VERSION_NOT_SUPPORTED = 0xE064,
    SGX_QL_ROOT_CA_UNTRUSTED = 0xE065,
    SGX_QL_TCB_NOT_SUPPORTED = 0xE066,
    SGX_QL_CONFIG_INVALID_JSON = 0xE067,
    SGX_QL_ERROR_MAX = 0xE0FF
} quote3_error_t;

/* ---- What follows describes Intel's certificate service. NestedSGX reads none of it. ---- */

typedef enum _sgx_prod_type_t {
    SGX_PROD_TYPE_SGX,
    SGX_PROD_TYPE_TDX
} sgx_prod_type_t;

typedef enum _sgx_qpl_cache_type_t {
    SGX_QPL_CACHE_CERTIFICATE = 1,
    SGX_QPL_CACHE_QV_COLLATERAL = 2,
    SGX_QPL_CACHE_MULTICERTS = 4
} sgx_qpl_cache_type_t;

typedef enum _sgx_ql_log_level_t {
    SGX_QL_LOG_ERROR,
    SGX_QL_LOG_INFO
} sgx_ql_log_level_t;

typedef void (*sgx_ql_logging_callback_t)(sgx_ql_log_level_t level, const char *text);

typedef enum _sgx_ql_config_version_t {
    SGX_QL_CONFIG_VERSION_1 = 1
} sgx_ql_config_version_t;

typedef struct _sgx_ql_qe3_id_t {
    uint8_t id[16];
} sgx_ql_qe3_id_t;

/* A request for a platform's certificate. */
typedef struct __attribute__((packed)) _sgx_ql_pck_cert_id_t {
    uint8_t *p_qe3_id;
    uint32_t qe3_id_size;
    sgx_cpu_svn_t *p_platform_cpu_svn;
    sgx_isv_svn_t *p_platform_pce_isv_svn;
    uint8_t *p_encrypted_ppid;
    uint32_t encrypted_ppid_size;
    uint8_t crypto_suite;
    uint16_t pce_id;
} sgx_ql_pck_cert_id_t;

/* The answer to one. */
typedef struct __attribute__((packed)) _sgx_ql_config_t {
    sgx_ql_config_version_t version;
    sgx_cpu_svn_t cert_cpu_svn;
    sgx_isv_svn_t cert_pce_isv_svn;
    uint32_t cert_data_size;
    uint8_t *p_cert_data;
} sgx_ql_config_t;

typedef struct _sgx_ql_qve_collateral_param_t {
    uint8_t key[MAX_PARAM_STRING_SIZE + 1], value[MAX_PARAM_STRING_SIZE + 1];
} sgx_ql_qve_collateral_param_t;

#define NSGX_COLLATERAL_ITEM(name)                                                                           \
    char *name;                                                                                              \
    uint32_t name##_size /* NOLINT(bugprone-macro-parentheses) */

/* Each item is a pointer and a size. */
typedef struct _sgx_ql_qve_collateral_t {
    __extension__ union {
        uint32_t version;
        __extension__ struct { uint16_t major_version, minor_version; };
    };
    uint32_t tee_type;
    NSGX_COLLATERAL_ITEM(pck_crl_issuer_chain);
    NSGX_COLLATERAL_ITEM(root_ca_crl);
    NSGX_COLLATERAL_ITEM(pck_crl);
    NSGX_COLLATERAL_ITEM(tcb_info_issuer_chain);
    NSGX_COLLATERAL_ITEM(tcb_info);
    NSGX_COLLATERAL_ITEM(qe_identity_issuer_chain);
    NSGX_COLLATERAL_ITEM(qe_identity);
} sgx_ql_qve_collateral_t, tdx_ql_qve_collateral_t, tdx_ql_qv_collateral_t;

#undef NSGX_COLLATERAL_ITEM

#endif
