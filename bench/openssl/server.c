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

static int take_turn(SSL *connection, server_turn *turn) {
    if (BIO_write(SSL_get_rbio(connection), turn->bytes, (int)turn->size) != (int)turn->size)
        return 0;
    uint64_t number = 0;
    const int result = SSL_read(connection, &number, sizeof number);
    turn->is_last = result == sizeof number;
    number *= number;
    if (turn->is_last ? SSL_write(connection, &number, sizeof number) != sizeof number
                      : SSL_get_error(connection, result) != SSL_ERROR_WANT_READ)
        return 0;
    const int size = BIO_read(SSL_get_wbio(connection), turn->bytes, sizeof turn->bytes);
    turn->size = size > 0 ? size : 0;
    return BIO_pending(SSL_get_wbio(connection)) == 0;
}

int server_take_turns(server_turn *turns, size_t count) {
    static SSL *connections[SERVER_CONNECTIONS];
    for (server_turn *turn = turns; turn < turns + count; turn++) {
        if (turn->connection >= SERVER_CONNECTIONS || turn->size > sizeof turn->bytes)
            return 0;
        SSL **connection = &connections[turn->connection];
        if (!*connection && (*connection = SSL_new(context))) {
            SSL_set_bio(*connection, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
            SSL_set_accept_state(*connection);
        }
        if (!*connection || !take_turn(*connection, turn))
            return 0;
        if (turn->is_last) {
            SSL_free(*connection);
            *connection = NULL;
        }
    }
    return 1;
}
