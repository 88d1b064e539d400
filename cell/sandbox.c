/* Installs the seccomp filter. A system call from anywhere but the cell's code traps, and becomes a leaf
 * or #UD. One from the cell's code must be on the list in filter_generator.c. */
#include "cell/cell.h"

#include <linux/filter.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

static const struct sock_filter allowed_calls[] = {
#include "allowed_calls.inc"
};

long cell_enter_sandbox(long process_id) {
    /* libseccomp cannot test the caller's address, so that part is by hand. The monitor aligns the code
     * to its size. */
    enum {
        address_low = offsetof(struct seccomp_data, instruction_pointer),
        address_high = address_low + 4
    };
    const uint64_t code = (uint64_t)cell_code;
    const struct sock_filter from_cell[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, address_high),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(code >> 32), 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, address_low),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, (uint32_t)-NSGX_CELL_CODE_SIZE),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)code, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };

    struct sock_filter rules[(sizeof from_cell + sizeof allowed_calls) / sizeof(struct sock_filter)];
    memcpy(rules, from_cell, sizeof from_cell);
    memcpy((char *)rules + sizeof from_cell, allowed_calls, sizeof allowed_calls);
    for (size_t index = sizeof from_cell / sizeof *from_cell; index < sizeof rules / sizeof *rules; index++)
        if (rules[index].k == CELL_OWN_PROCESS_ID)
            rules[index].k = (uint32_t)process_id;
    const struct sock_fprog program = {sizeof rules / sizeof *rules, rules};

    const long result = NSGX_SYSTEM(__NR_prctl, PR_SET_NO_NEW_PRIVS, 1);
    return result < 0 ? result : NSGX_SYSTEM(__NR_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}
