#include "checks.h"
#include "tlibs/crypto/secret.h"
#include "trts/runtime.h"

#include <sgx_tcrypto.h>
#include <sgx_utils.h>

sgx_status_t sgx_verify_report(const sgx_report_t *report) {
    if (!is_inside(report, sizeof *report))
        return SGX_ERROR_INVALID_PARAMETER;
    const sgx_key_request_t request = {.key_name = SGX_KEYSELECT_REPORT, .key_id = report->key_id};
    sgx_key_128bit_t key;
    sgx_mac_t expected;
    sgx_status_t status = sgx_get_key(&request, &key);
    if (status == SGX_SUCCESS)
        status =
            sgx_rijndael128_cmac_msg(&key, (const uint8_t *)&report->body, sizeof report->body, &expected);
    if (status == SGX_SUCCESS && !nsgx_secrets_equal(expected, report->mac, sizeof expected))
        status = SGX_ERROR_MAC_MISMATCH;
    nsgx_wipe(key, sizeof key);
    nsgx_wipe(expected, sizeof expected);
    return status;
}

sgx_status_t sgx_verify_report2(const sgx_report2_mac_struct_t *report) {
    static const tee_report_type_t tdx = {TEE_REPORT2_TYPE, TEE_REPORT2_SUBTYPE, TEE_REPORT2_VERSION, 0};
    if (!is_inside(report, sizeof *report) || memcmp(&report->report_type, &tdx, sizeof tdx) != 0 ||
        !is_zero(report->reserved1, sizeof report->reserved1) ||
        !is_zero(report->reserved2, sizeof report->reserved2))
        return SGX_ERROR_INVALID_PARAMETER;
    nsgx_debug_log("sgx_verify_report2: only a processor with Intel TDX can verify a TDX report");
    return SGX_ERROR_FEATURE_NOT_SUPPORTED;
}
