// Serves the app's own EENTER and ERESUME, which are #UD here.
//
// An enclave may write below the app's RSP, which is just where the kernel puts a signal's frame. So the
// handler moves the frame to a stack of its own, runs the enclave from there, and returns from the copy.
#include "urts/enclave-common/raw_enclave.hpp"
#include "urts/log.hpp"

#include <sys/syscall.h>
#include <ucontext.h>

#include <bit>
#include <csignal>
#include <cstring>

namespace nsgx {
namespace {

constexpr uint8_t enclu[] = {0x0f, 0x01, 0xd7};
constexpr size_t stack_size = 256 << 10, max_depth = 8;
constexpr size_t max_xsave_size = 16 << 10;

/// In the order of nsgx_registers, without RFLAGS and RIP.
constexpr int general_registers[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                     REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

struct Frame {
    uint64_t return_address; ///< rt_sigreturn expects to have been returned to
    ucontext_t context;
    alignas(64) uint8_t xsave_area[max_xsave_size];
};

struct sigaction previous_action;
thread_local Mapping own_stack;
thread_local size_t depth = 0;
/// An enclave's #UD reaches the app as SIGILL at the exit point, which usually is an ENCLU itself.
thread_local bool is_reporting_illegal_instruction = false;

nsgx_registers load(const greg_t *saved) {
    std::array<uint64_t, sizeof(nsgx_registers) / sizeof(uint64_t)> words{};
    for (size_t index = 0; index < std::size(general_registers); index++)
        words[index] = saved[general_registers[index]];
    auto registers = std::bit_cast<nsgx_registers>(words);
    registers.rip = saved[REG_RIP];
    return registers;
}

void store(const nsgx_registers &registers, greg_t *saved) {
    const auto words = std::bit_cast<std::array<greg_t, sizeof registers / sizeof(greg_t)>>(registers);
    for (size_t index = 0; index < std::size(general_registers); index++)
        saved[general_registers[index]] = words[index];
    saved[REG_RIP] = static_cast<greg_t>(registers.rip);
}

void block_signals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
}

/// Makes pending the signal that Linux sends for that exception. It arrives once the frame is restored.
void raise_on_return(uint64_t vector, uint64_t error_code, uint64_t address) {
    siginfo_t info{};
    std::tie(info.si_signo, info.si_code) = [&]() -> std::pair<int, int> {
        switch (vector) {
        case NSGX_VECTOR_DE:
            return {SIGFPE, FPE_INTDIV};
        case NSGX_VECTOR_MF:
        case NSGX_VECTOR_XM:
            return {SIGFPE, FPE_FLTINV};
        case NSGX_VECTOR_DB:
        case NSGX_VECTOR_BP:
            return {SIGTRAP, SI_KERNEL};
        case NSGX_VECTOR_UD:
            return {SIGILL, ILL_ILLOPN};
        case NSGX_VECTOR_AC:
            return {SIGBUS, BUS_ADRALN};
        case NSGX_VECTOR_PF:
            return {SIGSEGV, error_code & NSGX_FAULT_PRESENT ? SEGV_ACCERR : SEGV_MAPERR};
        default:
            return {SIGSEGV, SI_KERNEL};
        }
    }();
    info.si_addr = reinterpret_cast<void *>(address);
    is_reporting_illegal_instruction = info.si_signo == SIGILL;

    block_signals();
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), info.si_signo, &info);
}

void run_enclave(greg_t *saved) {
    const nsgx_registers before = load(saved);
    nsgx_registers registers = before;
    registers.rip += sizeof enclu;
    Message reply;
    const sgx_status_t status = answer(Audience::everyone, "ENCLU", [&] {
        const std::shared_ptr<RawEnclave> enclave = RawEnclave::containing(before.rbx);
        if (!enclave)
            fail(SGX_ERROR_INVALID_ENCLAVE_ID, "{:#x} lies in no enclave", before.rbx);
        const bool resumes = static_cast<uint32_t>(before.rax) == NSGX_LEAF_ERESUME;
        reply = enclave->enter(resumes ? NSGX_REQUEST_RESUME_RAW : NSGX_REQUEST_ENTER_RAW, registers);
        return SGX_SUCCESS;
    });

    const uint64_t exit_point = before.rcx;
    if (status != SGX_SUCCESS) {
        raise_on_return(NSGX_VECTOR_GP, 0, 0);
    } else if (reply.kind == NSGX_REPLY_EXIT) {
        registers.rcx = exit_point;
        store(registers, saved);
    } else {
        // An asynchronous exit shows the app nothing of the enclave's registers.
        nsgx_registers synthetic{};
        synthetic.rax = NSGX_LEAF_ERESUME;
        synthetic.rbx = before.rbx;
        synthetic.rcx = synthetic.rip = exit_point;
        synthetic.rsp = before.rsp;
        synthetic.rbp = before.rbp;
        store(synthetic, saved);
        if (reply.kind == NSGX_REPLY_FAULT)
            raise_on_return(reply.values[0], reply.values[1], reply.values[2]);
        else
            raise_on_return(NSGX_VECTOR_UD, 0, 0);
    }
}

