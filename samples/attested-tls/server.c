/* Accepts connections on loopback and hands each to the enclave, until one has delivered a secret. */
#include "keeper_u.h"

#include <netinet/in.h>
#include <sgx_urts.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

static int listen_on_loopback(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, 8) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        return -1;
    printf("listening on 127.0.0.1:%u\n", ntohs(address.sin_port));
    return listener;
}

int main(void) {
    setlinebuf(stdout);
    signal(SIGPIPE, SIG_IGN);
    sgx_enclave_id_t enclave;
    int done = 0;
    if (sgx_create_enclave(NSGX_ENCLAVE_TLS_ENCLAVE, 0, NULL, NULL, &enclave, NULL) != SGX_SUCCESS ||
        start_tls(enclave, &done) != SGX_SUCCESS || !done) {
        fprintf(stderr, "cannot start TLS in the enclave\n");
        return 1;
    }

    const int listener = listen_on_loopback();
    for (done = 0; !done;) {
        const struct timeval patience = {.tv_sec = 10};
        const int client = listener < 0 ? -1 : accept(listener, NULL, NULL);
        if (client < 0 || setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0) {
            perror("cannot take a connection");
            return 1;
        }
        if (receive_secret(enclave, &done, client) != SGX_SUCCESS)
            return 1;
        puts(done ? "the enclave received a secret" : "a client left without sending a secret");
        close(client);
    }
    sgx_destroy_enclave(enclave);
    return 0;
}
