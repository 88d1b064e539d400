#include "bare.h"

#include "abi/entry.h"
#include "abi/leaves.h"

#include <stdbool.h>

typedef struct exit_words {
    int64_t rdi;
    uint64_t rsi;
} exit_words;

static _Alignas(4096) char scratch[2 * 4096];
static bare_command command;
static void *recovery[5];
static nsgx_ssa_gpr *first_frame;

static uint64_t enclu(uint64_t leaf, uint64_t rbx, uint64_t rcx, uint64_t rdx, uint64_t *zero_flag) {
    bool is_zero;
    __asm__ volatile("enclu" : "+a"(leaf), "=@ccz"(is_zero) : "b"(rbx), "c"(rcx), "d"(rdx) : "memory");
    *zero_flag = is_zero;
    return leaf;
}

static void copy(void *destination, const void *source, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(destination), "+S"(source), "+c"(size) : : "memory");
}

__attribute__((noreturn, noinline)) static void recover(void) {
    __builtin_longjmp(recovery, 1);
}

static exit_words handle_exception(void) {
    const nsgx_ssa_exinfo *details = (const nsgx_ssa_exinfo *)first_frame - 1;
    const bool is_notice = first_frame->aex_notify;
    first_frame->aex_notify = 0;
    command.notices += is_notice;
    command.exit_info = first_frame->exit_info;
    if (!(command.exit_info & NSGX_EXITINFO_VALID))
        return (exit_words){NSGX_EXIT_RETURN, !is_notice};

    command.error_code = details->error_code;
    command.fault_address = details->address;
    if (is_notice) {
        enclu(NSGX_LEAF_EDECCSSA, 0, 0, 0, &command.zero_flag);
        recover();
    }
    first_frame->rip = (uint64_t)recover;
    return (exit_words){NSGX_EXIT_RETURN, 0};
}

__attribute__((noinline)) static void act(void) {
    const uint64_t *arguments = command.arguments;
    if (__builtin_setjmp(recovery))
        return;
    __atomic_store_n(&first_frame->aex_notify, command.notify, __ATOMIC_SEQ_CST);
    if (command.action == BARE_SCRATCH)
        command.result = (uint64_t)scratch;
    if (command.action == BARE_ENCLU)
        command.result = enclu(arguments[0], arguments[1], arguments[2], arguments[3], &command.zero_flag);
    if (command.action == BARE_COPY)
        copy((void *)arguments[0], (const void *)arguments[1], arguments[2]);
    if (command.action == BARE_CALL)
        command.result = ((uint64_t(*)(void))arguments[0])();
    __atomic_store_n(&first_frame->aex_notify, 0, __ATOMIC_SEQ_CST);
}

extern const uint64_t g_global_data[] __attribute__((visibility("protected")));

exit_words bare_enter(int32_t entry, void *ms, uint64_t tcs, uint32_t cssa) {
    enum {
        template_first_ssa_gpr = 14
    };
    if (cssa != 0)
        return handle_exception();
    if (entry != BARE_COMMAND)
        return (exit_words){NSGX_EXIT_RETURN, entry == NSGX_ENTRY_OCALL_RETURN ? (uint64_t)ms : 0};

    first_frame = (nsgx_ssa_gpr *)(tcs + g_global_data[template_first_ssa_gpr]);
    copy(&command, ms, sizeof command);
    if (command.action == BARE_OCALL)
        return (exit_words){(int64_t)command.arguments[0], command.arguments[1]};
    act();
    copy(ms, &command, sizeof command);
    return (exit_words){NSGX_EXIT_RETURN, 0};
}
