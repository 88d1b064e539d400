/* Faults, in two phases. The first runs with the SSA frame in use, so it must not fault itself: it only
 * moves the frame onto the thread's stack. The second runs the handlers, as ordinary code that may fault,
 * make OCALLs or never return. The app takes no part in either.
 *
 * A library OS runs programs that it loaded itself, with a stack and an FS of their own, and its handlers
 * read the program's vector registers where they are. So nothing here touches FS or those registers. */
#include "abi/interrupts.h"
#include "trts/internal.h"

#include <stdlib.h>
#include <string.h>

#define RED_ZONE_SIZE 128
#define SECOND_PHASE_STACK_SIZE 1024
/* Occlum keeps the bottom of each thread's stack free for this. */
#define LOADED_CODE_STACK_SIZE (4 * NSGX_PAGE_SIZE)
#define STACK_GUARD_SIZE 0x10000
#define PLAIN_FLAGS 0x202UL
#define SYSCALL_SIZE 2
#define ARCH_PRCTL 158
#define ARCH_SET_FS 0x1002
#define ARCH_GET_FS 0x1003

_Static_assert(sizeof(sgx_cpu_context_t) == sizeof(nsgx_registers) && sizeof(sgx_exception_info_t) % 64 == 0,
               "");

typedef struct handler_node {
    struct handler_node *next;
    sgx_exception_handler_t handler;
} handler_node;

static uint32_t handlers_lock;
static handler_node *handlers;
static size_t handler_count;

bool (*trts_page_fault_hook)(const sgx_misc_exinfo_t *fault);
void (*nsgx_interrupt_hook)(sgx_cpu_context_t *context);

static bool is_in_image(uint64_t address) {
    return address - trts_base() < trts_global_data.heap_offset;
}

/* Where the second phase's stack begins. Until enclave_entry has switched stacks, RSP is the app's to choose:
 * so code of the image must be on the thread's stack, and that of other code is never written to. */
static uint64_t choose_stack(const nsgx_thread_data *thread, const nsgx_ssa_gpr *ssa) {
    const bool is_own = ssa->rsp >= thread->stack_limit - STACK_GUARD_SIZE && ssa->rsp <= thread->stack_base;
    return is_own || is_in_image(ssa->rip) ? ssa->rsp : thread->stack_limit + LOADED_CODE_STACK_SIZE;
}

bool nsgx_allow_interrupts(void) {
    /* Not entry.S, where RSP may be the app's choice or the registers half restored. */
    extern const char __start_nsgx_entry_text[] __attribute__((visibility("hidden")));
    return trts_leaf(NSGX_LEAF_INTERRUPTIBLE, trts_base(), (uint64_t)__start_nsgx_entry_text - trts_base(),
                     0) == NSGX_LEAF_OK;
}

TRTS_NORETURN static void resume_from(const trts_thread *self, nsgx_ssa_gpr *ssa) {
    ssa->exit_info = 0;
    const uint64_t frame_size = (uint64_t)(ssa + 1) - self->data.first_ssa_xsave;
    const nsgx_ssa_gpr *own_frame = (const nsgx_ssa_gpr *)((uint64_t)ssa + frame_size);
    trts_leaf(NSGX_LEAF_EEXIT, NSGX_EXIT_RETURN, SGX_SUCCESS, own_frame->ursp);
    __builtin_trap();
}

void trts_first_phase(void) {
    trts_thread *self = trts_self();
    nsgx_ssa_gpr *ssa = trts_ssa(self);
    const uint32_t exit_info = ssa->exit_info;
    const bool is_fault = (exit_info & NSGX_EXITINFO_VALID) != 0,
               is_notice = trts_has_aex_notify && (ssa->aex_notify & 1);
    if ((!is_fault && !is_notice && exit_info != NSGX_EXITINFO_INTERRUPT) ||
        __atomic_load_n(&trts_state, __ATOMIC_ACQUIRE) != TRTS_READY)
        trts_crash("", ssa);

    const uint64_t stack = choose_stack(&self->data, ssa);
    const uint64_t frame_room = (uint64_t)nsgx_offer_in(ssa) - self->data.first_ssa_xsave;
    const uint64_t xsave_size = self->data.xsave_size < frame_room ? self->data.xsave_size : frame_room;
    const uint64_t needed = RED_ZONE_SIZE + sizeof(sgx_exception_info_t) + xsave_size + 64;
    const bool has_room =
        stack <= self->data.stack_base && stack >= self->data.stack_limit + needed + SECOND_PHASE_STACK_SIZE;
    /* An interrupt can be dropped: on a coroutine's stack, or where a handler's OCALL would disturb another.
     */
    if (exit_info == NSGX_EXITINFO_INTERRUPT && is_in_image(ssa->rip) && (!has_room || self->ocall))
        resume_from(self, ssa);
    if (!has_room || !sgx_is_outside_enclave((const void *)ssa->ursp, 1))
        trts_crash("", ssa);

    sgx_exception_info_t *info = (sgx_exception_info_t *)((stack - needed + 63) & ~63UL);
    *info = (sgx_exception_info_t){
        .exception_vector = exit_info & NSGX_EXITINFO_VECTOR,
        .exception_type = (exit_info & NSGX_EXITINFO_TYPE) >> NSGX_EXITINFO_TYPE_SHIFT,
        .exception_valid = is_fault,
        .do_aex_mitigation = is_notice,
        .xsave_size = xsave_size,
    };
    memcpy(&info->cpu_context, ssa, sizeof info->cpu_context);
    memcpy(info + 1, (const void *)self->data.first_ssa_xsave, xsave_size);
    if (is_fault && (info->exception_vector == SGX_EXCEPTION_VECTOR_PF ||
                     info->exception_vector == SGX_EXCEPTION_VECTOR_GP))
        memcpy(&info->exinfo, (const nsgx_ssa_exinfo *)ssa - 1, sizeof info->exinfo);

    ssa->aex_notify = 0;
    ssa->rip = (uint64_t)trts_second_phase_entry;
    ssa->rsp = (uint64_t)info;
    ssa->rflags = PLAIN_FLAGS;
    /* The handlers start with an empty x87 stack and no exception pending in it. */
    if (is_in_image(info->cpu_context.rip))
        ((uint64_t *)self->data.first_ssa_xsave)[512 / sizeof(uint64_t)] &= ~1UL;
    resume_from(self, ssa);
}

