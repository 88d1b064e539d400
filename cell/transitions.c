/* EENTER, EEXIT, AEX and ERESUME.
 *
 * For an enclave that speaks the SDK's protocol, the cell also does what Intel's urts does after a fault:
 * it enters the enclave's handler and then resumes. The app never hears of a fault that was handled, and
 * has no say in when either happens. A raw enclave's loader does that itself. */
#include "abi/debugger.h"
#include "abi/entry.h"
#include "abi/interrupts.h"
#include "cell/cell.h"
#include "cell/cloning/cloning.h"

#include <sgx_error.h>

#define PLAIN_FLAGS 0x202UL
/* The status flags, DF, AC and ID. Not TF: nobody may single-step an enclave. */
#define RESUMED_FLAGS 0x240cd5UL
#define XSAVE_HEADER_OFFSET 512
#define XSAVE_HEADER_SIZE 64

static void *ssa_xsave(const cell_thread *thread, uint32_t frame) {
    return (char *)(cell_ssa_gpr(thread, frame) + 1) - cell_plan.ssa_frame_size;
}

static bool load_tcs(cell_thread *thread) {
    if (thread->tcs_address == 0 || cell_read_tcs(thread, thread->tcs_address, &thread->tcs) < 0)
        return false;
    thread->tcs.cssa = 0;
    if (!cell_has(NSGX_PLAN_RAW)) {
        const char *gate = cell_has(NSGX_PLAN_DEVICE) ? cell_driver_gate : cell_gate;
        const nsgx_offer offer = {(uint64_t)gate, (uint64_t)thread, thread->stack.address, cell_plan.xfrm};
        /* A snapshot in progress would lose the write. */
        cell_lock(&thread->process->pages_lock);
        const bool is_made = cell_try_copy(nsgx_offer_in(cell_ssa_gpr(thread, 0)), &offer, sizeof offer);
        cell_unlock(&thread->process->pages_lock);
        return is_made;
    }
    return true;
}

/* What EENTER does besides loading registers. Returns the entry point. */
static inline uint64_t prepare_entry(cell_thread *thread, uint64_t rsp, uint64_t rbp) {
    nsgx_ssa_gpr *frame = cell_ssa_gpr(thread, thread->tcs.cssa);
    frame->ursp = rsp;
    frame->urbp = rbp;
    const uint64_t base = cell_plan.range.address;
    if (!thread->sets_own_fs)
        nsgx_set_fs(base + thread->tcs.ofs_base);
    cell_set_gs(base + thread->tcs.ogs_base);
    return base + thread->tcs.oentry;
}

CELL_NORETURN static inline void enter(cell_thread *thread, uint64_t rdi, uint64_t rsi) {
    const uint64_t rsp = thread->untrusted_rsp;
    cell_jump_to_entry(rdi, rsi, rsp, thread->tcs.cssa, thread->tcs_address, prepare_entry(thread, rsp, rsp));
}

CELL_NORETURN static void enter_raw(cell_thread *thread, nsgx_registers *registers) {
    registers->rax = thread->tcs.cssa;
    registers->rbx = thread->tcs_address;
    registers->rcx = thread->return_address = registers->rip;
    registers->rflags = PLAIN_FLAGS;
    registers->rip = prepare_entry(thread, registers->rsp, registers->rbp);
    cell_jump(registers, NULL, 0);
}

static bool notice_requested(const cell_thread *thread, uint32_t frame) {
    return cell_has(NSGX_PLAN_AEX_NOTIFY) && (thread->tcs.flags & NSGX_TCS_AEXNOTIFY) &&
           thread->tcs.nssa > frame + 1 && (cell_ssa_gpr(thread, frame)->aex_notify & 1);
}

bool cell_wants_notice(const cell_thread *thread) {
    return notice_requested(thread, thread->tcs.cssa);
}

CELL_NORETURN static void resume(cell_thread *thread) {
    const uint32_t index = --thread->tcs.cssa;
    const nsgx_ssa_gpr *frame = cell_ssa_gpr(thread, index);
    nsgx_registers registers;
    memcpy(&registers, frame, sizeof registers);
    registers.rflags = (registers.rflags & RESUMED_FLAGS) | PLAIN_FLAGS;
    nsgx_set_fs(frame->fs_base);
    cell_set_gs(frame->gs_base);
    cell_jump(&registers, ssa_xsave(thread, index), cell_plan.xfrm);
}

