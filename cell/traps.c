/* Sorts signals into leaves, requests for app memory, and the enclave's own faults. */
#include "cell/cell.h"

#include <linux/audit.h>
#include <ucontext.h>

#define ENCLU_SIZE 3
#define SYSCALL_SIZE 2
#define STATUS_FLAGS 0x8d5UL
#define ZERO_FLAG 0x40UL
#define NESTED_TASK_FLAG 0x4000UL

static nsgx_registers registers_of(const greg_t *saved) {
    return (nsgx_registers){
        saved[REG_RAX],
        saved[REG_RCX],
        saved[REG_RDX],
        saved[REG_RBX],
        saved[REG_RSP],
        saved[REG_RBP],
        saved[REG_RSI],
        saved[REG_RDI],
        saved[REG_R8],
        saved[REG_R9],
        saved[REG_R10],
        saved[REG_R11],
        saved[REG_R12],
        saved[REG_R13],
        saved[REG_R14],
        saved[REG_R15],
        saved[REG_EFL] & ~NESTED_TASK_FLAG,
        saved[REG_RIP],
    };
}

static cell_vectors vectors_of(const ucontext_t *context) {
    /* The kernel notes what it saved in bytes that FXSAVE leaves to software. */
    const char *area = (const char *)context->uc_mcontext.fpregs;
    const struct _fpx_sw_bytes *notes = (const struct _fpx_sw_bytes *)(area + 464);
    return (cell_vectors){area, notes->xstate_bv};
}

CELL_NORETURN static void carry_on(const nsgx_registers *registers, cell_vectors vectors) {
    cell_jump(registers, vectors.area, vectors.features);
}

/* Something stopped the enclave that it need not handle. It hears of it only under AEX-Notify. */
CELL_NORETURN static void interrupt(cell_thread *thread, const nsgx_registers *registers,
                                    cell_vectors vectors) {
    if (!cell_has(NSGX_PLAN_RAW) && cell_wants_notice(thread))
        cell_aex(thread, registers, vectors, NULL);
    carry_on(registers, vectors);
}

static bool at_enclu(uint64_t rip) {
    uint8_t code[ENCLU_SIZE];
    return cell_within(cell_plan.range, rip, sizeof code) && cell_try_copy(code, (void *)rip, sizeof code) &&
           code[0] == 0x0f && code[1] == 0x01 && code[2] == 0xd7;
}

static bool enclu_is_well_formed(uint32_t leaf, const uint64_t operands[3]) {
    static const uint16_t alignments[][3] = {
        [NSGX_LEAF_EREPORT] = {512, 128, 512},      [NSGX_LEAF_EGETKEY] = {512, 16, 1},
        [NSGX_LEAF_EACCEPT] = {64, 4096, 1},        [NSGX_LEAF_EMODPE] = {64, 4096, 1},
        [NSGX_LEAF_EACCEPTCOPY] = {64, 4096, 4096}, [NSGX_LEAF_EDECCSSA] = {1, 1, 1},
    };
    if (leaf >= sizeof alignments / sizeof *alignments)
        return false;
    for (int index = 0; index < 3; index++)
        if (alignments[leaf][index] == 0 || operands[index] % alignments[leaf][index] != 0)
            return false;
    return true;
}

CELL_NORETURN static void enclu(cell_thread *thread, nsgx_registers *registers, cell_vectors vectors) {
    const uint32_t leaf = (uint32_t)registers->rax;
    if (leaf == NSGX_LEAF_EEXIT) {
        registers->rip = registers->rbx;
        cell_eexit(thread, registers);
    }

    const uint64_t operands[3] = {registers->rbx, registers->rcx, registers->rdx};
    const uint64_t status = enclu_is_well_formed(leaf, operands)
                                ? cell_run_leaf(thread, leaf, operands, registers)
                                : NSGX_LEAF_BAD_OPERAND;
    if (status == NSGX_LEAF_INACCESSIBLE) {
        const nsgx_fault fault = thread->fault;
        cell_aex(thread, registers, vectors, &fault);
    }
    const bool has_status =
        leaf == NSGX_LEAF_EGETKEY || leaf == NSGX_LEAF_EACCEPT || leaf == NSGX_LEAF_EACCEPTCOPY;
    if (status == NSGX_LEAF_BAD_OPERAND || (status != NSGX_LEAF_OK && !has_status))
        cell_aex(thread, registers, vectors, &(nsgx_fault){.vector = NSGX_VECTOR_GP});

    if (has_status) {
        registers->rax = status;
        registers->rflags = (registers->rflags & ~STATUS_FLAGS) | (status != NSGX_LEAF_OK ? ZERO_FLAG : 0);
    }
    registers->rip += ENCLU_SIZE;
    carry_on(registers, vectors);
}

