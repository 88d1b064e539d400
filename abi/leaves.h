/* How an enclave asks for a leaf. There are three ways, and all reach one dispatcher in the cell.
 *
 *   way       leaf in                       operands        result
 *   ENCLU     EAX                           RBX, RCX, RDX   RAX and ZF, or a fault, as on SGX
 *   syscall   EAX - NSGX_LEAF_SYSCALL_BASE  RDI, RSI, RDX   RAX
 *   the gate  its fourth argument           its first three its result
 *
 * ENCLU reaches only SGX's own leaves and keeps their alignment rules. The other two ways never fault.
 * Operands that are addresses must lie inside the enclave. Signed enclaves depend on this file: it may
 * grow, but not change. */
#ifndef NSGX_ABI_LEAVES_H
#define NSGX_ABI_LEAVES_H

#include "abi/sgx.h"

#define NSGX_LEAF_SYSCALL_BASE 0x4e5300
#define NSGX_LEAF_SYSCALL_COUNT 0x100

enum nsgx_leaf {
    NSGX_LEAF_EREPORT = 0, /* target info, report data, report */
    NSGX_LEAF_EGETKEY = 1, /* request, key */
    NSGX_LEAF_EENTER = 2,  /* the app's */
    NSGX_LEAF_ERESUME = 3, /* the app's */
    NSGX_LEAF_EEXIT = 4, /* outside ENCLU: the app's RDI, RSI and RSP; later entries may leave FS as it is */
    NSGX_LEAF_EACCEPT = 5,     /* SECINFO, page */
    NSGX_LEAF_EMODPE = 6,      /* SECINFO, page */
    NSGX_LEAF_EACCEPTCOPY = 7, /* SECINFO, page, source page */
    NSGX_LEAF_EDECCSSA = 9,

    NSGX_LEAF_FIRST_OWN = 0x40,
    NSGX_LEAF_ABORT = 0x40,         /* nsgx_abort_cause, the registers to report or null */
    NSGX_LEAF_WAIT = 0x41,          /* futex word, expected value, time-out in nanoseconds or 0 */
    NSGX_LEAF_WAKE = 0x42,          /* futex word, how many waiters */
    NSGX_LEAF_SET_PAGES = 0x43,     /* address, size, SECINFO flags: see below */
    NSGX_LEAF_DISCARD = 0x44,       /* address, size: zeroes writable pages and frees their memory */
    NSGX_LEAF_LOG = 0x45,           /* text, size: a line for the app's log, if this is a debug enclave */
    NSGX_LEAF_INTERRUPTIBLE = 0x46, /* address, size: see abi/interrupts.h */
    NSGX_LEAF_SET_KEY = 0x70,       /* address, size, protection key: see below */
    /* 0x71 is in abi/compartments.h. */
    NSGX_LEAF_WAKE_APP = 0x50 /* wakes the app thread that waits for this TCS */
};

/* NSGX_LEAF_SET_PAGES does for a whole range, and without the app, what takes SGX an OCALL and a leaf
 * for each page. The type says what: REG with PENDING adds zero pages where there are none, REG alone
 * sets the permissions of pages that exist, TCS turns writable pages into TCSs, and TRIM removes pages. */

/* NSGX_LEAF_SET_KEY gives pages one of the keys below NSGX_KEY_COUNT and leaves their permissions. Key 0
 * passes over pages that do not exist. With a size of 0 it only tells whether the cell has keys. Pages that
 * are discarded or removed go back to key 0. */
#define NSGX_KEY_COUNT 16

/* Results. The small ones are SGX's. */
enum nsgx_leaf_status {
    NSGX_LEAF_OK = 0,
    NSGX_LEAF_INVALID_ATTRIBUTE = 2,
    NSGX_LEAF_PAGE_MISMATCH = 19,
    NSGX_LEAF_INVALID_CPUSVN = 32,
    NSGX_LEAF_INVALID_ISVSVN = 64,
    NSGX_LEAF_INVALID_KEYNAME = 256,

    NSGX_LEAF_BAD_OPERAND = 0x1000,  /* #GP under ENCLU */
    NSGX_LEAF_INACCESSIBLE = 0x1001, /* #PF under ENCLU */
    NSGX_LEAF_NO_ROOT_KEY = 0x1002,  /* no key that will outlive the monitor can be had */
    NSGX_LEAF_NO_MEMORY = 0x1003,
    NSGX_LEAF_TIMED_OUT = 0x1004
};

/* In the order of the SSA frame and of sgx_cpu_context_t. */
typedef struct nsgx_registers {
    uint64_t rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi;
    uint64_t r8, r9, r10, r11, r12, r13, r14, r15;
    uint64_t rflags;
    uint64_t rip;
} nsgx_registers;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_registers) == offsetof(nsgx_ssa_gpr, ursp));

/* Why an enclave ends itself. It reaches the app only from a debug enclave. */
typedef struct nsgx_abort_cause {
    uint64_t failed_allocation; /* the size of the last one that the heap refused, or 0 */
    char text[248];             /* empty when the cause is the thread's last fault */
} nsgx_abort_cause;

typedef uint64_t (*nsgx_gate)(uint64_t, uint64_t, uint64_t, uint64_t leaf, uint64_t thread);

/* What the cell offers a thread, in unused bytes of its first SSA frame, just below EXINFO. It is not
 * passed in registers because a loader that brings its own pages controls those. All zero: no offer. */
typedef struct nsgx_offer {
    uint64_t gate;        /* an nsgx_gate; refuse one that lies inside the enclave */
    uint64_t thread;      /* the gate's last argument */
    uint64_t stack_limit; /* how far sgx_ocalloc may lower the untrusted RSP */
    uint64_t xfrm;        /* which a report would also tell, more slowly */
} nsgx_offer;

/* Reading a segment base takes a tenth of the time of writing it. */
static inline void nsgx_set_fs(uint64_t base) {
    uint64_t current;
    __asm__ volatile("rdfsbase %0" : "=r"(current));
    if (current != base)
        __asm__ volatile("wrfsbase %0" : : "r"(base) : "memory");
}

static inline nsgx_offer *nsgx_offer_in(nsgx_ssa_gpr *first_frame) {
    return (nsgx_offer *)((nsgx_ssa_exinfo *)first_frame - 1) - 1;
}

#endif