/* Returns if the request is refused. */
static void serve_raw(cell_thread *thread, uint32_t kind) {
    nsgx_registers registers;
    memcpy(&registers, &thread->mailbox->registers, sizeof registers);
    const uint32_t cssa = thread->tcs.cssa;
    if (kind == NSGX_REQUEST_RESUME_RAW && cssa > 0) {
        if (notice_requested(thread, cssa - 1))
            enter_raw(thread, &registers);
        nsgx_ssa_gpr *frame = cell_ssa_gpr(thread, cssa - 1);
        frame->ursp = registers.rsp;
        frame->urbp = registers.rbp;
        resume(thread);
    }
    if (kind == NSGX_REQUEST_ENTER_RAW && cssa < thread->tcs.nssa)
        enter_raw(thread, &registers);
}

static inline bool takes_entry(cell_thread *thread, const cell_message *request) {
    if (request->kind != NSGX_REQUEST_ENTER || !cell_within(thread->stack, request->values[2], 0))
        return false;
    thread->untrusted_rsp = request->values[2];
    return true;
}

void cell_serve(cell_thread *thread, cell_message request) {
    for (;;) {
        if (NSGX_READ_ONCE(thread->process->crashed)) {
            request = cell_reply(thread, NSGX_REPLY_CRASH, SGX_ERROR_ENCLAVE_CRASHED, false, 0);
            continue;
        }
        if (NSGX_READ_ONCE(thread->tcs_is_current) || load_tcs(thread)) {
            if (__builtin_expect(!cell_has(NSGX_PLAN_RAW | NSGX_PLAN_DEVICE | NSGX_PLAN_CLONEABLE), 1)) {
                if (takes_entry(thread, &request))
                    enter(thread, request.values[0], request.values[1]);
            } else if (cell_has(NSGX_PLAN_RAW)) {
                serve_raw(thread, request.kind);
            } else if (takes_entry(thread, &request)) {
                if (cell_has(NSGX_PLAN_CLONEABLE)) {
                    cell_admit(thread);
                    enter(thread, request.values[0], request.values[1]);
                }
                const uint64_t entry = prepare_entry(thread, thread->untrusted_rsp, thread->untrusted_rsp);
                cell_driver_enter(thread, entry, request.values[0], request.values[1]);
            }
        }
        request = cell_reply(thread, NSGX_REPLY_REFUSED, 0, 0, 0);
    }
}

void cell_crash(cell_thread *thread, uint32_t status, const nsgx_registers *registers,
                const nsgx_abort_cause *cause) {
    NSGX_WRITE_ONCE(thread->process->crashed, true);
    if (cell_has(NSGX_PLAN_DEBUG)) {
        nsgx_crash *crash = &thread->mailbox->crash;
        *crash = (nsgx_crash){.registers = *registers, .fault = thread->fault};
        if (cause)
            crash->cause = *cause;
        NSGX_SYSTEM(__NR_tgkill, cell_thread_of_home(cell_plan.control_home)->id, thread->id,
                    CELL_INTERRUPT_SIGNAL, NSGX_DEBUGGER_CRASH, crash);
    }
    cell_serve(thread, cell_reply(thread, NSGX_REPLY_CRASH, status, true, 0));
}

void cell_eexit(cell_thread *thread, const nsgx_registers *registers) {
    if (__builtin_expect(cell_has(NSGX_PLAN_RAW | NSGX_PLAN_CLONEABLE), 0)) {
        if (cell_has(NSGX_PLAN_RAW)) {
            thread->mailbox->registers = *registers;
            cell_serve(thread, cell_reply(thread, NSGX_REPLY_EXIT, 0, 0, 0));
        }
        if (thread->tcs.cssa == 0 && !cell_note_exit(thread))
            cell_serve(thread, cell_await_request(thread));
    }
    if (thread->tcs.cssa == 0)
        cell_serve(thread,
                   cell_reply(thread, NSGX_REPLY_EXIT, registers->rdi, registers->rsi, registers->rsp));

    /* The first phase of an exception handler has ended. */
    const uint32_t status = (uint32_t)registers->rsi, interrupted = thread->tcs.cssa - 1;
    if ((int32_t)registers->rdi != NSGX_EXIT_RETURN || status != SGX_SUCCESS)
        cell_crash(thread, status == SGX_ERROR_STACK_OVERRUN ? status : SGX_ERROR_ENCLAVE_CRASHED,
                   (const nsgx_registers *)cell_ssa_gpr(thread, interrupted), NULL);
    if (notice_requested(thread, interrupted))
        enter(thread, NSGX_ENTRY_EXCEPTION, 0);
    resume(thread);
}

