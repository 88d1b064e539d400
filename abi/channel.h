/* The channel that carries one TCS's HotCalls. Signed enclaves depend on this file: it may grow, but not
 * change.
 *
 * The app thread that waits for a TCS is its responder. So a HotCall runs on the thread that an ordinary
 * call would, and one that blocks holds up no other TCS.
 *
 * Calls that wait. In place of an exit, the enclave writes to `message` what the exit would have said, and
 * polls for what the next entry would say. It may stop at any moment, by the real exit NSGX_EXIT_PARKED.
 * It has then not taken the app's answer and never will, so the app repeats it as a real entry. An answer
 * is thus taken once, by one way or the other.
 *
 * Calls that do not wait are appended to `posted`. The app runs all of those before it acts on any later
 * message or exit, which keeps their order.
 *
 * Neither side trusts the other: each reads a field once, into private memory, before it checks it. */
#ifndef NSGX_ABI_CHANNEL_H
#define NSGX_ABI_CHANNEL_H

#include "abi/entry.h"

#define NSGX_CARRIED_SIZE 48

/* One cache line. Whoever has the turn writes it, `turn` last. */
typedef struct nsgx_hot_message {
    uint32_t turn;  /* the enclave makes it odd, and the app's answer adds one */
    int32_t number; /* RDI: an nsgx_exit or OCALL one way, an nsgx_entry or ECALL the other */
    /* With an OCALL, how far sgx_ocalloc has lowered the untrusted RSP; with its return, the status. */
    uint32_t value;
    uint16_t cpu;     /* the enclave's: where it runs */
    uint16_t carries; /* the enclave's: `ms` itself is in `carried`, there and back, not RSI */
    union {
        struct {
            uint64_t rsi;
            uint64_t rsp; /* with an ECALL */
        };
        uint8_t carried[NSGX_CARRIED_SIZE];
    };
} nsgx_hot_message;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_hot_message) == 64);

/* Heads a posted call, whose `ms` and buffers follow. The enclave zeroes the next head's size before it
 * sets this one's. */
typedef struct nsgx_posted_head {
    uint32_t size; /* from here to the next head, a multiple of 16, plus NSGX_POSTED_HAS_MS; 0: no call yet */
    int32_t number;
} nsgx_posted_head;
#define NSGX_POSTED_HAS_MS 1U

/* Heads lie 8 bytes past a multiple of 16, so that what follows is aligned. When there is no more room,
 * the enclave makes the OCALL NSGX_EXIT_REWIND: the app zeroes the first head, and both start over. */
#define NSGX_POSTED_FIRST 8U
#define NSGX_POSTED_SIZE (128U << 10)

typedef struct nsgx_channel {
    nsgx_hot_message message;
    uint8_t padding[64];

    /* The app's. They seldom change, so reading them costs the enclave nothing. */
    uint32_t responder_cpu;
    uint32_t responder_sleeps; /* whoever wakes it may clear this */
    uint8_t more_padding[120];

    uint8_t posted[NSGX_POSTED_SIZE];
} nsgx_channel;

/* The `ms` of NSGX_EXIT_OPEN_CHANNEL, which the app fills in. If it fails, all calls stay ordinary. */
typedef struct nsgx_channel_ocall {
    uint64_t channel; /* zero at first, and aligned to 64 bytes */
    uint64_t flags;
} nsgx_channel_ocall;
#define NSGX_CHANNEL_PROFILES 1U /* the user has turned on the calls that profiles list */

#endif
