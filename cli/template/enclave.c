/* The trusted side. The app chooses every argument, and may pass NULL for any pointer. */
#include "enclave_t.h"

#include <sgx_tcrypto.h>
#include <sgx_utils.h>
#include <stdio.h>
#include <string.h>

sgx_status_t greet(const char *name) {
    if (name == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    char line[128];
    snprintf(line, sizeof line, "Hello, %s, from inside the enclave.", name);
    return print_line(line);
}

/* Also hash in whatever the verifier should believe, such as a public key that this enclave has made. */
sgx_status_t answer_challenge(const char *challenge, const sgx_target_info_t *monitor, sgx_report_t *report) {
    if (challenge == NULL || monitor == NULL || report == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_report_data_t data = {{0}};
    const sgx_status_t status =
        sgx_sha256_msg((const uint8_t *)challenge, (uint32_t)strlen(challenge), (sgx_sha256_hash_t *)data.d);
    return status == SGX_SUCCESS ? sgx_create_report(monitor, &data, report) : status;
}
