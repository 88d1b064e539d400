/* TLS ends in here. The app carries only ciphertext. Both ECALLs return 1 on success. */
#include "keeper_t.h"

#include <openssl/pem.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <sgx_ttls.h>

static SSL_CTX *server;

static int use_attested_certificate(SSL_CTX *context, EVP_PKEY *key) {
    BIO *private_pem = BIO_new(BIO_s_secmem());
    BIO *public_pem = BIO_new(BIO_s_mem());
    int done = private_pem && public_pem &&
               PEM_write_bio_PrivateKey(private_pem, key, NULL, NULL, 0, NULL, NULL) &&
               PEM_write_bio_PUBKEY(public_pem, key);
    if (done) {
        uint8_t *private_text, *public_text, *certificate = NULL;
        const size_t private_size = BIO_get_mem_data(private_pem, &private_text);
        const size_t public_size = BIO_get_mem_data(public_pem, &public_text);
        size_t size = 0;
        done = tee_get_certificate_with_evidence((const unsigned char *)"CN=secret keeper", private_text,
                                                 private_size, public_text, public_size, &certificate,
                                                 &size) == SGX_QL_SUCCESS &&
               SSL_CTX_use_certificate_ASN1(context, (int)size, certificate) == 1;
        tee_free_certificate(certificate);
    }
    BIO_free(private_pem);
    BIO_free(public_pem);
    return done;
}

int start_tls(void) {
    if (server != NULL)
        return 0;
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    EVP_PKEY *key = EVP_EC_gen("P-256");
    if (context && key && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
        SSL_CTX_set_num_tickets(context, 0) && use_attested_certificate(context, key) &&
        SSL_CTX_use_PrivateKey(context, key) == 1)
        server = context;
    else
        SSL_CTX_free(context);
    EVP_PKEY_free(key);
    return server != NULL;
}

int receive_secret(int socket) {
    uint8_t secret[SSL3_RT_MAX_PLAIN_LENGTH];
    uint8_t receipt[SHA256_DIGEST_LENGTH];
    size_t size = 0;
    SSL *connection = server != NULL ? SSL_new(server) : NULL;
    const int done = connection && SSL_set_fd(connection, socket) && SSL_accept(connection) == 1 &&
                     SSL_read_ex(connection, secret, sizeof secret, &size) && SHA256(secret, size, receipt) &&
                     SSL_write(connection, receipt, sizeof receipt) == sizeof receipt;
    OPENSSL_cleanse(secret, sizeof secret);
    SSL_free(connection);
    return done;
}
