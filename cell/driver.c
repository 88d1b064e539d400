/* `device` mode: the cell's threads enter the enclave through the NestedSGX driver (abi/driver.h).
 *
 * Inside, no system call reaches Linux. So the gate leaves for every leaf, the cell serves it as in any other
 * mode, and the enclave goes on after another EENTER. */
#include "abi/driver.h"
#include "cell/cell.h"

void cell_driver_enter(cell_thread *thread, uint64_t rip, uint64_t rdi, uint64_t rsi) {
    const nsgx_driver_registers registers = {.rax = thread->tcs.cssa,
                                             .rbx = thread->tcs_address,
                                             .rsi = rsi,
                                             .rdi = rdi,
                                             .rbp = thread->untrusted_rsp,
                                             .rsp = thread->untrusted_rsp,
                                             .rip = rip};
    nsgx_driver_request request = {.rax = NSGX_DRIVER_FUNCTION(NSGX_DRIVER_EENTER),
                                   .rcx = (uint64_t)&registers,
                                   .rdx = thread->tcs_address};
    __asm__ volatile("rdfsbase %0; rdgsbase %1" : "=r"(request.r8), "=r"(request.r9));
    const long result = NSGX_SYSTEM(__NR_ioctl, NSGX_CELL_FD(NSGX_FILE_DRIVER),
                                    NSGX_DRIVER_COMMAND(NSGX_DRIVER_EENTER), &request);
    cell_serve(thread, cell_reply(thread, NSGX_REPLY_REFUSED, result < 0 ? -result : EPROTO, 0, 0));
}

/* Where cell_driver_gate comes out, with the FS and GS that the enclave had. */
CELL_NORETURN void cell_driver_leaf(cell_thread *thread, nsgx_registers *registers) {
    if (registers->rax == NSGX_LEAF_EEXIT) {
        registers->rsp = registers->rdx;
        cell_eexit(thread, registers);
    }
    const uint64_t operands[3] = {registers->rdi, registers->rsi, registers->rdx};
    registers->rax = cell_run_leaf(thread, registers->rax, operands, registers);
    cell_driver_enter(thread, (uint64_t)cell_driver_resume, (uint64_t)registers, 0);
}
