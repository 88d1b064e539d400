/* The cell: what stands in for the CPU underneath an enclave.
 *
 * Its code is position-independent and has no writable data. All state lives in homes (abi/launch.h). It
 * changes no vector register and uses no thread pointer, so both stay the enclave's.
 *
 * No call into the enclave returns. Control comes back through the gate or a signal, each time at the top
 * of the home's stack, and leaves by a jump: signal handlers do not return either. */
#pragma once

#include "abi/bell.h"
#include "abi/compartments.h"
#include "abi/launch.h"
#include "abi/thread_flags.h"
#include "cell/key_cache.h"
#include "cell/map.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

#define CELL_NORETURN __attribute__((noreturn))

extern const char cell_code[];
extern const nsgx_plan cell_plan;

typedef struct cell_thread cell_thread;

typedef struct cell_process {
    uint32_t monitor_lock; /* one request at a time on the socket */
    uint32_t pages_lock;   /* the EPCM, the enclave's mappings, and `threads` */
    bool crashed;
    bool has_protection_keys;
    bool has_keyed_pages; /* ever */
    cell_thread *threads;
    cell_key_cache keys;

    /* For cloning. */
    uint32_t is_held;
    nsgx_range housed_heap; /* under pages_lock; empty from the first snapshot on */
} cell_process;

/* At the top of a home; the stack grows down from it. */
struct cell_thread {
    nsgx_mailbox *mailbox;
    uint32_t request_number;
    uint32_t app_cpu;
    nsgx_waiter waiter;
    cell_process *process;
    cell_thread *next;

    uint64_t tcs_address; /* 0 in the control thread */
    bool sets_own_fs;     /* see NSGX_LEAF_EEXIT */
    bool tcs_is_current;  /* cleared when the TCS page changes type */
    nsgx_tcs tcs;         /* `cssa` is kept here only */
    nsgx_range stack;     /* the untrusted one */
    uint64_t untrusted_rsp;
    uint64_t return_address; /* of the latest raw entry */

    nsgx_fault fault; /* the latest */

    long id; /* the kernel's; the control thread's is also that of the process */
    nsgx_range interruptible;
    uint64_t latest_interrupt_sent; /* written by the control thread */
    uint64_t latest_interrupt_taken;

    /* Kept only in a cloneable enclave. */
    bool is_inside;
    bool holds;
    bool has_answered;
};

/* The extended state of interrupted enclave code, in XSAVE's standard format. */
typedef struct cell_vectors {
    const void *area; /* null when the state is still in the registers */
    uint64_t features;
} cell_vectors;

typedef struct cell_message {
    uint64_t kind;
    uint64_t values[3];
} cell_message;

static inline bool cell_has(uint32_t plan_flag) {
    return (cell_plan.flags & plan_flag) != 0;
}

static inline bool cell_within(nsgx_range range, uint64_t address, uint64_t size) {
    return address >= range.address && size <= range.size && address - range.address <= range.size - size;
}

static inline uint64_t cell_least(uint64_t first, uint64_t second) {
    return first < second ? first : second;
}

static inline nsgx_range cell_overlap(nsgx_range first, nsgx_range second) {
    const uint64_t start = first.address > second.address ? first.address : second.address;
    const uint64_t end = cell_least(first.address + first.size, second.address + second.size);
    return (nsgx_range){start, end > start ? end - start : 0};
}

/* Whether these are whole pages of the image, and at least one. */
static inline bool cell_are_pages(nsgx_range pages) {
    return (pages.address | pages.size) % NSGX_PAGE_SIZE == 0 && pages.size != 0 &&
           cell_within(cell_plan.image, pages.address, pages.size);
}

/* Of a page with that state in the EPCM. */
static inline uint64_t cell_protection_of(uint8_t state) {
    return (state & NSGX_EPCM_TYPE) == NSGX_EPCM_REG ? nsgx_protection(state) : PROT_NONE;
}

static inline cell_thread *cell_thread_of_home(uint64_t home) {
    return (cell_thread *)((home + NSGX_HOME_SIZE - sizeof(cell_thread)) & ~63UL);
}

static inline nsgx_ssa_gpr *cell_ssa_gpr(const cell_thread *thread, uint32_t frame) {
    const uint64_t end =
        cell_plan.range.address + thread->tcs.ossa + (frame + 1UL) * cell_plan.ssa_frame_size;
    return (nsgx_ssa_gpr *)end - 1;
}

void *memcpy(void *destination, const void *source, size_t size);
void *memset(void *destination, int value, size_t size);

/* switch.S */
CELL_NORETURN void cell_jump(const nsgx_registers *registers, const void *xsave_area, uint64_t features);
CELL_NORETURN void cell_jump_to_entry(uint64_t rdi, uint64_t rsi, uint64_t rsp, uint64_t cssa, uint64_t tcs,
                                      uint64_t entry);
long cell_clone(uint64_t flags, cell_thread *thread);
bool cell_try_copy(void *destination, const void *source, size_t size);
void cell_write_gs(uint64_t base);
extern const char cell_gate[], cell_signal_entry[], cell_copy_instruction[], cell_copy_failed[];

