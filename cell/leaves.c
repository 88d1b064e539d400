/* The leaf dispatcher. Keys and reports come from the monitor; the rest is served here. */
#include "abi/desk.h"
#include "cell/cell.h"
#include "cell/cloning/cloning.h"
#include "cell/regions/regions.h"

#include <sgx_error.h>

#define MONITOR NSGX_CELL_FD(NSGX_FILE_MONITOR)

static uint64_t read_operand(void *copy, uint64_t address, size_t size) {
    if (!cell_within(cell_plan.range, address, size))
        return NSGX_LEAF_BAD_OPERAND;
    return cell_try_copy(copy, (const void *)address, size) ? NSGX_LEAF_OK : NSGX_LEAF_INACCESSIBLE;
}

static uint64_t write_operand(uint64_t address, const void *value, size_t size) {
    if (!cell_within(cell_plan.range, address, size))
        return NSGX_LEAF_BAD_OPERAND;
    return cell_try_copy((void *)address, value, size) ? NSGX_LEAF_OK : NSGX_LEAF_INACCESSIBLE;
}

void cell_transfer(long call, const void *message, long size) {
    long result;
    do
        result = NSGX_SYSTEM(call, MONITOR, message, size);
    while (result == -EINTR);
    if (result != size)
        NSGX_SYSTEM(__NR_exit_group, 1);
}

void cell_send_notice(cell_thread *thread, const char text[NSGX_NOTICE_SIZE], bool show_unasked) {
    memcpy(thread->mailbox->text, text, NSGX_NOTICE_SIZE);
    cell_reply(thread, NSGX_REPLY_NOTICE, show_unasked, 0, 0);
}

/* False if the desk is not open. */
static bool ask_at_desk(cell_thread *thread, const nsgx_cell_request *request, nsgx_cell_reply *reply) {
    nsgx_desk *desk = nsgx_desk_in_cell(&cell_plan);
    nsgx_waiter_clock(&thread->waiter);
    NSGX_WRITE_ONCE(desk->cell_cpu, thread->waiter.cpu);
    desk->request = *request;
    if (!nsgx_desk_change(desk, NSGX_DESK_OPEN, NSGX_DESK_ASKED))
        return false;

    const nsgx_watch watch = {&desk->state, NSGX_DESK_ASKED};
    if (!nsgx_poll(&watch, 1, &thread->waiter, NSGX_READ_ONCE(desk->monitor_cpu)) &&
        nsgx_desk_change(desk, NSGX_DESK_ASKED, NSGX_DESK_ASKED_ASLEEP))
        while (__atomic_load_n(&desk->state, __ATOMIC_ACQUIRE) == NSGX_DESK_ASKED_ASLEEP)
            NSGX_SYSTEM(__NR_futex, &desk->state, FUTEX_WAIT, NSGX_DESK_ASKED_ASLEEP, NULL);
    *reply = desk->reply;
    return true;
}

static uint64_t ask_monitor(cell_thread *thread, const nsgx_cell_request *request, nsgx_cell_reply *reply) {
    cell_lock(&thread->process->monitor_lock);
    if (!ask_at_desk(thread, request, reply)) {
        cell_transfer(__NR_write, request, sizeof *request);
        cell_transfer(__NR_read, reply, sizeof *reply);
    }
    cell_unlock(&thread->process->monitor_lock);

    if (reply->status != NSGX_LEAF_OK && reply->text[0])
        cell_send_notice(thread, reply->text, reply->status == NSGX_LEAF_NO_ROOT_KEY);
    return reply->status;
}

static uint64_t ereport(cell_thread *thread, const uint64_t operands[3]) {
    nsgx_cell_request request = {.kind = NSGX_CELL_EREPORT};
    nsgx_cell_reply reply = {0};
    uint64_t status = read_operand(&request.report.target, operands[0], sizeof request.report.target);
    if (status == NSGX_LEAF_OK)
        status = read_operand(&request.report.data, operands[1], sizeof request.report.data);
    if (status == NSGX_LEAF_OK)
        status = ask_monitor(thread, &request, &reply);
    return status != NSGX_LEAF_OK ? status : write_operand(operands[2], &reply.report, sizeof reply.report);
}

