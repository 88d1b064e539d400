/* A TLS 1.3 server with a P-256 certificate and no resumption, the same natively and in the enclave. */
#pragma once

#include <sgx_defs.h>
#include <stddef.h>
#include <stdint.h>

NSGX_BEGIN_C

void server_start(void);

/* Shakes hands on a blocking socket, reads a 64-bit number and answers with its square. Returns 1 if all
 * went well. */
int server_serve(int socket);

#define SERVER_CONNECTIONS 1024

typedef struct server_turn {
    uint32_t connection; /* any number below SERVER_CONNECTIONS that is not in use starts a new one */
    uint32_t size;
    uint32_t is_last;
    uint8_t bytes[1012];
} server_turn;

/* The same service for a caller that does the sockets. Each turn brings the bytes that came on a connection,
 * and takes back those to send. Each connection belongs to one thread. */
int server_take_turns(server_turn *turns, size_t count);

NSGX_END_C