/* No other code may hold WRGSBASE, XRSTOR or WRPKRU: see abi/compartments.h. */
static inline void cell_set_gs(uint64_t base) {
    uint64_t current;
    __asm__ volatile("rdgsbase %0" : "=r"(current));
    if (current != base)
        cell_write_gs(base);
}

/* compartments.c, for a plan that has them. The second returns only if the thread is not in one. */
long cell_confine_thread(void);
void cell_leave_any_compartment(const cell_thread *thread, uint64_t rip, nsgx_fault fault);

/* driver.c, with its gate in switch.S. The enclave gets the FS and GS that this thread has. */
CELL_NORETURN void cell_driver_enter(cell_thread *thread, uint64_t rip, uint64_t rdi, uint64_t rsi);
extern const char cell_driver_gate[], cell_driver_resume[];

/* lock.c */
void cell_lock(uint32_t *lock);
void cell_unlock(uint32_t *lock);

/* protection_keys.c: 0 or a negative errno. */
long cell_take_protection_keys(cell_process *process);

/* sandbox.c */
long cell_enter_sandbox(long process_id);

/* threads.c */
long cell_start_thread(cell_thread *control, uint64_t slot, uint64_t tcs_address);
long cell_use_home_for_signals(const cell_thread *thread);

/* mailbox.c. The last two carry out commands, and return the first request that is none. */
void cell_post(cell_thread *thread, uint32_t kind, uint64_t first, uint64_t second, uint64_t third);
cell_message cell_await_request(cell_thread *thread);
cell_message cell_reply(cell_thread *thread, uint32_t kind, uint64_t first, uint64_t second, uint64_t third);

/* commands.c: 0 or a negative errno. */
long cell_run_command(cell_thread *thread, const cell_message *command);

/* transitions.c */
CELL_NORETURN void cell_serve(cell_thread *thread, cell_message request);
CELL_NORETURN void cell_eexit(cell_thread *thread, const nsgx_registers *registers);
CELL_NORETURN void cell_aex(cell_thread *thread, const nsgx_registers *registers, cell_vectors vectors,
                            const nsgx_fault *fault);
CELL_NORETURN void cell_crash(cell_thread *thread, uint32_t status, const nsgx_registers *registers,
                              const nsgx_abort_cause *cause);
CELL_NORETURN void cell_interrupt(cell_thread *thread, const nsgx_registers *registers, cell_vectors vectors);
bool cell_wants_notice(const cell_thread *thread);

/* interrupts.c: the leaf, the command, and the signalled thread's decision. */
uint64_t cell_set_interruptible(cell_thread *thread, nsgx_range code);
long cell_send_interrupt(const cell_thread *control, uint64_t mailbox);
bool cell_takes_interrupt(cell_thread *thread, uint64_t rip);

/* leaves.c: every leaf but EEXIT; returns an nsgx_leaf_status. */
uint64_t cell_run_leaf(cell_thread *thread, uint64_t leaf, const uint64_t operands[3],
                       const nsgx_registers *registers);
CELL_NORETURN void cell_own_leaf(cell_thread *thread, nsgx_registers *registers, cell_vectors vectors);
void cell_send_notice(cell_thread *thread, const char text[NSGX_NOTICE_SIZE], bool show_unasked);
/* Reads or writes one message on the monitor's socket, or ends the cell. */
void cell_transfer(long call, const void *message, long size);

/* pages.c. The enclave's leaves return an nsgx_leaf_status, the app's commands 0 or a negative errno. */
uint64_t cell_eaccept(cell_thread *thread, uint64_t flags, uint64_t page);
uint64_t cell_emodpe(cell_thread *thread, uint64_t flags, uint64_t page);
uint64_t cell_eacceptcopy(cell_thread *thread, uint64_t flags, uint64_t page, uint64_t source);
uint64_t cell_set_pages(cell_thread *thread, nsgx_range pages, uint64_t flags);
uint64_t cell_discard_pages(cell_thread *thread, nsgx_range pages);
uint64_t cell_set_key(cell_thread *thread, nsgx_range pages, uint64_t key);
long cell_change_pages(cell_thread *thread, uint32_t command, nsgx_range pages, uint64_t flags);
long cell_read_tcs(cell_thread *thread, uint64_t address, nsgx_tcs *tcs);
bool cell_page_is_missing(uint64_t address);
long cell_claim_gap(cell_thread *thread, uint64_t gap);
/* Sets those pages' entries in the table that starts at that offset of the EPCM file. */
long cell_fill_table(uint64_t table, nsgx_range pages, uint8_t entry);
/* The index, up to `count`, of the first entry after `first` that differs from it. */
uint64_t cell_end_of_run(const uint8_t *entries, uint64_t first, uint64_t count);
/* Under pages_lock. Where some pages end that all have the state of the one at `address`; 0 on failure. */
uint64_t cell_end_of_like_pages(uint64_t address, uint8_t *state);
/* Under pages_lock. Gives pages that state, and the content at their offset in `file`, or zeros for -1. */
long cell_restore_pages(nsgx_range pages, uint8_t state, long file);
/* Under pages_lock. Whether they are all ordinary pages, readable and writable. */
bool cell_pages_are_writable(cell_process *process, nsgx_range pages);

#pragma GCC visibility pop
