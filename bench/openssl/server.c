#include "server.h"
#include "workload.h"

#include <openssl/ssl.h>

static SSL_CTX *context;

void server_start(void) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    check(key && certificate && X509_set_pubkey(certificate, key) &&
              X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
              X509_gmtime_adj(X509_getm_notAfter(certificate), 3600) &&
              X509_sign(certificate, key, EVP_sha256()),
          "making the certificate");
    context = SSL_CTX_new(TLS_server_method());
    check(context && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
              SSL_CTX_set_num_tickets(context, 0) && SSL_CTX_use_certificate(context, certificate) &&
              SSL_CTX_use_PrivateKey(context, key),
          "making the server");
    SSL_CTX_set_read_ahead(context, 1);
    X509_free(certificate);
    EVP_PKEY_free(key);
}

int server_serve(int socket) {
    uint64_t number = 0;
    SSL *connection = SSL_new(context);
    int done = connection && SSL_set_fd(connection, socket) && SSL_accept(connection) == 1 &&
               SSL_read(connection, &number, sizeof number) == sizeof number;
    number *= number;
    done = done && SSL_write(connection, &number, sizeof number) == sizeof number;
    SSL_free(connection);
    return done;
}
