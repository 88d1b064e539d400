#include "prover_t.h"

#include <sgx_tcrypto.h>
#include <sgx_utils.h>
#include <string.h>

/* A real enclave also hashes in what it wants believed, such as a public key that it has just made. */
sgx_status_t answer_challenge(const sgx_target_info_t *monitor, const char *challenge, sgx_report_t *report) {
    if (monitor == NULL || challenge == NULL || report == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_report_data_t data = {{0}};
    const sgx_status_t status =
        sgx_sha256_msg((const uint8_t *)challenge, (uint32_t)strlen(challenge), (sgx_sha256_hash_t *)data.d);
    return status == SGX_SUCCESS ? sgx_create_report(monitor, &data, report) : status;
}
