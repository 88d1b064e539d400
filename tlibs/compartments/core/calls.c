/* Calls through gates. The core copies each argument once, from memory that the caller could reach by itself
 * to the callee's stack. So no other thread of the caller can change it, and no callee is handed a foreign
 * pointer. */
#include "tlibs/compartments/core/internal.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define ARGUMENT_ALIGNMENT 64UL
/* What the arguments of a nested call must leave of a stack. */
#define STACK_RESERVE (4 * NSGX_PAGE_SIZE)
/* Of one thread's calls into one compartment. It bounds what compartments can use of the core's stack. */
#define MAX_DEPTH 16

_Static_assert(offsetof(compartment_passage, thread) == 44 && sizeof(compartment_permit) == 16, "see gate.S");
_Static_assert(offsetof(compartment_passage, top) == 48, "see debugger/plugin/compartments.py");
_Static_assert(sizeof(trts_thread) <= NSGX_CROSSING_OFFSET && offsetof(nsgx_crossing, core_stack) == 0, "");

#define ALWAYS_INLINE static inline __attribute__((always_inline))

static nsgx_crossing *crossing_of(const trts_thread *thread) {
    return (nsgx_crossing *)((char *)thread + NSGX_CROSSING_OFFSET);
}

static compartment_frame nested_frame(const compartment *self, uint32_t thread) {
    return (compartment_frame){self->stacks + thread * self->thread_size + COMPARTMENTS_GUARD_SIZE +
                                   STACK_RESERVE,
                               self->visits[thread].stack_pointer};
}

static inline void *push(compartment_frame *room, size_t size) {
    const uint64_t address = (room->top - size) & ~(ARGUMENT_ALIGNMENT - 1);
    if (size > room->top || address < room->floor)
        return NULL;
    room->top = address;
    return (void *)address;
}

/* Most gates have small arguments, or none. */
static inline void copy(void *target, const void *source, size_t size) {
    if (size != 0)
        memcpy(target, source, size);
}

static uint64_t serve_request(compartment *self, int64_t kind, uint64_t operand) {
    if (kind == NSGX_COMPARTMENT_LEAF)
        return compartments_run_leaf(self, operand);
    if ((uint64_t)kind >= nsgx_compartment_layout.gate_count) {
        compartments_stop(self, "it called a gate that does not exist");
        return 0;
    }
    __builtin_ia32_lfence();
    const nsgx_gate_plan_t *gate = &nsgx_compartment_layout.gates[kind];
    if (!(gate->callers >> (self - compartments) & 1)) {
        compartments_stop(self, "it called %s of %s, which was not granted to it", gate->name,
                          gate->owner == NSGX_CORE ? "the core" : compartments[gate->owner].plan->name);
        return 0;
    }
    if (!compartments_can_access(self, operand, gate->ms_size, true)) {
        compartments_stop(self, "it called %s with arguments in memory that is not its own", gate->name);
        return 0;
    }
    return gate->relay(self, (void *)operand);
}

static void answer(compartment_passage *passage) {
    passage->operand = serve_request(passage->callee, passage->kind, passage->operand);
    passage->kind = NSGX_COMPARTMENT_RESUME;
    if (compartment_is_stopped(passage->callee))
        compartments_tell_of_stop(passage->callee);
}

ALWAYS_INLINE void enter(compartment_passage *passage) {
    const trts_thread *thread = trts_self();
    compartment_permit *permit = &nsgx_gate_permits[passage->thread];
    /* Threads share the permits' cache lines. */
    if (__builtin_expect(permit->rights != passage->rights, 0)) {
        *permit = (compartment_permit){(uint64_t)thread, passage->rights};
        crossing_of(thread)->exit = (uint64_t)nsgx_gate_exit;
    }
    nsgx_gate_enter(passage);
}

