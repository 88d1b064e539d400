/* A copy's first entry, which replaces what it may not share with its original, and the enclave's own hooks.
 */
#include "abi/cloning.h"
#include "trts/internal.h"
#include "trts/process_id.h"

#include <nsgx_clone.h>

#pragma weak nsgx_libc_after_clone

#define MOST_HOOKS 32

static uint32_t lock;
static void (*hooks[MOST_HOOKS])(void);
static uint32_t hook_count;
static bool hooks_are_due;

sgx_status_t nsgx_at_clone(void (*hook)(void)) {
    if (!hook)
        return SGX_ERROR_INVALID_PARAMETER;
    trts_lock(&lock);
    const bool has_room = hook_count < MOST_HOOKS;
    if (has_room)
        hooks[hook_count++] = hook;
    trts_unlock(&lock);
    return has_room ? SGX_SUCCESS : SGX_ERROR_OUT_OF_MEMORY;
}

void trts_run_clone_hooks(void) {
    const uint32_t count = hooks_are_due ? hook_count : 0;
    hooks_are_due = false;
    for (uint32_t index = 0; index < count; index++)
        hooks[index]();
}

/* The cell's code and the marshalling buffer have moved, as one. The threads' homes have not. */
static void follow_cell(trts_thread *thread, nsgx_gate gate) {
    thread->untrusted_stack_limit += (uint64_t)gate - (uint64_t)thread->gate;
    thread->gate = gate;
}

/* The low byte counts generations, which sets a copy apart from its last 255 ancestors. Chance does the rest.
 */
static bool draw_process_id(void) {
    uint32_t chance = 0;
    if (sgx_read_rand((unsigned char *)&chance, sizeof chance) != SGX_SUCCESS)
        return false;
    nsgx_process_id = (int32_t)((1 + chance % (INT32_MAX >> 8)) << 8 | (uint8_t)(nsgx_process_id + 1U));
    return true;
}

static sgx_status_t renew(trts_thread *self) {
    if (!trts_draw_canary() || !draw_process_id())
        return SGX_ERROR_UNEXPECTED;
    for (trts_thread *thread = trts_newest_thread(); thread; thread = thread->older) {
        follow_cell(thread, self->gate);
        thread->hot = (trts_hot){0};
        if (thread->libc_knows_it)
            trts_set_canary(thread);
    }
    nsgx_set_fs((uint64_t)self->thread_pointer);
    nsgx_clone_depth++;
    if (nsgx_libc_after_clone)
        nsgx_libc_after_clone();
    hooks_are_due = true;
    trts_is_prepared = false;
    __atomic_store_n(&trts_state, TRTS_READY, __ATOMIC_RELEASE);
    return SGX_SUCCESS;
}

sgx_status_t trts_enter_copy(trts_thread *self, int32_t entry) {
    /* Even a refusal leaves by the gate. */
    follow_cell(self, (nsgx_gate)nsgx_offer_in(trts_ssa(self))->gate);
    if (entry != NSGX_ENTRY_RENEW)
        return SGX_ERROR_UNEXPECTED;
    trts_lock(&lock);
    const sgx_status_t status = trts_state == TRTS_FROZEN ? renew(self) : SGX_ERROR_UNEXPECTED;
    trts_unlock(&lock);
    return status;
}