static uint64_t egetkey(cell_thread *thread, const uint64_t operands[3]) {
    cell_key_cache *cache = &thread->process->keys;
    nsgx_cell_request request = {.kind = NSGX_CELL_EGETKEY};
    nsgx_cell_reply reply = {0};
    nsgx_granted_key *granted = &reply.granted;
    uint64_t status = read_operand(&request.key, operands[0], sizeof request.key);
    if (status == NSGX_LEAF_OK && !cell_derive_key(cache, &request.key, granted->key))
        status = ask_monitor(thread, &request, &reply);
    if (status != NSGX_LEAF_OK)
        return status;
    /* Spare homes lie outside the enclave's range, where an ECALL's argument may point. */
    if (granted->has_schedule && !cell_has(NSGX_PLAN_SPARE_HOMES))
        cell_keep_base_key(cache, &request.key, &granted->schedule);
    return write_operand(operands[1], granted->key, sizeof granted->key);
}

static uint64_t page_leaf(cell_thread *thread, uint64_t leaf, const uint64_t operands[3]) {
    nsgx_secinfo secinfo = {0};
    const uint64_t status = read_operand(&secinfo, operands[0], sizeof secinfo);
    if (status != NSGX_LEAF_OK)
        return status;
    uint64_t reserved = secinfo.flags & ~(NSGX_SECINFO_TYPE | 0x3f);
    for (size_t index = 0; index < sizeof secinfo.reserved / sizeof *secinfo.reserved; index++)
        reserved |= secinfo.reserved[index];
    if (reserved)
        return NSGX_LEAF_BAD_OPERAND;

    if (leaf == NSGX_LEAF_EACCEPT)
        return cell_eaccept(thread, secinfo.flags, operands[1]);
    if (leaf == NSGX_LEAF_EMODPE && cell_page_is_missing(operands[1])) {
        thread->fault = (nsgx_fault){NSGX_VECTOR_PF, NSGX_FAULT_PRESENT | NSGX_FAULT_SGX, operands[1]};
        return NSGX_LEAF_INACCESSIBLE;
    }
    if (leaf == NSGX_LEAF_EMODPE)
        return cell_emodpe(thread, secinfo.flags, operands[1]);
    return cell_eacceptcopy(thread, secinfo.flags, operands[1], operands[2]);
}

CELL_NORETURN static void abort_enclave(cell_thread *thread, const uint64_t operands[3],
                                        const nsgx_registers *caller) {
    nsgx_abort_cause cause = {0};
    nsgx_registers registers = *caller;
    read_operand(&cause, operands[0], sizeof cause);
    if (operands[1])
        read_operand(&registers, operands[1], sizeof registers);
    cell_crash(thread, SGX_ERROR_ENCLAVE_CRASHED, &registers, &cause);
}

static uint64_t log_line(cell_thread *thread, uint64_t address, uint64_t size) {
    char text[NSGX_NOTICE_SIZE] = {0};
    const uint64_t status = read_operand(text, address, size < sizeof text ? size : sizeof text - 1);
    if (status == NSGX_LEAF_OK && cell_has(NSGX_PLAN_DEBUG))
        cell_send_notice(thread, text, true);
    return status;
}

static uint64_t futex(cell_thread *thread, uint64_t leaf, const uint64_t operands[3]) {
    if (!cell_within(cell_plan.range, operands[0], sizeof(uint32_t)))
        return NSGX_LEAF_BAD_OPERAND;
    const int scope = leaf == NSGX_LEAF_WAIT || leaf == NSGX_LEAF_WAKE ? FUTEX_PRIVATE_FLAG : 0;
    if (leaf == NSGX_LEAF_WAKE || leaf == NSGX_LEAF_WAKE_SHARED) {
        NSGX_SYSTEM(__NR_futex, operands[0], FUTEX_WAKE | scope,
                    operands[1] < INT32_MAX ? operands[1] : INT32_MAX);
        return NSGX_LEAF_OK;
    }
    const uint64_t second = 1000000000;
    const struct timespec timeout = {(long)(operands[2] / second), (long)(operands[2] % second)};
    NSGX_WRITE_ONCE(thread->mailbox->blocked, 1);
    const long result =
        NSGX_SYSTEM(__NR_futex, operands[0], FUTEX_WAIT | scope, operands[1], operands[2] ? &timeout : NULL);
    NSGX_WRITE_ONCE(thread->mailbox->blocked, 0);
    return result == -ETIMEDOUT ? NSGX_LEAF_TIMED_OUT : NSGX_LEAF_OK;
}

