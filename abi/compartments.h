/* Compartments: what the cell, the signer, an enclave's core and its compartments agree on.
 *
 * The core is the enclave's ordinary code. It runs with every protection key. A compartment runs without key
 * 0, which is that of the core, the cell, the SSA and all app memory. But keys do not stop jumps, so a
 * compartment can run any instruction in the process with registers of its choice. Three rules make that
 * useless:
 *
 * 1. Each WRPKRU, XRSTOR and WRGSBASE is followed at once by a check that a compartment cannot pass. So GS is
 * the thread's own, or 0, where nothing is ever mapped.
 * 2. Whether a thread is in a compartment is a word under key 0, never its PKRU or RIP. Any signal that finds
 * the word set ends the compartment's call. So nothing resumes between an instruction and its check.
 * 3. The kernel reads a byte under key 0 before it accepts a system call from the cell's code. */
#ifndef NSGX_ABI_COMPARTMENTS_H
#define NSGX_ABI_COMPARTMENTS_H

/* A flag of nsgx_plan, with NSGX_PLAN_KEYS: the cell keeps these rules. The leaf succeeds only then. */
#define NSGX_PLAN_COMPARTMENTS 0x20000
#define NSGX_LEAF_CONFINES 0x71

/* Where a thread's nsgx_crossing lies, from GS. */
#define NSGX_CROSSING_OFFSET 0xf00

/* RDI as the core enters a compartment. From 0 up it is a gate's number, with `ms` in RSI. RDX is the
 * thread's index, and FS its thread block. */
#define NSGX_COMPARTMENT_START (-1)  /* RSI: an nsgx_compartment_start */
#define NSGX_COMPARTMENT_RESUME (-2) /* RSI: the answer to a request; RSP: as the request left it */

/* RDI as it leaves. From 0 up it asks for that gate, with `ms` in RSI. */
#define NSGX_COMPARTMENT_DONE (-1)
#define NSGX_COMPARTMENT_LEAF (-2) /* RSI: an nsgx_leaf_request */

#ifndef __ASSEMBLER__

#include "abi/mailbox.h"

#define NSGX_VECTOR_SIGNAL 0x100 /* no fault: another process sent a signal */

typedef struct nsgx_crossing {
    uint64_t
        core_stack; /* by the gate: the core's RSP while the thread is in a compartment, and otherwise 0 */
    uint64_t exit;  /* by the core: where the cell continues after a signal */
    uint64_t has_fault; /* this and the rest: by the cell */
    uint64_t rip;
    nsgx_fault fault;
} nsgx_crossing;

/* Compartments and regions have a key each. Key 1 is for what the gate's check reads. */
#define NSGX_FIRST_AREA_KEY 2
#define NSGX_MAX_AREAS (NSGX_KEY_COUNT - NSGX_FIRST_AREA_KEY)

typedef struct nsgx_compartment_start {
    uint64_t exit;
    nsgx_range enclave;
    nsgx_range heap;
    uint64_t tls_size;
    uint64_t cpu_features;
    uint32_t core_count;
    uint32_t thread_limit;
    uint64_t areas[NSGX_MAX_AREAS];
} nsgx_compartment_start;

typedef struct nsgx_leaf_request {
    uint64_t leaf;
    uint64_t operands[3];
} nsgx_leaf_request;

/* A measured ELF note of NSGX_NOTE_OWNER, which sgx_edger8r writes. An nsgx_compartment_listing follows for
 * each compartment. Every place in them counts from the field that holds it. */
#define NSGX_NOTE_COMPARTMENTS 16
#define NSGX_COMPARTMENTS_VERSION 1

typedef struct nsgx_compartments_note {
    uint32_t version;
    int32_t guarded[3]; /* the runtime's instructions that have their check */
} nsgx_compartments_note;

typedef struct nsgx_compartment_listing {
    int32_t file; /* a linked ELF file, in the enclave's read-only data */
    int32_t file_end;
    char name[32];
} nsgx_compartment_listing;

#endif
#endif