/* Serves the compartment's requests until it is done or stopped. */
__attribute__((noinline)) static sgx_status_t attend(compartment_passage *passage) {
    compartment *self = passage->callee;
    nsgx_crossing *crossing = crossing_of(trts_self());
    for (;; enter(passage)) {
        if (crossing->has_fault) {
            crossing->has_fault = false;
            compartments_stop_for_fault(self, crossing);
        }
        if (compartment_is_stopped(self))
            return SGX_ERROR_ENCLAVE_CRASHED;
        if (passage->kind == NSGX_COMPARTMENT_DONE)
            return SGX_SUCCESS;

        /* On a stack of its own making, such as a coroutine's, it may make requests but not be entered again.
         */
        self->visits[passage->thread].stack_pointer =
            passage->stack_pointer <= passage->top ? passage->stack_pointer : 0;
        nsgx_debugged_request request = {.stack_pointer = passage->stack_pointer, .top = passage->top};
        nsgx_call_marked(&request, answer, passage);
        if (compartment_is_stopped(self))
            return SGX_ERROR_ENCLAVE_CRASHED;
    }
}

ALWAYS_INLINE sgx_status_t run(compartment *self, int64_t kind, const void *operand, uint64_t top) {
    const trts_thread *thread = trts_self();
    compartment_passage passage = {
        .kind = kind,
        .operand = (uint64_t)operand,
        .stack_pointer = top,
        .entry = self->entry,
        .thread_pointer = self->visits[thread->index].thread_pointer,
        .rights = self->rights,
        .thread = thread->index,
        .top = top,
        .callee = self,
    };
    enter(&passage);
    const bool is_done = passage.kind == NSGX_COMPARTMENT_DONE && !crossing_of(thread)->has_fault &&
                         !compartment_is_stopped(self);
    return __builtin_expect(is_done, 1) ? SGX_SUCCESS : attend(&passage);
}

sgx_status_t compartments_start(compartment *self) {
    compartments_tell_of_load(self);
    compartment_frame room = self->visits[nsgx_thread_index()].outermost;
    nsgx_compartment_start *start = push(&room, sizeof *start);
    const nsgx_elrange *range = &trts_global_data.elrange;
    *start = (nsgx_compartment_start){
        .exit = (uint64_t)nsgx_gate_exit,
        .enclave = {range->image_address ? range->start : trts_base(), range->size},
        .heap = {self->heap, self->end - self->heap},
        .tls_size = self->tls_size,
        .cpu_features = g_cpu_feature_indicator,
        .core_count = g_cpu_core_num,
        .thread_limit = nsgx_thread_limit(),
    };
    for (size_t area = 0; area < NSGX_MAX_AREAS; area++)
        start->areas[area] = compartments[area].base;

    const sgx_status_t status = run(self, NSGX_COMPARTMENT_START, start, room.top);
    if (status == SGX_SUCCESS)
        __atomic_store_n(&self->status, COMPARTMENT_RUNNING, __ATOMIC_SEQ_CST);
    return status;
}

/* Most buffers are bytes or one structure, and need no division. */
static bool has_whole_elements(size_t size, size_t element_size) {
    return element_size == 1 || element_size == size || size % element_size == 0;
}

static bool admit(const compartment *caller, nsgx_buffer_t *buffer) {
    nsgx_copy_t *record = &buffer->copy;
    *record = (nsgx_copy_t){0};
    __builtin_memcpy(&record->original, buffer->slot, sizeof record->original);
    if (!record->original)
        return true;
    record->size = buffer->size;
    return !(buffer->flags & NSGX_OVERFLOWED) && has_whole_elements(record->size, buffer->element_size) &&
           !((buffer->flags & NSGX_STRING) && record->size == 0) &&
           (!caller || compartments_can_access(caller, (uint64_t)record->original, record->size,
                                               buffer->flags & NSGX_OUT));
}

