/* What libsgx_urts and a cell tell sgx-gdb. debugger/plugin/records.py reads these structures, which are
 * therefore made of 64-bit words only. Most lie in the app's memory. They give nobody any access: whether a
 * cell can be traced is for the kernel to say. */
#ifndef NSGX_ABI_DEBUGGER_H
#define NSGX_ABI_DEBUGGER_H

#include "abi/compartments.h"
#include "abi/mailbox.h"

#define NSGX_DEBUGGER_VERSION 1

/* An ECALL into a debug enclave, on the stack of the app thread that makes it. */
typedef struct nsgx_debugged_call {
    struct nsgx_debugged_call *outer; /* on the same TCS */
    uint64_t tcs_address;
    uint64_t number; /* no other call on this TCS has it */
    uint64_t
        frame; /* where nsgx_call_marked saved R15, R14, R13, R12, RBX and RBP, below its return address */
} nsgx_debugged_call;

typedef struct nsgx_debugged_tcs {
    uint64_t address;
    nsgx_debugged_call *innermost;
    uint64_t call_count;
    uint64_t padding[5]; /* each calling thread writes a cache line of its own */
} nsgx_debugged_tcs;

typedef struct nsgx_debugged_enclave {
    struct nsgx_debugged_enclave *next;
    const char *name;
    uint64_t plan_flags;
    uint64_t process; /* the cell's; 0 if this user cannot look into it */
    nsgx_range image;
    nsgx_range cell; /* its code and spare homes */

    /* The rest is zero for a release enclave. */
    nsgx_range file;  /* the signed file, mapped in the app */
    nsgx_range entry; /* the code of enclave_entry */
    uint64_t tcs_count;
    nsgx_debugged_tcs *tcs; /* by address */
} nsgx_debugged_enclave;

/* Exported as nsgx_debugger_state. The exported function nsgx_debugger_notice(state) does nothing, and is
 * called after each change to the list. */
typedef struct nsgx_debugged_app {
    uint64_t version;
    nsgx_debugged_enclave *first;
    const void *marker; /* the return address that the frame of nsgx_call_marked has */
    const void *bridge; /* see urts/debugger_frames.S */
} nsgx_debugged_app;

/* A compartment's request that the core is serving, on the core's stack. */
typedef struct nsgx_debugged_request {
    uint64_t stack_pointer; /* the compartment's */
    uint64_t top;           /* where that was as the core entered it */
    uint64_t unused;
    uint64_t frame; /* as in nsgx_debugged_call */
} nsgx_debugged_request;

typedef struct nsgx_debugged_compartment {
    uint64_t load_count; /* 0 for a region, and until it has started */
    const char *name;
    const char *file;
    nsgx_range memory;
    uint64_t thread_local_size;
} nsgx_debugged_compartment;

/* In the core of an enclave, as nsgx_compartments_state. The function nsgx_compartments_notice(state, report)
 * does nothing. It is called with no report after each load, and with one when a request finds its
 * compartment stopped. */
typedef struct nsgx_debugged_compartments {
    const void *marker; /* of the core's nsgx_call_marked */
    nsgx_debugged_compartment areas[NSGX_MAX_AREAS];
} nsgx_debugged_compartments;

/* A thread of a debug enclave that crashes sends itself CELL_INTERRUPT_SIGNAL, which it then ignores, with
 * this in R10 and its nsgx_crash in R8. */
#define NSGX_DEBUGGER_CRASH 0x6e73677863726173UL

#endif
