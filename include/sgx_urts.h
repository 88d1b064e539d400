/* The untrusted runtime: creating and destroying enclaves. */
#ifndef _SGX_URTS_H_
#define _SGX_URTS_H_

#include <stddef.h>

#include "sgx_attributes.h"
#include "sgx_defs.h"
#include "sgx_eid.h"
#include "sgx_error.h"
#include "sgx_key.h"
#include "sgx_report.h"

/* The usual second argument of sgx_create_enclave. */
#if !defined(NDEBUG) || defined(EDEBUG)
#define SGX_DEBUG_FLAG 1
#else
#define SGX_DEBUG_FLAG 0
#endif

/* Each extended feature has a bit in a mask and a pointer, at the same index, in an array. */
#define MAX_EX_FEATURES_COUNT 32
#define SGX_CREATE_ENCLAVE_EX_PCL_BIT_IDX 0
#define SGX_CREATE_ENCLAVE_EX_SWITCHLESS_BIT_IDX 1
#define SGX_CREATE_ENCLAVE_EX_KSS_BIT_IDX 2U
#define SGX_CREATE_ENCLAVE_EX_PCL (1 << SGX_CREATE_ENCLAVE_EX_PCL_BIT_IDX)
#define SGX_CREATE_ENCLAVE_EX_SWITCHLESS (1 << SGX_CREATE_ENCLAVE_EX_SWITCHLESS_BIT_IDX)
#define SGX_CREATE_ENCLAVE_EX_KSS (1U << SGX_CREATE_ENCLAVE_EX_KSS_BIT_IDX)

/* A configuration that enters the reports, and on request the keys, of an enclave signed with KSS. */
typedef struct _sgx_kss_config_t {
    sgx_config_id_t config_id;
    sgx_config_svn_t config_svn;
} __attribute__((packed)) sgx_kss_config_t;

/* Accepted for old programs' sake, and never read or written. */
typedef uint8_t sgx_launch_token_t[1024];

NSGX_BEGIN_C

/* Loads, measures and initialises a signed enclave. `token`, `token_updated` and `attributes` may be NULL.
 * A failure also prints its cause. */
sgx_status_t SGXAPI sgx_create_enclave(const char *path, const int debug, sgx_launch_token_t *token,
                                       int *token_updated, sgx_enclave_id_t *enclave_id,
                                       sgx_misc_attribute_t *attributes);

sgx_status_t SGXAPI sgx_create_enclave_ex(const char *path, const int debug, sgx_launch_token_t *token,
                                          int *token_updated, sgx_enclave_id_t *enclave_id,
                                          sgx_misc_attribute_t *attributes, const uint32_t features,
                                          const void *feature_data[32]);

/* The same for an image in memory, which is neither changed nor needed afterwards. */
sgx_status_t SGXAPI sgx_create_enclave_from_buffer_ex(uint8_t *image, size_t image_size, const int debug,
                                                      sgx_enclave_id_t *enclave_id,
                                                      sgx_misc_attribute_t *attributes,
                                                      const uint32_t features, const void *feature_data[32]);

/* Intel's protected code loader is not offered: SGX_ERROR_FEATURE_NOT_SUPPORTED. */
sgx_status_t SGXAPI sgx_create_encrypted_enclave(const char *path, const int debug, sgx_launch_token_t *token,
                                                 int *token_updated, sgx_enclave_id_t *enclave_id,
                                                 sgx_misc_attribute_t *attributes, uint8_t *sealed_key);

/* Waits for the ECALLs that are running enclave code, runs the enclave's destructors and frees it.
 * ECALLs that are in an OCALL, or asleep in the enclave, then return SGX_ERROR_ENCLAVE_LOST. */
sgx_status_t SGXAPI sgx_destroy_enclave(const sgx_enclave_id_t enclave_id);

/* What another enclave needs to make a report for this one. */
sgx_status_t SGXAPI sgx_get_target_info(const sgx_enclave_id_t enclave_id, sgx_target_info_t *target);

NSGX_END_C

#endif
