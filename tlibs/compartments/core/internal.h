/* The core's side of compartments. Every call between two of them passes through here, so each one trusts
 * only the core, and the core reads nothing of theirs but through compartments_can_access. */
#pragma once

#include "abi/debugger.h"
#include "trts/internal.h"

#include <nsgx_compartments.h>
#include <nsgx_edge_gates.h>

#pragma GCC visibility push(hidden)

/* gate.S has this number too. */
#define COMPARTMENTS_MAX_THREADS 1024

/* Below each stack. It is wide for the sake of libraries that do not probe their large frames. */
#define COMPARTMENTS_GUARD_SIZE (16 * NSGX_PAGE_SIZE)

enum compartment_status {
    COMPARTMENT_STARTING,
    COMPARTMENT_RUNNING,
    COMPARTMENT_STOPPED
};

/* Where a call's arguments go: from `top` down, and not below `floor`. */
typedef struct compartment_frame {
    uint64_t floor;
    uint64_t top;
} compartment_frame;

/* One thread's calls in one compartment. */
typedef struct compartment_visit {
    _Alignas(64) uint32_t depth;
    uint64_t stack_pointer; /* where its innermost request left off */

    /* Fixed, and worked out beforehand because a gate hides no latency. */
    uint64_t thread_pointer;
    compartment_frame outermost; /* all of the declared stack lies below it */
} compartment_visit;

/* A compartment's memory is this, all under one key. A region is only a heap.
 *
 *   | image: read-only and code, then data | for each thread: guard, stack, arguments, TLS, thread block
 *   | heap | */
typedef struct nsgx_area_state {
    const nsgx_area_plan_t *plan;
    uint64_t base, data, stacks, heap, end;
    uint64_t thread_size;
    uint64_t tls_size;
    uint64_t entry;
    uint32_t rights; /* its PKRU */
    uint32_t status;
    compartment_visit *visits; /* by thread */

    uint32_t report_lock;
    bool is_restarting;
    char report[NSGX_COMPARTMENT_REPORT_SIZE];
} compartment;

extern compartment compartments[NSGX_MAX_AREAS];

static inline bool compartment_is_stopped(const compartment *self) {
    return __atomic_load_n(&self->status, __ATOMIC_SEQ_CST) == COMPARTMENT_STOPPED;
}

/* gate.S. It reads a passage, and rewrites the first three fields with what the compartment says. */
typedef struct compartment_passage {
    int64_t kind;
    uint64_t operand;
    uint64_t stack_pointer;
    uint64_t entry;
    uint64_t thread_pointer;
    uint32_t rights;
    uint32_t thread;
    uint64_t top; /* the first stack_pointer, by which sgx-gdb knows the call */
    compartment *callee;
} compartment_passage;
void nsgx_gate_enter(compartment_passage *passage);
extern const char nsgx_gate_exit[], nsgx_gate_end[];

/* By thread: the only rights that it may take at the gate. Compartments can read this, and not write it. */
typedef struct compartment_permit {
    uint64_t thread_data;
    uint32_t rights;
} compartment_permit;
extern compartment_permit nsgx_gate_permits[COMPARTMENTS_MAX_THREADS];
extern uint32_t nsgx_gate_vector_state; /* XCR0 */

/* calls.c: runs the constructors of a compartment that has just been loaded. */
sgx_status_t compartments_start(compartment *self);

/* debugger.c, and abi/call_marked.S */
void compartments_tell_of_load(const compartment *self);
void compartments_tell_of_stop(const compartment *self);
void nsgx_call_marked(nsgx_debugged_request *request, void (*function)(compartment_passage *),
                      compartment_passage *);

/* leaves.c: serves the nsgx_leaf_request at that address, or stops the compartment. */
uint64_t compartments_run_leaf(compartment *self, uint64_t address);

/* memory.c. Each ends the enclave if it fails. */
void compartments_lay_out(void);
void compartments_load(const compartment *self);
/* Whether the compartment could itself read, or write, all of that without a fault. */
bool compartments_can_access(const compartment *self, uint64_t address, uint64_t size, bool writes);
/* The area that holds the address, or NULL. */
const compartment *compartments_owner(uint64_t address);

/* report.c. The first cause is the one that is kept. */
__attribute__((format(printf, 2, 3))) void compartments_stop(compartment *self, const char *cause, ...);
void compartments_stop_for_fault(compartment *self, const nsgx_crossing *crossing);
compartment *compartments_find(const char *name);

#pragma GCC visibility pop
