#include "quote-verify/core/dcap.h"

#include "abi/snp.h"

#include <stdlib.h>
#include <string.h>

static quote3_error_t refusal(nsgx_check_t check, sgx_ql_qv_result_t *result) {
    *result = SGX_QL_QV_RESULT_UNSPECIFIED;
    switch (check) {
    case NSGX_CHECK_FORMAT:
        return SGX_QL_QUOTE_FORMAT_UNSUPPORTED;
    case NSGX_CHECK_ROOT:
        return SGX_QL_ROOT_CA_UNTRUSTED;
    case NSGX_CHECK_CHAIN:
    case NSGX_CHECK_CHIP:
        return SGX_QL_PCK_CERT_CHAIN_ERROR;
    case NSGX_CHECK_VALIDITY:
        return SGX_QL_SGX_PCK_CERT_CHAIN_EXPIRED;
    case NSGX_CHECK_REVOCATION:
        *result = SGX_QL_QV_RESULT_REVOKED;
        return SGX_QL_PCK_REVOKED;
    case NSGX_CHECK_REPORT_SIGNATURE:
    case NSGX_CHECK_BINDING:
    case NSGX_CHECK_QUOTE_SIGNATURE:
    case NSGX_CHECK_TLS_KEY:
        *result = SGX_QL_QV_RESULT_INVALID_SIGNATURE;
        return SGX_QL_QE_REPORT_INVALID_SIGNATURE;
    case NSGX_CHECK_TCB:
        return SGX_QL_TCB_OUT_OF_DATE;
    default:
        /* The guest stands where Intel's quoting enclave does. */
        return check < NSGX_CHECK_BINDING ? SGX_QL_QEIDENTITY_MISMATCH : SGX_QL_INVALID_REPORT;
    }
}

quote3_error_t nsgx_dcap_verdict(const nsgx_result_t *found, sgx_ql_qv_result_t *result,
                                 sgx_ql_qv_supplemental_t *supplemental) {
    memset(supplemental, 0, sizeof *supplemental);
    supplemental->major_version = NSGX_SUPPLEMENTAL_MAJOR;
    supplemental->minor_version = NSGX_SUPPLEMENTAL_MINOR;
    supplemental->dynamic_platform = PCK_FLAG_UNDEFINED;
    supplemental->cached_keys = PCK_FLAG_UNDEFINED;
    supplemental->smt_enabled = PCK_FLAG_UNDEFINED;
    if (found->verdict == NSGX_REFUSED)
        return refusal(found->failed, result);

    if (found->claims.has_guest) {
        const nsgx_guest_claims_t *guest = &found->claims.guest;
        supplemental->earliest_issue_date = guest->valid_from;
        supplemental->latest_issue_date = guest->valid_from;
        supplemental->earliest_expiration_date = guest->valid_until;
        supplemental->smt_enabled =
            (guest->platform_info & NSGX_SNP_PLATFORM_SMT) ? PCK_FLAG_TRUE : PCK_FLAG_FALSE;
        memcpy(supplemental->root_key_id, guest->root_key_hash, sizeof guest->root_key_hash);
        memcpy(supplemental->tcb_cpusvn.svn, &guest->reported_tcb, sizeof guest->reported_tcb);
    }
    if (found->verdict != NSGX_VERIFIED) {
        const char *advisory = found->verdict == NSGX_ACCEPTED_TPM ? "NSGX-TPM"
                               : found->claims.has_guest           ? "NSGX-TEST-ROOT"
                                                                   : "NSGX-SIMULATED";
        memcpy(supplemental->sa_list, advisory, strlen(advisory) + 1);
    }
    *result = found->verdict == NSGX_VERIFIED ? SGX_QL_QV_RESULT_OK : SGX_QL_QV_RESULT_CONFIG_NEEDED;
    return SGX_QL_SUCCESS;
}

quote3_error_t nsgx_tls_verdict(const nsgx_result_t *found, sgx_ql_qv_result_t *result,
                                uint8_t **supplemental, uint32_t *supplemental_size) {
    *result = SGX_QL_QV_RESULT_UNSPECIFIED;
    *supplemental = NULL;
    *supplemental_size = 0;
    sgx_ql_qv_supplemental_t *data = malloc(sizeof *data);
    if (data == NULL)
        return SGX_QL_ERROR_OUT_OF_MEMORY;
    const quote3_error_t error = nsgx_dcap_verdict(found, result, data);
    if (error != SGX_QL_SUCCESS) {
        free(data);
        return error;
    }
    *supplemental = (uint8_t *)data;
    *supplemental_size = sizeof *data;
    return SGX_QL_SUCCESS;
}