/* Without a frame, the copies are for the core and come from its heap. An empty buffer arrives as NULL. */
ALWAYS_INLINE bool send(nsgx_buffer_t *buffers, size_t count, compartment_frame *room) {
    for (nsgx_buffer_t *buffer = buffers; count > 0; buffer++, count--) {
        nsgx_copy_t *record = &buffer->copy;
        if (record->size != 0) {
            record->address = room ? push(room, record->size) : memalign(ARGUMENT_ALIGNMENT, record->size);
            if (!record->address)
                return false;
            if (buffer->flags & NSGX_IN)
                memcpy(record->address, record->original, record->size);
            else
                memset(record->address, 0, record->size);
            if (buffer->flags & NSGX_STRING)
                memset((char *)record->address + record->size - buffer->element_size, 0,
                       buffer->element_size);
        }
        __builtin_memcpy(buffer->slot, &record->address, sizeof record->address);
    }
    return true;
}

/* A string keeps its own terminator. */
ALWAYS_INLINE void bring_back(const nsgx_buffer_t *buffers, size_t count) {
    for (const nsgx_buffer_t *buffer = buffers; count > 0; buffer++, count--)
        if ((buffer->flags & NSGX_OUT) && buffer->copy.size != 0)
            copy(buffer->copy.original, buffer->copy.address,
                 buffer->copy.size - (buffer->flags & NSGX_STRING ? buffer->element_size : 0));
}

__attribute__((noinline)) static sgx_status_t call_core(const nsgx_gate_plan_t *gate, void *ms,
                                                        nsgx_buffer_t *buffers, size_t count) {
    const bool is_sent = send(buffers, count, NULL);
    if (is_sent) {
        gate->bridge(ms);
        bring_back(buffers, count);
    }
    for (size_t index = 0; index < count; index++)
        free(buffers[index].copy.address);
    return is_sent ? SGX_SUCCESS : SGX_ERROR_OUT_OF_MEMORY;
}

ALWAYS_INLINE sgx_status_t call_on(compartment *callee, compartment_frame room, unsigned number, void *ms,
                                   nsgx_buffer_t *buffers, size_t count) {
    const nsgx_gate_plan_t *gate = &nsgx_compartment_layout.gates[number];
    void *given = send(buffers, count, &room) ? push(&room, gate->ms_size) : NULL;
    if (!given)
        return SGX_ERROR_OUT_OF_MEMORY;
    copy(given, ms, gate->ms_size);
    const sgx_status_t status = run(callee, number, given, room.top);
    if (status == SGX_SUCCESS) {
        copy(ms, given, gate->result_size);
        bring_back(buffers, count);
    }
    return status;
}

sgx_status_t nsgx_cross(const compartment *caller, unsigned number, void *ms, nsgx_buffer_t *buffers,
                        size_t count) {
    for (size_t index = 0; index < count; index++)
        if (!admit(caller, &buffers[index]))
            return SGX_ERROR_INVALID_PARAMETER;
    if (caller && count != 0)
        __builtin_ia32_lfence();
    const nsgx_gate_plan_t *gate = &nsgx_compartment_layout.gates[number];
    if (gate->owner == NSGX_CORE)
        return call_core(gate, ms, buffers, count);

    compartment *callee = &compartments[gate->owner];
    if (!callee->visits)
        return SGX_ERROR_INVALID_STATE;
    const uint32_t thread = trts_self()->index;
    compartment_visit *visit = &callee->visits[thread];
    const uint32_t depth = visit->depth;
    if (depth == MAX_DEPTH)
        return SGX_ERROR_STACK_OVERRUN;
    const compartment_frame room = depth == 0 ? visit->outermost : nested_frame(callee, thread);

    /* A restart finds this thread counted, or this thread finds the compartment stopped. */
    __atomic_exchange_n(&visit->depth, depth + 1, __ATOMIC_SEQ_CST);
    const uint32_t status = __atomic_load_n(&callee->status, __ATOMIC_SEQ_CST);
    const uint64_t outer_stack_pointer = visit->stack_pointer;
    const sgx_status_t result = status == COMPARTMENT_RUNNING
                                    ? call_on(callee, room, number, ms, buffers, count)
                                : status == COMPARTMENT_STOPPED ? SGX_ERROR_ENCLAVE_CRASHED
                                                                : SGX_ERROR_INVALID_STATE;
    visit->stack_pointer = outer_stack_pointer;
    __atomic_store_n(&visit->depth, depth, __ATOMIC_RELEASE);
    return result;
}
