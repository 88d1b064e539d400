/* The mailbox through which one app thread talks to one cell thread.
 *
 * They take turns: the app posts a request, and the cell posts exactly one reply. Whoever has the turn
 * writes every field but the other's bell and flags. Neither trusts the other, so each reads a field
 * once, into private memory, before it checks it. */
#ifndef NSGX_ABI_MAILBOX_H
#define NSGX_ABI_MAILBOX_H

#include "abi/leaves.h"

enum nsgx_message {
    /* Requests that run the enclave. */
    NSGX_REQUEST_ENTER = 1,  /* RDI, RSI, and an RSP within this thread's part of the marshalling buffer */
    NSGX_REQUEST_ENTER_RAW,  /* `registers`; only for a loader that brought its own pages */
    NSGX_REQUEST_RESUME_RAW, /* likewise: ERESUME */
    NSGX_REQUEST_RETRY,      /* after BORROW or NOTICE: go on */
    NSGX_REQUEST_DENY,       /* after BORROW: the access faults */

    /* Commands, for any thread that awaits a request. The reply is DONE. */
    NSGX_COMMAND_FIRST = 0x100,
    NSGX_COMMAND_START_THREAD = 0x100, /* slot, TCS address; for the control thread only */
    NSGX_COMMAND_LEND,                 /* address, size, offset in the window; its bit 0 for writable */
    NSGX_COMMAND_RECALL,               /* a count of `ranges` to unmap */
    NSGX_COMMAND_MODIFY_PAGES,         /* address, size, SECINFO flags: EMODPR for REG, else EMODT */
    NSGX_COMMAND_REMOVE_PAGES,         /* address, size: those whose trimming the enclave accepted */
    NSGX_COMMAND_PROTECT_PAGES,        /* address, size, permissions: restricts, with nothing to accept */
    NSGX_COMMAND_DEBUG_READ,           /* address, size, where to in this thread's part of the buffer */
    NSGX_COMMAND_INTERRUPT = 0x110,    /* the address of a thread's mailbox: see abi/interrupts.h */

    /* Replies. */
    NSGX_REPLY_DONE = 0x200, /* 0 or an errno */
    NSGX_REPLY_EXIT,         /* RDI, RSI and RSP; after a raw entry, `registers` */
    NSGX_REPLY_FAULT,        /* after a raw entry, an AEX: vector, error code, page */
    NSGX_REPLY_BORROW,       /* the enclave touched app memory: address, whether to write */
    NSGX_REPLY_NOTICE,       /* `text` for the user; whether to show it unasked */
    NSGX_REPLY_CRASH,        /* the status; whether by this thread. If so, a debug enclave fills `crash` */
    NSGX_REPLY_REFUSED       /* the request made no sense; nothing was done */
};

typedef struct nsgx_range {
    uint64_t address;
    uint64_t size;
} nsgx_range;

typedef struct nsgx_fault {
    uint32_t vector;
    uint32_t error_code;
    uint64_t address;
} nsgx_fault;

typedef struct nsgx_crash {
    nsgx_registers registers;
    nsgx_fault fault;
    nsgx_abort_cause cause;
} nsgx_crash;

#define NSGX_MAILBOX_RANGES 32
#define NSGX_NOTICE_SIZE 400

/* One direction's doorbell. */
typedef struct nsgx_bell {
    uint32_t word;       /* a futex: the number of the request */
    uint32_t ringer_cpu; /* where the ringer last ran */
} nsgx_bell;

/* A waiter that has only the bell to watch sleeps on its word. One that watches a channel too sleeps on its
 * flag, which whoever wakes it clears. */
enum nsgx_sleep {
    NSGX_AWAKE,
    NSGX_SLEEPS_ON_BELL,
    NSGX_SLEEPS_ON_FLAG
};

typedef struct nsgx_mailbox {
    /* An ordinary call touches only this cache line. */
    nsgx_bell to_cell;
    nsgx_bell to_app;
    uint32_t kind;    /* nsgx_message */
    uint32_t blocked; /* the cell's, at any time: the enclave thread sleeps in NSGX_LEAF_WAIT */
    uint64_t values[3];
    uint8_t padding[80];

    /* The waiter on each bell sets its flag, an nsgx_sleep. They are apart so that ringing is plain stores to
     * one line: an atomic exchange there lets the peer's polling take the line back half-way through. */
    uint32_t cell_sleeps;
    uint32_t unused;
    uint32_t app_sleeps;
    uint8_t more_padding[116];

    union {
        nsgx_range ranges[NSGX_MAILBOX_RANGES];
        nsgx_registers registers;
        nsgx_crash crash;
        char text[NSGX_NOTICE_SIZE];
    };
} nsgx_mailbox;
#define NSGX_BELL_TO_SLEEP_FLAG 128
NSGX_ASSERT_LAYOUT(offsetof(nsgx_mailbox, cell_sleeps) ==
                   offsetof(nsgx_mailbox, to_cell) + NSGX_BELL_TO_SLEEP_FLAG);
NSGX_ASSERT_LAYOUT(offsetof(nsgx_mailbox, app_sleeps) ==
                   offsetof(nsgx_mailbox, to_app) + NSGX_BELL_TO_SLEEP_FLAG);

#define NSGX_MAILBOX_SIZE 768
NSGX_ASSERT_LAYOUT(sizeof(nsgx_mailbox) <= NSGX_MAILBOX_SIZE);

#endif