/* Occlum, when it is built for Intel's simulator, switches FS by a system call. */
static bool serve_fs_switch(sgx_cpu_context_t *context) {
    if (!nsgx_interrupt_hook || context->rax != ARCH_PRCTL)
        return false;
    if (context->rdi == ARCH_SET_FS)
        nsgx_set_fs(context->rsi);
    else if (context->rdi == ARCH_GET_FS)
        __asm__ volatile("rdfsbase %0" : "=r"(*(uint64_t *)context->rsi));
    else
        return false;
    context->rax = 0;
    return true;
}

static bool serve_library_syscall(sgx_cpu_context_t *context) {
    const long arguments[6] = {(long)context->rdi, (long)context->rsi, (long)context->rdx,
                               (long)context->r10, (long)context->r8,  (long)context->r9};
    long result = 0;
    if (!nsgx_libc_syscall((const void *)context->rip, (long)context->rax, arguments, &result))
        return false;
    context->rax = result;
    return true;
}

static bool serve_syscall(sgx_cpu_context_t *context) {
    const uint8_t *code = (const uint8_t *)context->rip;
    if (!is_in_image(context->rip) || code[0] != 0x0f || code[1] != 0x05 ||
        !(serve_fs_switch(context) || serve_library_syscall(context)))
        return false;
    context->rip += SYSCALL_SIZE;
    return true;
}

static bool run_handlers(sgx_exception_info_t *info) {
    /* From a copy, with no lock held: a handler may never return. */
    trts_lock(&handlers_lock);
    sgx_exception_handler_t copies[handler_count + 1];
    size_t count = 0;
    for (const handler_node *node = handlers; node; node = node->next)
        copies[count++] = node->handler;
    trts_unlock(&handlers_lock);

    for (size_t index = 0; index < count; index++)
        if (copies[index](info) == EXCEPTION_CONTINUE_EXECUTION)
            return true;
    return false;
}

static bool handle_fault(sgx_exception_info_t *info) {
    bool (*page_hook)(const sgx_misc_exinfo_t *) = __atomic_load_n(&trts_page_fault_hook, __ATOMIC_ACQUIRE);
    return (info->exception_vector == SGX_EXCEPTION_VECTOR_UD && serve_syscall(&info->cpu_context)) ||
           (info->exception_vector == SGX_EXCEPTION_VECTOR_PF && page_hook && page_hook(&info->exinfo)) ||
           run_handlers(info);
}

TRTS_NORETURN void trts_second_phase(sgx_exception_info_t *info) {
    const trts_thread *self = trts_self();
    const uint64_t interrupted_rsp = info->cpu_context.rsp;
    if (info->exception_valid && !handle_fault(info))
        trts_crash("", &info->cpu_context);
    if (info->exception_vector == (sgx_exception_vector_t)NSGX_EXITINFO_INTERRUPT)
        __atomic_load_n(&nsgx_interrupt_hook, __ATOMIC_ACQUIRE)(&info->cpu_context);
    if (info->cpu_context.rsp != interrupted_rsp &&
        !sgx_is_within_enclave((const void *)info->cpu_context.rsp, 0))
        trts_crash("an exception handler set a stack pointer outside the enclave", &info->cpu_context);

    if (info->do_aex_mitigation) {
        for (const sgx_aex_mitigation_node_t *node = self->aex_handlers; node; node = node->next)
            node->handler(info, node->args);
        trts_ssa(self)->aex_notify = 1;
    }
    trts_continue(&info->cpu_context, info + 1, trts_xfrm);
}

void *sgx_register_exception_handler(int first, sgx_exception_handler_t handler) {
    handler_node *node = sgx_is_within_enclave((const void *)handler, 0) ? malloc(sizeof *node) : NULL;
    if (!node)
        return NULL;
    trts_lock(&handlers_lock);
    handler_node **link = &handlers;
    while (!first && *link)
        link = &(*link)->next;
    *node = (handler_node){*link, handler};
    *link = node;
    handler_count++;
    trts_unlock(&handlers_lock);
    return node;
}

int sgx_unregister_exception_handler(void *handle) {
    trts_lock(&handlers_lock);
    handler_node **link = &handlers;
    while (*link && *link != handle)
        link = &(*link)->next;
    handler_node *found = *link;
    if (found) {
        *link = found->next;
        handler_count--;
    }
    trts_unlock(&handlers_lock);
    const bool was_registered = found != NULL;
    free(found);
    return was_registered;
}
