/* What the parts of the trusted runtime share. */
#pragma once

#include "abi/channel.h"
#include "abi/entry.h"
#include "abi/leaves.h"
#include "abi/metadata.h"
#include "trts/runtime.h"

#include <elf.h>
#include <sgx_trts.h>
#include <sgx_trts_aex.h>

#pragma GCC visibility push(hidden)

#define TRTS_NORETURN __attribute__((noreturn))

/* The top of each stack is kept for the first phase of exception handling. entry.S has this number too. */
#define TRTS_EXCEPTION_STACK_SIZE 1024

/* g_global_data, under a name that needs no relocation. */
extern const nsgx_global_data trts_global_data;
extern const Elf64_Ehdr __ehdr_start;

enum trts_state {
    TRTS_NEW,
    TRTS_INITIALISING,
    TRTS_READY,
    TRTS_ENDED,
    TRTS_FROZEN /* in a snapshot, and so in a copy until it has renewed itself */
};
extern uint32_t trts_state;
extern int EDMM_supported;
extern bool trts_has_aex_notify;
extern uint64_t trts_xfrm;

typedef struct trts_ocall {
    struct trts_ocall *outer;
    uint64_t outer_sp;
    uint32_t index;
} trts_ocall;

typedef struct trts_hot {
    nsgx_channel *channel; /* null unless the app has given one */
    uint32_t turn;
    uint32_t posted_end;
    uint32_t cpu; /* where this thread last saw itself */
    bool has_asked;
    bool has_profiles;
} trts_hot;

/* The page at GS. Other SDKs use its first 0x200 bytes as they please, beyond Intel's fields. */
typedef struct trts_thread {
    union {
        nsgx_thread_data data;
        uint8_t foreign[0x200];
    };
    void *thread_pointer;
    nsgx_gate gate;
    uint64_t gate_argument;
    uint64_t untrusted_stack_limit;
    uint64_t ecall_rsp; /* the untrusted RSP when the innermost ECALL began */
    trts_ocall *ocall;  /* the innermost one in progress */
    sgx_aex_mitigation_node_t *aex_handlers;
    uint32_t index;
    bool tls_is_live;
    bool libc_knows_it;
    uint8_t wants_aex_notify; /* while outside */
    trts_hot hot;
    struct trts_thread *older; /* the list of all threads */
} trts_thread;

static inline trts_thread *trts_self(void) {
    trts_thread *self;
    __asm__ volatile("mov %%gs:0, %0" : "=r"(self));
    return self;
}

static inline nsgx_ssa_gpr *trts_ssa(const trts_thread *thread) {
    return (nsgx_ssa_gpr *)thread->data.first_ssa_gpr;
}

static inline uint64_t trts_base(void) {
    return (uint64_t)&__ehdr_start;
}

