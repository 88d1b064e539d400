#include "prover_t.h"

#include <sgx_ttls.h>
#include <sgx_utils.h>
#include <string.h>

sgx_status_t make_report(const sgx_target_info_t *target, const sgx_report_data_t *data,
                         sgx_report_t *report) {
    return sgx_create_report(target, data, report);
}

sgx_status_t own_target(sgx_target_info_t *target) {
    return sgx_self_target(target);
}

sgx_status_t check_report(const sgx_report_t *report) {
    return sgx_verify_report(report);
}

quote3_error_t make_certificate(const char *subject, const char *private_key, const char *public_key,
                                uint8_t *certificate, size_t room, size_t *size) {
    uint8_t *made = NULL;
    const quote3_error_t error = tee_get_certificate_with_evidence(
        (const unsigned char *)subject, (const uint8_t *)private_key, strlen(private_key) + 1,
        (const uint8_t *)public_key, strlen(public_key) + 1, &made, size);
    if (error == SGX_QL_SUCCESS)
        memcpy(certificate, made, *size < room ? *size : room);
    tee_free_certificate(made);
    return error;
}

quote3_error_t check_certificate(const uint8_t *certificate, size_t size, sgx_ql_qv_result_t *result) {
    uint8_t *supplemental = NULL;
    uint32_t supplemental_size = 0;
    const quote3_error_t error =
        tee_verify_certificate_with_evidence(certificate, size, 0, result, &supplemental, &supplemental_size);
    tee_free_supplemental_data(supplemental);
    return error;
}
