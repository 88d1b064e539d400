/* OCALLs of the runtime's own that let an enclave do without many others. Signed enclaves depend on this
 * file: it may grow, but not change. Any of them may be refused, and the enclave then makes the plain calls.
 *
 * They give an enclave nothing that it can trust: the time and a socket's bytes are the app's word anyway. */
#ifndef NSGX_ABI_SERVICES_H
#define NSGX_ABI_SERVICES_H

#include "abi/sgx.h"

/* Each has the structure of its name as its `ms`. */
enum nsgx_service {
    NSGX_SERVICE_FIRST = -99,
    NSGX_SERVICE_CLOCK = -99,
    NSGX_SERVICE_RESERVE,
    NSGX_SERVICE_CREDIT,
    NSGX_SERVICE_PEEK,
    NSGX_SERVICE_SEND, /* these two are posted, as nsgx_socket_post */
    NSGX_SERVICE_DISCARD,
    NSGX_SERVICE_SETTLE,
    NSGX_SERVICE_ERROR,
    NSGX_SERVICE_END
};

/* Lets the enclave tell the time from the TSC, for a while. */
typedef struct nsgx_clock_service {
    uint64_t tsc;
    uint64_t monotonic; /* at that moment, in nanoseconds */
    uint64_t realtime;
    uint64_t rate;     /* nanoseconds for each tick, times 2^32 */
    uint64_t lifetime; /* in ticks; 0 if the rate is not known yet, or the TSC is no clock here */
} nsgx_clock_service;

/* Zeroed pages that both sides share until the enclave is destroyed. */
typedef struct nsgx_reserve_service {
    uint64_t size;
    uint64_t address; /* the app's */
} nsgx_reserve_service;

/* How much a TCP socket surely has room for. Each send uses up its size and NSGX_SEND_OVERHEAD. */
typedef struct nsgx_credit_service {
    int32_t descriptor;
    uint32_t is_tcp; /* the app's, from here on */
    uint64_t credit;
    uint64_t failures; /* the address of a 32-bit count of sends and peeks that failed, on any socket */
} nsgx_credit_service;
#define NSGX_SEND_OVERHEAD 2048U

#define NSGX_PEEK_COUNT 64U
#define NSGX_PEEK_SIZE 4096U

/* Looks at what waits in each socket, and leaves it there. The bytes are packed, in order. */
typedef struct nsgx_peek_area {
    struct {
        int32_t descriptor;
        uint32_t size; /* the app's: up to NSGX_PEEK_SIZE, and 0 for nothing, the end or an error */
    } sockets[NSGX_PEEK_COUNT];
    uint8_t bytes[NSGX_PEEK_COUNT * NSGX_PEEK_SIZE];
} nsgx_peek_area;

typedef struct nsgx_peek_service {
    uint64_t area; /* in reserved pages */
    uint64_t count;
} nsgx_peek_service;

/* Sends the `size` bytes that follow, or drops as many that were peeked at. */
typedef struct nsgx_socket_post {
    int32_t descriptor;
    uint32_t size;
    uint32_t flags; /* 0 or MSG_MORE */
    uint32_t thread;
} nsgx_socket_post;

/* The kernel reports a broken connection only once. This fetches what it told a posted send or a peek. */
typedef struct nsgx_error_service {
    int32_t descriptor;
    uint32_t error; /* the app's: an errno, or 0 */
} nsgx_error_service;

/* Waits until that many of another thread's nsgx_socket_posts have been carried out. */
typedef struct nsgx_settle_service {
    uint64_t thread;
    uint64_t count;
} nsgx_settle_service;

#endif
