/* The enclave's ordinary code. Each call of parse, sign or get_public_key goes through a gate. */
#include "notary_t.h"

#include <nsgx_compartments.h>
#include <stdio.h>
#include <string.h>

static sgx_ecc_state_handle_t curve;
static sgx_ec256_public_t public_key;

/* Asked for only once, so a good signature later shows that the vault still has its first key. */
__attribute__((constructor)) static void learn_public_key(void) {
    if (sgx_ecc256_open_context(&curve) != SGX_SUCCESS || get_public_key(&public_key) != SGX_SUCCESS)
        abort();
}

static int sign_and_check(const char *text) {
    sgx_ec256_signature_t signature;
    sgx_status_t status = SGX_ERROR_UNEXPECTED;
    uint8_t verdict = SGX_EC_INVALID_SIGNATURE;
    if (sign(&status, text, &signature) == SGX_SUCCESS && status == SGX_SUCCESS)
        sgx_ecdsa_verify((const uint8_t *)text, strlen(text), &public_key, &signature, &verdict, curve);
    return verdict == SGX_EC_VALID;
}

void handle(const char *request, char *answer, size_t size) {
    if (!request || !answer)
        return;
    char text[64];
    int words = 0;
    const sgx_status_t status = parse(&words, request, text);
    text[sizeof text - 1] = '\0'; /* the parser is not trusted to */

    char report[NSGX_COMPARTMENT_REPORT_SIZE];
    if (status == SGX_ERROR_ENCLAVE_CRASHED &&
        nsgx_compartment_report("parser", report, sizeof report) == SGX_SUCCESS) {
        snprintf(answer, size, "Refused: %s.", report);
        nsgx_restart_compartment("parser");
    } else if (status != SGX_SUCCESS || words == 0) {
        snprintf(answer, size, "Refused: a request is LENGTH:TEXT.");
    } else {
        snprintf(answer, size, "Signed \"%s\", and the signature is %s.", text,
                 sign_and_check(text) ? "good" : "BAD");
    }
}
