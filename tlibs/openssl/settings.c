/* libsgx_tsgxssl: the functions of tSgxSSL_api.h. What OpenSSL itself calls is in libsgx_tsgxssl_crypto,
 * which follows this library on a link line. */
#include "system.h"

#include <openssl/opensslv.h>

void SGXSSLSetPrintToStdoutStderrCB(PRINT_TO_STDOUT_STDERR_CB callback) {
    nsgx_sgxssl_print = callback;
}

void SGXSSLSetUnreachableCodePolicy(UnreachableCodePolicy_t policy) {
    nsgx_sgxssl_policy = policy;
}

const char *SGXSSLGetSgxSSLVersion(void) {
    return "NestedSGX " NSGX_VERSION ", OpenSSL " OPENSSL_VERSION_STR;
}