#ifdef TRTS_IN_COMPARTMENT
/* A compartment links a few of these files, and asks the core for its leaves. */
uint64_t trts_leaf(uint64_t leaf, uint64_t first, uint64_t second, uint64_t third);
#else
static inline uint64_t trts_leaf(uint64_t leaf, uint64_t first, uint64_t second, uint64_t third) {
    const trts_thread *self = trts_self();
    if (__builtin_expect(self->gate != NULL, 1))
        return self->gate(first, second, third, leaf, self->gate_argument);
    uint64_t result = NSGX_LEAF_SYSCALL_BASE + leaf;
    __asm__ volatile("syscall" : "+a"(result) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return result;
}
#endif

/* Every ECALL starts with the default rounding and exception masks. */
static inline void trts_reset_floating_point(void) {
    const uint32_t default_mxcsr = 0x1f80;
    const uint16_t default_x87_control = 0x37f;
    __asm__ volatile("ldmxcsr %0; fldcw %1" : : "m"(default_mxcsr), "m"(default_x87_control));
}

static inline bool trts_set_pages(uint64_t address, uint64_t size, uint64_t flags) {
    return trts_leaf(NSGX_LEAF_SET_PAGES, address, size, flags) == NSGX_LEAF_OK;
}

#define TRTS_READ_WRITE (NSGX_SECINFO_R | NSGX_SECINFO_W)
#define TRTS_NEW_PAGES (NSGX_SECINFO_REG | NSGX_SECINFO_PENDING | TRTS_READ_WRITE)

/* entry.S */
uint32_t trts_suspend(int64_t index, void *ms);
TRTS_NORETURN void trts_resume(uint64_t sp, uint32_t status);
TRTS_NORETURN void trts_continue(const sgx_cpu_context_t *context, const void *xsave_area, uint64_t features);
void trts_second_phase_entry(void);
void trts_call_on_stack(void *argument, void (*function)(void *), uint64_t top);

/* bounds.c: the runtime's one way to read app memory. False unless all of it lies outside the enclave. */
bool trts_copy_in(void *copy, const void *untrusted, size_t size);

/* calls.c */
TRTS_NORETURN void trts_exit(int64_t rdi, uint64_t rsi);
/* sgx_edger8r writes this, maybe with default visibility. */
#pragma GCC visibility push(default)
extern const struct {
    size_t ocall_count;
    uint8_t allowed[]; /* by OCALL, then by ECALL */
} g_dyn_entry_table;
#pragma GCC visibility pop

static inline bool trts_has_ocall(uint32_t index) {
    return index < g_dyn_entry_table.ocall_count || (int)index == NSGX_EXIT_PAGES_ALLOC ||
           (int)index == NSGX_EXIT_PAGES_MODIFY;
}
/* Stays outside, for OCALL `index`, from an exit with that RDI and RSI until the OCALL returns. */
sgx_status_t trts_await_ocall(int32_t index, int32_t rdi, void *rsi);

static inline sgx_status_t trts_make_ocall(int32_t index, void *ms) {
    return trts_await_ocall(index, index, ms);
}

/* channel.c */
void trts_open_channel(trts_thread *self);
sgx_status_t trts_make_hot_ocall(int32_t index, void *ms);
/* Ends a root ECALL and takes the next, with no exit. False, having done nothing, if no responder is near. */
bool trts_await_hot_ecall(trts_thread *self, sgx_status_t status, int32_t *entry, void **ms);

/* clone_state.c */
extern uint64_t trts_objections_to_cloning;

/* cloning/, which only a cloneable enclave has */
void trts_prepare_for_cloning(void);
sgx_status_t trts_freeze(void);
sgx_status_t trts_enter_copy(trts_thread *self, int32_t entry);
void trts_run_clone_hooks(void);

/* crash.c: with no text, the cause is the fault that interrupted `context`. */
TRTS_NORETURN void trts_crash(const char *text, const void *context);

/* exceptions.c */
TRTS_NORETURN void trts_first_phase(void);
extern bool (*trts_page_fault_hook)(const sgx_misc_exinfo_t *fault);

/* image.c */
const Elf64_Phdr *trts_find_segment(uint32_t type);
void trts_relocate(void);
void trts_protect_image(void);

/* layout.c: the first entry with that id, or NULL. */
const nsgx_layout_entry *trts_find_layout(uint16_t id);
uint64_t trts_layout_size(uint16_t id);
sgx_status_t trts_make_tcs(const void *untrusted_address);
/* The most that nsgx_heap_commit has granted. */
extern uint64_t trts_heap_reach;

/* lifetime.c */
sgx_status_t trts_initialise(trts_thread *self, const void *untrusted_features);
sgx_status_t trts_construct_once(const trts_thread *self);
void uninit_global_object(void);
bool trts_draw_canary(void);
/* Whether the constructors, and a copy's hooks, have run. */
extern bool trts_is_prepared;
/* In a copy, runs its hooks or waits for the thread that does. Thread-local storage must be live. */
void trts_finish_clone_hooks(void);

/* lock.c */
void trts_lock(uint32_t *lock);
void trts_unlock(uint32_t *lock);

/* peaks.c */
void trts_list_thread(trts_thread *self);
trts_thread *trts_newest_thread(void);
sgx_status_t trts_tell_peaks(void *untrusted_peaks);

/* spawn.c */
sgx_status_t trts_run_spawned(void);
bool trts_is_spawning(void);

/* threads.c */
trts_thread *trts_adopt_thread(uint64_t tcs);
/* Makes the stack that belongs to the TCS the thread's stack. */
void trts_use_own_stack(trts_thread *self);
void trts_set_canary(trts_thread *thread);
void trts_start_tls(trts_thread *self);
void trts_end_tls(trts_thread *self);
void *__tls_get_addr(const uint64_t module_and_offset[2]);
/* What the threads' TLS takes from the front of the heap. */
uint64_t trts_heap_share(void);

#pragma GCC visibility pop