/* Asks the waiting app thread for the page. Returns whether to try the access again. */
static bool borrow(cell_thread *thread, const nsgx_fault *fault) {
    const nsgx_range area = {cell_plan.area.base, nsgx_area_end(&cell_plan.area) - cell_plan.area.base};
    if (!cell_has(NSGX_PLAN_LENDING) || (fault->error_code & NSGX_FAULT_FETCH) ||
        cell_within(cell_plan.range, fault->address, 1) || cell_within(area, fault->address, 1))
        return false;
    const uint64_t page = fault->address & ~(NSGX_PAGE_SIZE - 1);
    const bool write = (fault->error_code & NSGX_FAULT_WRITE) != 0;
    return cell_reply(thread, NSGX_REPLY_BORROW, page, write, 0).kind == NSGX_REQUEST_RETRY;
}

static nsgx_fault cause_of(int number, const siginfo_t *info, const greg_t *saved) {
    if (info->si_code <= 0 || number == CELL_INTERRUPT_SIGNAL)
        return (nsgx_fault){.vector = NSGX_VECTOR_SIGNAL};
    if (number == SIGSYS)
        return (nsgx_fault){.vector = NSGX_VECTOR_UD};
    const uint32_t vector = (uint32_t)saved[REG_TRAPNO];
    return (nsgx_fault){vector, (uint32_t)saved[REG_ERR],
                        vector == NSGX_VECTOR_PF ? (uint64_t)info->si_addr : 0};
}

CELL_NORETURN void cell_on_signal(int number, const siginfo_t *info, const ucontext_t *context) {
    cell_thread *thread = (cell_thread *)((char *)context->uc_stack.ss_sp + context->uc_stack.ss_size);
    const greg_t *saved = context->uc_mcontext.gregs;
    nsgx_registers registers = registers_of(saved);
    const cell_vectors vectors = vectors_of(context);
    const bool in_cell = registers.rip - (uint64_t)cell_code < NSGX_CELL_CODE_SIZE;
    nsgx_fault fault = cause_of(number, info, saved);

    if (cell_has(NSGX_PLAN_COMPARTMENTS))
        cell_leave_any_compartment(thread, registers.rip, fault);

    if (number == CELL_INTERRUPT_SIGNAL) {
        if (cell_takes_interrupt(thread, registers.rip))
            cell_interrupt(thread, &registers, vectors);
        carry_on(&registers, vectors);
    }

    /* Only the kernel can send a positive code. Another process's signal must not pass for a fault. */
    if (info->si_code <= 0) {
        if (in_cell)
            carry_on(&registers, vectors);
        interrupt(thread, &registers, vectors);
    }

    if (number == SIGSYS) {
        if (info->si_arch == AUDIT_ARCH_X86_64 &&
            registers.rax - NSGX_LEAF_SYSCALL_BASE < NSGX_LEAF_SYSCALL_COUNT) {
            registers.rax -= NSGX_LEAF_SYSCALL_BASE;
            cell_own_leaf(thread, &registers, vectors);
        }
        registers.rip -= SYSCALL_SIZE;
        cell_aex(thread, &registers, vectors, &fault);
    }

    /* On SGX, Linux would have added the page by now, and the fault would be that it is not yet accepted. */
    if (fault.vector == NSGX_VECTOR_PF && cell_page_is_missing(fault.address))
        fault.error_code |= NSGX_FAULT_PRESENT | NSGX_FAULT_SGX;

    if (in_cell) {
        if (registers.rip != (uint64_t)cell_copy_instruction)
            for (;;)
                NSGX_SYSTEM(__NR_exit_group, 128 + number);
        thread->fault = fault;
        registers.rip = (uint64_t)cell_copy_failed;
        carry_on(&registers, vectors);
    }

    /* ENCLU is #UD where there is no SGX, and #GP outside an enclave where there is. */
    if ((fault.vector == NSGX_VECTOR_UD || fault.vector == NSGX_VECTOR_GP) && at_enclu(registers.rip))
        enclu(thread, &registers, vectors);
    if (fault.vector == NSGX_VECTOR_PF && borrow(thread, &fault))
        interrupt(thread, &registers, vectors);

    cell_aex(thread, &registers, vectors, &fault);
}
