#include "tls_t.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sgx_tcrypto.h>
#include <tSgxSSL_api.h>
#include <tsgxsslio.h>

#include <stdio.h>
#include <string.h>

static EVP_PKEY *key;
static X509 *certificate;

int make_identity(long start, char *certificate_pem) {
    key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    certificate = X509_new();
    X509_NAME *name = X509_get_subject_name(certificate);
    BIO *text = BIO_new(BIO_s_mem());
    const int done =
        X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"enclave", -1, -1, 0) &&
        X509_set_issuer_name(certificate, name) && X509_set_pubkey(certificate, key) &&
        X509_gmtime_adj(X509_getm_notBefore(certificate), start) &&
        X509_gmtime_adj(X509_getm_notAfter(certificate), start + 3600) &&
        X509_sign(certificate, key, EVP_sha256()) && PEM_write_bio_X509(text, certificate) &&
        BIO_read(text, certificate_pem, 4095) > 0;
    BIO_free(text);
    return done;
}

/* An end that shows the certificate, trusts only it, and speaks only TLS 1.3. */
static SSL *new_end(const SSL_METHOD *method) {
    SSL_CTX *context = SSL_CTX_new(method);
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_use_certificate(context, certificate);
    SSL_CTX_use_PrivateKey(context, key);
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate);
    SSL *end = SSL_new(context);
    SSL_CTX_free(context);
    return end;
}

int handshake_with_self(long *verify_result) {
    SSL *server = new_end(TLS_server_method());
    SSL *client = new_end(TLS_client_method());
    SSL_set_verify(client, SSL_VERIFY_PEER, NULL);
    BIO *server_side = NULL;
    BIO *client_side = NULL;
    BIO_new_bio_pair(&server_side, 0, &client_side, 0);
    SSL_set_bio(server, server_side, server_side);
    SSL_set_bio(client, client_side, client_side);
    for (int flight = 0; flight < 3; flight++) {
        SSL_connect(client);
        SSL_accept(server);
    }
    char heard[8] = {0};
    const int done = SSL_write(client, "hello", 5) == 5 && SSL_read(server, heard, sizeof heard) == 5 &&
                     strcmp(heard, "hello") == 0;
    *verify_result = SSL_get_verify_result(client);
    SSL_free(server);
    SSL_free(client);
    return done;
}

/* The socket does not block, so this depends on errno coming back from the app. */
static int must_retry(SSL *end, int result) {
    return result <= 0 && SSL_get_error(end, result) == SSL_ERROR_WANT_READ;
}

int serve_one_line(int socket) {
    SSL *server = new_end(TLS_server_method());
    SSL_set_fd(server, socket);
    SSL_set_accept_state(server);
    char line[64];
    int size = 0;
    do
        size = SSL_read(server, line, sizeof line);
    while (must_retry(server, size));
    const int done = size > 0 && SSL_write(server, line, size) == size;
    SSL_free(server);
    return done;
}

int open_a_file(void) {
    return BIO_new_file("/etc/passwd", "r") != NULL ||
           ERR_GET_REASON(ERR_peek_last_error()) != BIO_R_NO_SUCH_FILE;
}

int connect_out(int forgiving) {
    if (forgiving)
        SGXSSLSetUnreachableCodePolicy(UNREACH_CODE_REPORT_ERR_AND_CONTNUE);
    return BIO_socket(2 /* AF_INET */, 1 /* SOCK_STREAM */, 0, 0) >= 0;
}

static char *printed;

static int collect(Stream_t stream, const char *format, va_list arguments) {
    return stream == STREAM_STDOUT ? vsnprintf(printed, 100, format, arguments) : 0;
}

int print_version(char *text) {
    printed = text;
    SGXSSLSetPrintToStdoutStderrCB(collect);
    BIO *stream = BIO_new(BIO_s_file());
    BIO_set_fp(stream, (FILE *)1, BIO_NOCLOSE);
    const int done = BIO_puts(stream, SGXSSLGetSgxSSLVersion()) > 0;
    BIO_free(stream);
    return done;
}

/* Both libraries hold OpenSSL's curve code; each must use its own. */
int sign_with_tcrypto_verify_with_openssl(void) {
    BIGNUM *scalar = NULL;
    sgx_ec256_private_t secret;
    sgx_ec256_signature_t signature;
    sgx_ecc_state_handle_t curve = NULL;
    const uint8_t message[] = "message";
    if (!EVP_PKEY_get_bn_param(key, "priv", &scalar) || BN_bn2lebinpad(scalar, secret.r, 32) != 32 ||
        sgx_ecc256_open_context(&curve) ||
        sgx_ecdsa_sign(message, sizeof message, &secret, &signature, curve))
        return 0;
    ECDSA_SIG *pair = ECDSA_SIG_new();
    ECDSA_SIG_set0(pair, BN_lebin2bn((const uint8_t *)signature.x, 32, NULL),
                   BN_lebin2bn((const uint8_t *)signature.y, 32, NULL));
    uint8_t encoded[80];
    uint8_t *end = encoded;
    const int size = i2d_ECDSA_SIG(pair, &end);
    EVP_MD_CTX *check = EVP_MD_CTX_new();
    const int done = EVP_DigestVerifyInit(check, NULL, EVP_sha256(), NULL, key) &&
                     EVP_DigestVerify(check, encoded, size, message, sizeof message) == 1;
    EVP_MD_CTX_free(check);
    ECDSA_SIG_free(pair);
    BN_free(scalar);
    return done;
}

/* Ports define names like these for their own ends. They must link, and OpenSSL must not call them. */
static int own_calls;

#define OWN(name)                                                                                            \
    int name(void) {                                                                                         \
        return ++own_calls;                                                                                  \
    }
OWN(getpid)
OWN(gmtime_r)
OWN(read)
OWN(ERR_print_errors_fp)

/* Intel's library reaches the system through functions of this prefix, which its users replace. */
static int replaced_calls;

int sgxssl_getpid(void) {
    replaced_calls++;
    return 7;
}

int calls_to_replaced_functions(void) {
    return replaced_calls;
}

int calls_to_own_functions(void) {
    return own_calls;
}
