/* Installs the seccomp filter. A system call from anywhere but the cell's code traps, and becomes a leaf
 * or #UD. One from the cell's code must be on the list in filter_generator.c. */
#include "cell/cell.h"

#include <linux/filter.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

/* plain_calls and calls_with_files. */
#include "allowed_calls.inc"

/* Fills in what filter_generator.c could not know. */
static void complete(struct sock_filter *rule, long process_id) {
    if (rule->k == CELL_OWN_PROCESS_ID)
        rule->k = (uint32_t)process_id;
    else if (rule->code == (BPF_RET | BPF_K) && (rule->k & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_TRACE)
        rule->k = cell_has(1U << (rule->k & SECCOMP_RET_DATA)) ? SECCOMP_RET_ALLOW : SECCOMP_RET_KILL_PROCESS;
}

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

    const bool takes_files = cell_has(NSGX_PLAN_TAKES_FILES);
    const size_t list_size = takes_files ? sizeof calls_with_files : sizeof plain_calls;
    const size_t count = (sizeof from_cell + list_size) / sizeof(struct sock_filter);
    _Static_assert(sizeof calls_with_files >= sizeof plain_calls, "there is room for either");
    struct sock_filter rules[(sizeof from_cell + sizeof calls_with_files) / sizeof(struct sock_filter)];
    memcpy(rules, from_cell, sizeof from_cell);
    memcpy((char *)rules + sizeof from_cell, takes_files ? calls_with_files : plain_calls, list_size);
    for (size_t index = sizeof from_cell / sizeof *from_cell; index < count; index++)
        complete(&rules[index], process_id);
    const struct sock_fprog program = {count, rules};

    const long result = NSGX_SYSTEM(__NR_prctl, PR_SET_NO_NEW_PRIVS, 1);
    return result < 0 ? result : NSGX_SYSTEM(__NR_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}