[[noreturn]] void serve_on_own_stack(Frame *frame) {
    const int saved_errno = errno;
    run_enclave(frame->context.uc_mcontext.gregs);
    errno = saved_errno;
    // rt_sigreturn opens the mask again, once it no longer needs this frame.
    block_signals();
    depth--;
    __asm__ volatile("mov %0, %%rsp; syscall" : : "r"(&frame->context), "a"(SYS_rt_sigreturn) : "memory");
    __builtin_unreachable();
}

void pass_on(int number, siginfo_t *info, void *context) {
    if (previous_action.sa_handler == SIG_DFL || previous_action.sa_handler == SIG_IGN) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (previous_action.sa_flags & SA_SIGINFO) {
        previous_action.sa_sigaction(number, info, context);
    } else {
        previous_action.sa_handler(number);
    }
}

void on_illegal_instruction(int number, siginfo_t *info, void *opaque) {
    const auto *context = static_cast<const ucontext_t *>(opaque);
    const greg_t *saved = context->uc_mcontext.gregs;
    const auto leaf = static_cast<uint32_t>(saved[REG_RAX]);
    if (std::exchange(is_reporting_illegal_instruction, false) || info->si_code <= 0 ||
        (leaf != NSGX_LEAF_EENTER && leaf != NSGX_LEAF_ERESUME) ||
        !std::equal(std::begin(enclu), std::end(enclu), reinterpret_cast<const uint8_t *>(saved[REG_RIP]),
                    std::equal_to{}))
        return pass_on(number, info, opaque);

    // The trap is synchronous, so this thread holds no lock of the C library's.
    if (own_stack.size() == 0 && answer(Audience::everyone, "ENCLU", [] {
                                     own_stack =
                                         Mapping::anonymous(max_depth * stack_size, "allocate a stack");
                                     return SGX_SUCCESS;
                                 }) != SGX_SUCCESS)
        return pass_on(number, info, opaque);

    // One of the app's signal handlers may be running on that stack, and entering another TCS.
    if (depth == max_depth)
        return pass_on(number, info, opaque);
    const uint64_t top = own_stack.address() + (max_depth - depth++) * stack_size;
    auto *frame = reinterpret_cast<Frame *>(align_down(top - sizeof(Frame), alignof(Frame)));

    const auto *xsave_area = reinterpret_cast<const uint8_t *>(context->uc_mcontext.fpregs);
    const auto *notes = reinterpret_cast<const _fpx_sw_bytes *>(xsave_area + 464);
    std::memcpy(&frame->context, context, offsetof(ucontext_t, uc_sigmask) + sizeof(uint64_t));
    std::memcpy(frame->xsave_area, xsave_area, std::min<size_t>(notes->extended_size, max_xsave_size));
    frame->context.uc_mcontext.fpregs = reinterpret_cast<fpregset_t>(frame->xsave_area);
    __asm__ volatile("mov %0, %%rsp; call *%1" : : "D"(frame), "r"(&serve_on_own_stack) : "memory");
}

} // namespace

void catch_enclu() {
    static std::mutex lock;
    const std::lock_guard held(lock);
    struct sigaction action {
    }, current{};
    action.sa_sigaction = on_illegal_instruction;
    action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | SA_RESTART;
    // Once only, over a handler of the app's: a later one passes ENCLU on to ours, and going back would loop.
    static bool is_installed = false;
    sigaction(SIGILL, nullptr, &current);
    if (std::exchange(is_installed, true) && current.sa_handler != SIG_DFL && current.sa_handler != SIG_IGN)
        return;
    previous_action = current;
    if (sigaction(SIGILL, &action, nullptr) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "install a SIGILL handler");
}

} // namespace nsgx