uint64_t cell_run_leaf(cell_thread *thread, uint64_t leaf, const uint64_t operands[3],
                       const nsgx_registers *registers) {
    switch (leaf) {
    case NSGX_LEAF_EREPORT:
        return ereport(thread, operands);
    case NSGX_LEAF_EGETKEY:
        return egetkey(thread, operands);
    case NSGX_LEAF_EACCEPT:
    case NSGX_LEAF_EMODPE:
    case NSGX_LEAF_EACCEPTCOPY:
        return page_leaf(thread, leaf, operands);
    case NSGX_LEAF_EDECCSSA:
        if (thread->tcs.cssa == 0)
            return NSGX_LEAF_BAD_OPERAND;
        thread->tcs.cssa--;
        return NSGX_LEAF_OK;
    case NSGX_LEAF_ABORT:
        abort_enclave(thread, operands, registers);
    case NSGX_LEAF_WAIT:
    case NSGX_LEAF_WAKE:
    case NSGX_LEAF_WAIT_SHARED:
    case NSGX_LEAF_WAKE_SHARED:
        return futex(thread, leaf, operands);
    case NSGX_LEAF_SET_PAGES:
        return cell_set_pages(thread, (nsgx_range){operands[0], operands[1]}, operands[2]);
    case NSGX_LEAF_DISCARD:
        return cell_discard_pages(thread, (nsgx_range){operands[0], operands[1]});
    case NSGX_LEAF_SET_KEY:
        return cell_set_key(thread, (nsgx_range){operands[0], operands[1]}, operands[2]);
    case NSGX_LEAF_CONFINES:
        return cell_has(NSGX_PLAN_COMPARTMENTS) ? NSGX_LEAF_OK : NSGX_LEAF_BAD_OPERAND;
    case NSGX_LEAF_WAKE_APP:
        nsgx_bell_wake(&thread->mailbox->to_app);
        return NSGX_LEAF_OK;
    case NSGX_LEAF_INTERRUPTIBLE:
        return cell_set_interruptible(thread, (nsgx_range){operands[0], operands[1]});
    case NSGX_LEAF_HOLD:
        return cell_hold(thread);
    case NSGX_LEAF_SNAPSHOT:
        return cell_take_snapshot(thread, (nsgx_range){operands[0], operands[1]});
    case NSGX_LEAF_HOUSE_HEAP:
        return cell_house_heap(thread, (nsgx_range){operands[0], operands[1]});
    case NSGX_LEAF_OPEN_REGION:
        return cell_open_region(thread, operands[0]);
    case NSGX_LEAF_CLOSE_REGION:
        return cell_close_region(thread, operands[0]);
    case NSGX_LEAF_LOG:
        return log_line(thread, operands[0], operands[1]);
    default:
        return NSGX_LEAF_BAD_OPERAND;
    }
}

/* A leaf asked for through the gate or `syscall`, with its number in RAX. */
void cell_own_leaf(cell_thread *thread, nsgx_registers *registers, cell_vectors vectors) {
    if (registers->rax == NSGX_LEAF_EEXIT) {
        /* A raw loader gets every register, and these two ways do not promise to clear any. */
        if (cell_has(NSGX_PLAN_RAW))
            *registers = (nsgx_registers){.rax = NSGX_LEAF_EEXIT,
                                          .rdx = registers->rdx,
                                          .rbp = cell_ssa_gpr(thread, thread->tcs.cssa)->urbp,
                                          .rsi = registers->rsi,
                                          .rdi = registers->rdi,
                                          .rip = thread->return_address};
        thread->sets_own_fs = true;
        registers->rsp = registers->rdx;
        cell_eexit(thread, registers);
    }
    const uint64_t operands[3] = {registers->rdi, registers->rsi, registers->rdx};
    registers->rax = cell_run_leaf(thread, registers->rax, operands, registers);
    cell_jump(registers, vectors.area, vectors.features);
}
