/* The relying party. It sends its secret only to an enclave that its policy accepts, and needs nothing of
 * the SDK but libnsgx_verify. */
#include <nsgx_verify.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Takes the place of OpenSSL's check against certificate authorities. The handshake then proves that the
 * peer holds the key that the quote names. */
static int verify_enclave(X509_STORE_CTX *store, void *policy) {
    uint8_t *certificate = NULL;
    const int size = i2d_X509(X509_STORE_CTX_get0_cert(store), &certificate);
    nsgx_result_t result;
    nsgx_verify_tls_certificate(policy, NULL, certificate, (size_t)size, time(NULL), &result);
    OPENSSL_free(certificate);
    if (result.verdict == NSGX_REFUSED) {
        fprintf(stderr, "refused (%s): %s\n", nsgx_check_name(result.failed),
                result.findings[result.failed].detail);
        X509_STORE_CTX_set_error(store, X509_V_ERR_APPLICATION_VERIFICATION);
        return 0;
    }
    printf("accepted %s%s\n", result.findings[NSGX_CHECK_ENCLAVE].detail,
           result.verdict == NSGX_VERIFIED ? "" : ", but no hardware vouches for it");
    return 1;
}

static int deliver(SSL_CTX *context, const char *address, const char *secret) {
    uint8_t expected[SHA256_DIGEST_LENGTH];
    uint8_t receipt[SHA256_DIGEST_LENGTH];
    const int size = (int)strlen(secret);
    BIO *connection = BIO_new_ssl_connect(context);
    const int done = connection && BIO_set_conn_hostname(connection, address) &&
                     BIO_do_handshake(connection) == 1 && BIO_write(connection, secret, size) == size &&
                     BIO_read(connection, receipt, sizeof receipt) == sizeof receipt &&
                     SHA256((const uint8_t *)secret, size, expected) &&
                     memcmp(receipt, expected, sizeof receipt) == 0;
    BIO_free_all(connection);
    return done;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: %s HOST:PORT POLICY_FILE SECRET\n", argv[0]);
        return 2;
    }
    nsgx_finding_t problem;
    const nsgx_policy_t *policy = nsgx_policy_load(argv[2], &problem);
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (policy == NULL || context == NULL) {
        fprintf(stderr, "%s\n", policy == NULL ? problem.detail : "cannot start OpenSSL");
        return 2;
    }
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(context, verify_enclave, (void *)policy);

    const int done = deliver(context, argv[1], argv[3]);
    puts(done ? "the enclave has the secret" : "the secret was not delivered");
    SSL_CTX_free(context);
    nsgx_policy_free(policy);
    return !done;
}
