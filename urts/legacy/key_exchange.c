/* libsgx_ukey_exchange: carries messages between the enclave and the quoting library. It keeps no state, so
 * exchanges may run side by side. */
#include <sgx_uae_quote_ex.h>
#include <sgx_ukey_exchange.h>

#include <stdlib.h>
#include <string.h>

/* The first call only measures the key's public name. The second makes the key ready. */
static sgx_status_t prepare_quoting(const sgx_att_key_id_t *key, sgx_target_info_t *quoting_enclave) {
    size_t size = 0;
    sgx_status_t status = sgx_init_quote_ex(key, quoting_enclave, &size, NULL);
    if (status != SGX_SUCCESS)
        return status;
    uint8_t *public_id = malloc(size);
    if (!public_id)
        return SGX_ERROR_OUT_OF_MEMORY;
    status = sgx_init_quote_ex(key, quoting_enclave, &size, public_id);
    free(public_id);
    return status;
}

sgx_status_t sgx_ra_get_msg1_ex(const sgx_att_key_id_t *key, sgx_ra_context_t context,
                                sgx_enclave_id_t enclave, sgx_ecall_get_ga_trusted_t get_ga,
                                sgx_ra_msg1_t *msg1) {
    if (!key || !get_ga || !msg1)
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_target_info_t quoting_enclave = {0};
    sgx_status_t status = prepare_quoting(key, &quoting_enclave);
    if (status != SGX_SUCCESS)
        return status;

    *msg1 = (sgx_ra_msg1_t){0};
    sgx_status_t result = SGX_ERROR_UNEXPECTED;
    status = get_ga(enclave, &result, context, &msg1->g_a);
    return status != SGX_SUCCESS ? status : result;
}

static sgx_target_info_t target_of(const sgx_report_body_t *body) {
    sgx_target_info_t target = {
        .mr_enclave = body->mr_enclave,
        .attributes = body->attributes,
        .config_svn = body->config_svn,
        .misc_select = body->misc_select,
    };
    memcpy(target.config_id, body->config_id, sizeof target.config_id);
    return target;
}

sgx_status_t sgx_ra_proc_msg2_ex(const sgx_att_key_id_t *key, sgx_ra_context_t context,
                                 sgx_enclave_id_t enclave, sgx_ecall_proc_msg2_trusted_t process_msg2,
                                 sgx_ecall_get_msg3_trusted_t get_msg3, const sgx_ra_msg2_t *msg2,
                                 uint32_t msg2_size, sgx_ra_msg3_t **msg3, uint32_t *msg3_size) {
    if (!key || !process_msg2 || !get_msg3 || !msg2 || !msg3 || !msg3_size || msg2_size != sizeof *msg2 ||
        msg2->sig_rl_size != 0)
        return SGX_ERROR_INVALID_PARAMETER;

    /* The enclave accepts message 2 only once, so as much as can fail comes before it. */
    sgx_target_info_t quoting_enclave = {0};
    uint32_t quote_size = 0;
    sgx_status_t status = prepare_quoting(key, &quoting_enclave);
    if (status == SGX_SUCCESS)
        status = sgx_get_quote_size_ex(key, &quote_size);
    if (status != SGX_SUCCESS)
        return status;
    uint32_t size;
    sgx_ra_msg3_t *message =
        __builtin_add_overflow(sizeof *message, quote_size, &size) ? NULL : calloc(1, size);
    if (!message)
        return SGX_ERROR_OUT_OF_MEMORY;

    sgx_report_t report;
    sgx_qe_report_info_t proof = {0};
    sgx_status_t result = SGX_ERROR_UNEXPECTED;
    status = process_msg2(enclave, &result, context, msg2, &quoting_enclave, &report, &proof.nonce);
    if (status == SGX_SUCCESS && result == SGX_SUCCESS) {
        proof.app_enclave_target_info = target_of(&report.body);
        status = sgx_get_quote_ex(&report, key, &proof, message->quote, quote_size);
    }
    if (status == SGX_SUCCESS && result == SGX_SUCCESS)
        status = get_msg3(enclave, &result, context, quote_size, &proof.qe_report, message, size);
    if (status != SGX_SUCCESS || result != SGX_SUCCESS) {
        free(message);
        return status != SGX_SUCCESS ? status : result;
    }
    *msg3 = message;
    *msg3_size = size;
    return SGX_SUCCESS;
}
