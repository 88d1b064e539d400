/* libsgx_ttls: gets a quote through the app. The app can spoil it, but then the peer refuses it. */
#include "sgx_ttls_t.h"
#include "tlibs/attestation/certificate.h"

#include <sgx_trts.h>
#include <sgx_ttls.h>
#include <sgx_utils.h>
#include <stdlib.h>

enum {
    QUOTE_SIZE_LIMIT = 64 << 10
};

static quote3_error_t outcome(sgx_status_t crossing, const quote3_error_t *answer) {
    return crossing == SGX_SUCCESS ? *answer : SGX_QL_SERVICE_UNAVAILABLE;
}

static quote3_error_t get_quote(const sgx_report_data_t *data, uint8_t **quote, uint32_t *size) {
    sgx_target_info_t target;
    sgx_report_t report;
    quote3_error_t answer = SGX_QL_SUCCESS;
    quote3_error_t error =
        outcome(sgx_tls_get_qe_target_info_ocall(&answer, &target, sizeof target), &answer);
    if (error == SGX_QL_SUCCESS)
        error = outcome(sgx_tls_get_quote_size_ocall(&answer, size), &answer);
    if (error != SGX_QL_SUCCESS)
        return error;
    if (*size == 0 || *size > QUOTE_SIZE_LIMIT)
        return SGX_QL_QUOTE_FORMAT_UNSUPPORTED;
    if (sgx_create_report(&target, data, &report) != SGX_SUCCESS)
        return SGX_QL_UNABLE_TO_GENERATE_REPORT;

    *quote = malloc(*size);
    if (*quote == NULL)
        return SGX_QL_ERROR_OUT_OF_MEMORY;
    error = outcome(sgx_tls_get_quote_ocall(&answer, &report, sizeof report, *quote, *size), &answer);
    if (error != SGX_QL_SUCCESS)
        free(*quote);
    return error;
}

quote3_error_t tee_get_certificate_with_evidence(const unsigned char *subject, const uint8_t *private_key,
                                                 size_t private_size, const uint8_t *public_key,
                                                 size_t public_size, uint8_t **certificate,
                                                 size_t *certificate_size) {
    if (subject == NULL || private_key == NULL || public_key == NULL || certificate == NULL ||
        certificate_size == NULL || !sgx_is_within_enclave(private_key, private_size) ||
        !sgx_is_within_enclave(public_key, public_size))
        return SGX_QL_ERROR_INVALID_PARAMETER;
    return nsgx_make_tls_certificate((const char *)subject, (nsgx_bytes_t){private_key, private_size},
                                     (nsgx_bytes_t){public_key, public_size}, get_quote, certificate,
                                     certificate_size);
}

quote3_error_t tee_free_certificate(uint8_t *certificate) {
    free(certificate);
    return SGX_QL_SUCCESS;
}
