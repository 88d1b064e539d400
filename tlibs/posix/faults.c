/* What the processor raises: `syscall` instructions outside the C library, and faults, which become signals.
 */
#include "tlibs/libc/system_calls.h"
#include "tlibs/posix/host.h"
#include "tlibs/posix/signals.h"
#include "trts/runtime.h"

#include <sgx_trts.h>
#include <ucontext.h>

#define SYSCALL_SIZE 2

static bool serve_instruction(sgx_cpu_context_t *registers) {
    const uint8_t *code = (const uint8_t *)registers->rip;
    if (!sgx_is_within_enclave(code, SYSCALL_SIZE) || code[0] != 0x0f || code[1] != 0x05)
        return false;
    registers->rax = nsgx_inline_system_call((long)registers->rax,
                                             SIX_LONGS(registers->rdi, registers->rsi, registers->rdx,
                                                       registers->r10, registers->r8, registers->r9, 0));
    registers->rip += SYSCALL_SIZE;
    return true;
}

static siginfo_t signal_for(const sgx_exception_info_t *fault) {
    siginfo_t info = {.si_signo = SIGSEGV, .si_code = SI_KERNEL, .si_addr = (void *)fault->cpu_context.rip};
    switch (fault->exception_vector) {
    case SGX_EXCEPTION_VECTOR_PF:
        info.si_addr = (void *)fault->exinfo.faulting_address;
        info.si_code = sgx_is_within_enclave(info.si_addr, 1) ? SEGV_ACCERR : SEGV_MAPERR;
        break;
    case SGX_EXCEPTION_VECTOR_DE:
        info.si_code = FPE_INTDIV;
        __attribute__((fallthrough));
    case SGX_EXCEPTION_VECTOR_MF:
    case SGX_EXCEPTION_VECTOR_XM:
        info.si_signo = SIGFPE;
        break;
    case SGX_EXCEPTION_VECTOR_UD:
        info.si_signo = SIGILL;
        info.si_code = ILL_ILLOPN;
        break;
    case SGX_EXCEPTION_VECTOR_DB:
    case SGX_EXCEPTION_VECTOR_BP:
        info.si_signo = SIGTRAP;
        break;
    case SGX_EXCEPTION_VECTOR_AC:
        info.si_signo = SIGBUS;
        info.si_code = BUS_ADRALN;
        break;
    default:
        break;
    }
    return info;
}

static bool run_handler(struct posix_thread *self, siginfo_t *info, sgx_cpu_context_t *registers) {
    static const uint8_t places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                     REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15, REG_EFL, REG_RIP};
    _Static_assert(sizeof places == sizeof *registers / sizeof(uint64_t), "one for each register");
    uint64_t values[sizeof places];
    ucontext_t context = {0};
    __builtin_memcpy(values, registers, sizeof values);
    for (size_t index = 0; index < sizeof places; index++)
        context.uc_mcontext.gregs[places[index]] = (greg_t)values[index];
    if (!nsgx_run_handler(self, info, &context))
        return false;
    for (size_t index = 0; index < sizeof places; index++)
        values[index] = context.uc_mcontext.gregs[places[index]];
    __builtin_memcpy(registers, values, sizeof values);
    return true;
}

static int on_exception(sgx_exception_info_t *fault) {
    if (fault->exception_vector == SGX_EXCEPTION_VECTOR_UD && serve_instruction(&fault->cpu_context))
        return EXCEPTION_CONTINUE_EXECUTION;
    struct posix_thread *self = nsgx_posix_thread();
    siginfo_t info = signal_for(fault);
    /* Inside the layer, a bad pointer of the program's has left locks held and a call half made. */
    if (self->depth != 0)
        return EXCEPTION_CONTINUE_SEARCH;
    if (!(self->blocked & SIGNAL_BIT(info.si_signo)) && run_handler(self, &info, &fault->cpu_context))
        return EXCEPTION_CONTINUE_EXECUTION;
    enter_layer(self);
    if (nsgx_is_program())
        HOST(CRASHING, info.si_signo);
    leave_layer(self);
    return EXCEPTION_CONTINUE_SEARCH;
}

__attribute__((constructor(101))) static void catch_exceptions(void) {
    if (!sgx_register_exception_handler(0, on_exception))
        nsgx_abort("the heap is too small for the POSIX layer");
}
