/* ECALLs and OCALLs. */
#include "abi/cloning.h"
#include "trts/internal.h"

#include <sgx_edger8r.h>

#pragma weak trts_freeze
#pragma weak trts_enter_copy

/* sgx_edger8r writes this. */
extern const struct {
    size_t count;
    struct {
        sgx_status_t (*bridge)(void *ms);
        uint8_t is_private;
        uint8_t is_switchless;
    } entries[];
} g_ecall_table;

_Static_assert(offsetof(nsgx_global_data, thread_template.stack_base) == 96, "see entry.S");
_Static_assert(NSGX_GLOBAL_DATA_VERSION == 0x0000000200140064 && NSGX_ABI_VERSION == 1, "see entry.S");

void trts_exit(int64_t rdi, uint64_t rsi) {
    /* A notice between here and the next stack switch would find no stack to run on. */
    trts_thread *self = trts_self();
    nsgx_ssa_gpr *ssa = trts_ssa(self);
    self->wants_aex_notify = ssa->aex_notify;
    ssa->aex_notify = 0;
    trts_leaf(NSGX_LEAF_EEXIT, rdi, rsi, ssa->ursp);
    __builtin_trap();
}

/* Not even speculation may index the tables with a larger number. */
static uint32_t within_table(uint32_t index) {
    return index & (uint32_t)((int64_t)(index - g_ecall_table.count) >> 63);
}

static sgx_status_t run_bridge(trts_thread *self, uint32_t index, void *ms) {
    if (index >= g_ecall_table.count)
        return SGX_ERROR_INVALID_FUNCTION;
    index = within_table(index);
    const trts_ocall *ocall = self->ocall;
    if (ocall ? ocall->index >= g_dyn_entry_table.ocall_count ||
                    !g_dyn_entry_table.allowed[ocall->index * g_ecall_table.count + index]
              : g_ecall_table.entries[index].is_private)
        return SGX_ERROR_ECALL_NOT_ALLOWED;
    if (g_ecall_table.entries[index].is_switchless && !self->hot.has_asked)
        trts_open_channel(self);
    return g_ecall_table.entries[index].bridge(ms);
}

static bool is_hot_ecall(const trts_thread *self, uint32_t index) {
    if (!self->hot.channel || self->ocall || index >= g_ecall_table.count)
        return false;
    return g_ecall_table.entries[within_table(index)].is_switchless;
}

/* A bound TCS keeps thread-local objects between calls, so in a copy they may be the original's.
 * A hook that starts a thread waits for it, so that thread cannot wait for the hooks. */
static void end_kept_tls(trts_thread *self) {
    if (self->tls_is_live && trts_global_data.tcs_policy == NSGX_TCS_POLICY_BIND && !trts_is_spawning())
        trts_finish_clone_hooks();
    trts_end_tls(self);
}

static sgx_status_t run_entry(trts_thread *self, int32_t entry, void *ms) {
    if (entry >= 0) {
        const sgx_status_t status = trts_construct_once(self);
        return status == SGX_SUCCESS ? run_bridge(self, entry, ms) : status;
    }
    if (self->ocall)
        return SGX_ERROR_ECALL_NOT_ALLOWED;
    switch (entry) {
    case NSGX_ENTRY_THREAD:
        return trts_run_spawned();
    case NSGX_ENTRY_PEAKS:
        return trts_tell_peaks(ms);
    case NSGX_ENTRY_MAKE_TCS:
        return trts_make_tcs(ms);
    case NSGX_ENTRY_FREEZE:
        return trts_freeze ? trts_freeze() : SGX_ERROR_INVALID_FUNCTION;
    case NSGX_ENTRY_UNINITIALISE:
        end_kept_tls(self);
        trts_start_tls(self);
        uninit_global_object();
        __atomic_store_n(&trts_state, TRTS_ENDED, __ATOMIC_RELEASE);
        return SGX_SUCCESS;
    default:
        return SGX_ERROR_INVALID_FUNCTION;
    }
}