static uint32_t exit_info(const nsgx_fault *fault) {
    if (!fault)
        return 0;
    switch (fault->vector) {
    case NSGX_VECTOR_GP:
    case NSGX_VECTOR_PF:
        return cell_has(NSGX_PLAN_EXINFO) ? NSGX_EXITINFO_VALID | NSGX_EXITINFO_HARDWARE | fault->vector : 0;
    case NSGX_VECTOR_BP:
        return NSGX_EXITINFO_VALID | NSGX_EXITINFO_SOFTWARE | fault->vector;
    case NSGX_VECTOR_DE:
    case NSGX_VECTOR_DB:
    case NSGX_VECTOR_BR:
    case NSGX_VECTOR_UD:
    case NSGX_VECTOR_MF:
    case NSGX_VECTOR_AC:
    case NSGX_VECTOR_XM:
        return NSGX_EXITINFO_VALID | NSGX_EXITINFO_HARDWARE | fault->vector;
    default:
        return 0;
    }
}

static void save_state(cell_thread *thread, const nsgx_registers *registers, cell_vectors vectors,
                       const nsgx_fault *fault) {
    const uint32_t index = thread->tcs.cssa++;
    uint64_t *xsave = ssa_xsave(thread, index);
    memcpy(xsave, vectors.area, cell_plan.xsave_size);
    uint64_t *header = xsave + XSAVE_HEADER_OFFSET / sizeof *xsave;
    header[0] &= cell_plan.xfrm;
    memset(header + 1, 0, XSAVE_HEADER_SIZE - sizeof *header);

    nsgx_ssa_gpr *frame = cell_ssa_gpr(thread, index);
    memcpy(frame, registers, sizeof *registers);
    __asm__ volatile("rdfsbase %0; rdgsbase %1" : "=r"(frame->fs_base), "=r"(frame->gs_base));
    frame->exit_info = exit_info(fault);
    if (fault && cell_has(NSGX_PLAN_EXINFO) &&
        (fault->vector == NSGX_VECTOR_PF || fault->vector == NSGX_VECTOR_GP))
        ((nsgx_ssa_exinfo *)frame)[-1] = (nsgx_ssa_exinfo){fault->address, fault->error_code, 0};
}

/* Without a fault it is an interrupt, which the caller passes on only if cell_wants_notice. */
void cell_aex(cell_thread *thread, const nsgx_registers *registers, cell_vectors vectors,
              const nsgx_fault *fault) {
    if (fault)
        thread->fault = *fault;
    save_state(thread, registers, vectors, fault);

    /* As on SGX, the loader learns the page of a fault but not the offset. */
    if (cell_has(NSGX_PLAN_RAW))
        cell_serve(thread, cell_reply(thread, NSGX_REPLY_FAULT, fault->vector, fault->error_code,
                                      fault->address & ~(NSGX_PAGE_SIZE - 1)));
    /* Under AEX-Notify, a fault without EXITINFO would pass for an interrupt and repeat for ever. */
    if (thread->tcs.cssa == thread->tcs.nssa ||
        (fault && cell_has(NSGX_PLAN_AEX_NOTIFY) && !exit_info(fault)))
        cell_crash(thread, SGX_ERROR_ENCLAVE_CRASHED, registers, NULL);
    enter(thread, NSGX_ENTRY_EXCEPTION, 0);
}

void cell_interrupt(cell_thread *thread, const nsgx_registers *registers, cell_vectors vectors) {
    save_state(thread, registers, vectors, NULL);
    cell_ssa_gpr(thread, 0)->exit_info = NSGX_EXITINFO_INTERRUPT;
    enter(thread, NSGX_ENTRY_EXCEPTION, 0);
}
