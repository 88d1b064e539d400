/* A TLS 1.3 server with a P-256 certificate and no resumption, the same natively and in the enclave. */
#pragma once

#include <sgx_defs.h>

NSGX_BEGIN_C

void server_start(void);

/* Shakes hands on a blocking socket, reads a 64-bit number and answers with its square. Returns 1 if all
 * went well. */
int server_serve(int socket);

NSGX_END_C