static sgx_status_t ecall(trts_thread *self, int32_t entry, void *ms) {
    const bool is_root = !self->ocall;
    const uint64_t outer_rsp = self->ecall_rsp;
    self->ecall_rsp = trts_ssa(self)->ursp;
    if (entry == NSGX_ENTRY_THREAD && is_root)
        end_kept_tls(self);
    if (!self->tls_is_live)
        trts_start_tls(self);

    const sgx_status_t status = run_entry(self, entry, ms);

    const bool keeps_tls = trts_global_data.tcs_policy == NSGX_TCS_POLICY_BIND && entry != NSGX_ENTRY_THREAD;
    if (is_root && !keeps_tls && entry != NSGX_ENTRY_UNINITIALISE)
        trts_end_tls(self);
    trts_ssa(self)->ursp = self->ecall_rsp;
    self->ecall_rsp = outer_rsp;
    return status;
}

/* One ECALL, and after a hot one each that follows it through the channel. */
TRTS_NORETURN static void serve_ecalls(trts_thread *self, int32_t entry, void *ms) {
    trts_reset_floating_point();
    for (;;) {
        const sgx_status_t status = ecall(self, entry, ms);
        if (!is_hot_ecall(self, entry) || !trts_await_hot_ecall(self, status, &entry, &ms))
            trts_exit(NSGX_EXIT_RETURN, status);
    }
}

TRTS_NORETURN void trts_enter(int32_t entry, void *ms, uint64_t tcs, uint32_t cssa) {
    trts_thread *self = trts_self();
    if (__builtin_expect(!self, 0))
        self = trts_adopt_thread(tcs);
    if (cssa != 0)
        trts_first_phase();

    const uint32_t state = __atomic_load_n(&trts_state, __ATOMIC_ACQUIRE);
    if (__builtin_expect(state != TRTS_READY, 0))
        trts_exit(NSGX_EXIT_RETURN, state == TRTS_ENDED              ? SGX_ERROR_ENCLAVE_CRASHED
                                    : state == TRTS_FROZEN           ? trts_enter_copy(self, entry)
                                    : entry == NSGX_ENTRY_INITIALISE ? trts_initialise(self, ms)
                                                                     : SGX_ERROR_UNEXPECTED);

    nsgx_set_fs((uint64_t)self->thread_pointer);
    trts_ssa(self)->aex_notify = self->wants_aex_notify;
    if (entry != NSGX_ENTRY_OCALL_RETURN)
        serve_ecalls(self, entry, ms);
    if (!self->ocall)
        trts_exit(NSGX_EXIT_RETURN, SGX_ERROR_UNEXPECTED);
    trts_resume(self->data.last_sp, (uint32_t)(uint64_t)ms);
}

void nsgx_thread_exit(void) {
    trts_thread *self = trts_self();
    trts_end_tls(self);
    self->ocall = NULL;
    trts_use_own_stack(self);
    trts_ssa(self)->ursp = self->ecall_rsp;
    trts_exit(NSGX_EXIT_RETURN, SGX_PTHREAD_EXIT);
}

sgx_status_t trts_await_ocall(int32_t index, int32_t rdi, void *rsi) {
    trts_thread *self = trts_self();
    trts_ocall frame = {self->ocall, self->data.last_sp, (uint32_t)index};
    self->ocall = &frame;
    const sgx_status_t status = trts_suspend(rdi, rsi);
    self->ocall = frame.outer;
    self->data.last_sp = frame.outer_sp;
    return status;
}

sgx_status_t sgx_ocall(unsigned int index, void *ms) {
    return trts_has_ocall(index) ? trts_make_ocall((int32_t)index, ms) : SGX_ERROR_INVALID_FUNCTION;
}

void *sgx_ocalloc(size_t size) {
    const trts_thread *self = trts_self();
    nsgx_ssa_gpr *ssa = trts_ssa(self);
    const uint64_t top = ssa->ursp, start = (top - size) & ~15UL;
    if (size > top || start < self->untrusted_stack_limit ||
        !sgx_is_outside_enclave((void *)start, top - start))
        return NULL;
    ssa->ursp = start;
    return (void *)start;
}

void sgx_ocfree(void) {
    const trts_thread *self = trts_self();
    trts_ssa(self)->ursp = self->ecall_rsp;
}
