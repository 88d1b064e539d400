/* An ordinary OpenSSL program: an HTTPS server on the loopback address, whose key exists only in its memory.
 * It writes its certificate to certificate.pem, prints its URL, and answers until a signal ends it. */
#include <netinet/in.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

static void require(int condition, const char *action) {
    if (condition)
        return;
    perror(action);
    ERR_print_errors_fp(stderr);
    exit(1);
}

static X509 *make_certificate(EVP_PKEY *key) {
    X509 *certificate = X509_new();
    X509_EXTENSION *address = X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, "IP:127.0.0.1");
    require(certificate && address, "make a certificate");
    X509_NAME *name = X509_get_subject_name(certificate);
    require(X509_set_version(certificate, X509_VERSION_3) &&
                ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
                X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"enclave", -1, -1,
                                           0) &&
                X509_set_issuer_name(certificate, name) &&
                X509_gmtime_adj(X509_getm_notBefore(certificate), -60) &&
                X509_gmtime_adj(X509_getm_notAfter(certificate), 24L * 60 * 60) &&
                X509_add_ext(certificate, address, -1) && X509_set_pubkey(certificate, key) &&
                X509_sign(certificate, key, EVP_sha256()),
            "sign a certificate");
    X509_EXTENSION_free(address);
    return certificate;
}

static SSL_CTX *make_context(void) {
    /* A configuration file would be the host's to choose. */
    require(OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, NULL), "start OpenSSL");
    EVP_PKEY *key = EVP_EC_gen("P-256");
    require(key != NULL, "make a key");
    X509 *certificate = make_certificate(key);
    FILE *file = fopen("certificate.pem", "w");
    require(file && PEM_write_X509(file, certificate) && fclose(file) == 0, "write certificate.pem");

    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    require(context && SSL_CTX_use_certificate(context, certificate) && SSL_CTX_use_PrivateKey(context, key),
            "set up TLS");
    X509_free(certificate);
    EVP_PKEY_free(key);
    return context;
}

static int listen_on(in_port_t port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    require(listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
                listen(listener, 16) == 0 && getsockname(listener, (struct sockaddr *)&address, &size) == 0,
            "listen");
    printf("https://127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

static void answer(SSL *session, unsigned visitor) {
    char request[4096] = "";
    for (size_t size = 0, count = 0; !strstr(request, "\r\n\r\n"); size += count)
        if (size == sizeof request - 1 ||
            !SSL_read_ex(session, request + size, sizeof request - 1 - size, &count))
            return;
    char reply[sizeof request + 128];
    const int size =
        snprintf(reply, sizeof reply,
                 "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\nVisitor %u said over %s: %.*s\n",
                 visitor, SSL_get_version(session), (int)strcspn(request, "\r"), request);
    if (SSL_write(session, reply, size) > 0)
        SSL_shutdown(session);
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN);
    SSL_CTX *context = make_context();
    const int listener = listen_on(argc > 1 ? (in_port_t)strtol(argv[1], NULL, 10) : 0);
    for (unsigned visitors = 0;;) {
        const int connection = accept(listener, NULL, NULL);
        require(connection >= 0, "accept");
        const struct timeval patience = {.tv_sec = 30};
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        SSL *session = SSL_new(context);
        if (session && SSL_set_fd(session, connection) && SSL_accept(session) == 1)
            answer(session, ++visitors);
        SSL_free(session);
        ERR_clear_error();
        close(connection);
    }
}
