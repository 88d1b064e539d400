/* As large as a TLS server, and ends at once. */
#include <openssl/ssl.h>

int main(void) {
    /* Through a volatile, so that the linker must bring in all that a server would need. */
    SSL_CTX *(*volatile make_context)(const SSL_METHOD *) = SSL_CTX_new;
    return !make_context || !TLS_server_method();
}
