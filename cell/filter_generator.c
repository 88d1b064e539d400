/* The system calls that a cell may make. This runs at build time and prints them as BPF, for sandbox.c.
 *
 * An enclave can take over the cell's code, so each rule must be harmless in its hands: it names no path,
 * makes no descriptor, and reaches no other process. Anything else, i386 and x32 included, kills the cell. */
#include "abi/compartments.h"
#include "abi/driver.h"
#include "abi/launch.h"
#include "abi/thread_flags.h"
#include "cell/map.h"

#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/prctl.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define IS(argument, value) SCMP_CMP(argument, SCMP_CMP_EQ, value, 0)
#define LACKS(argument, bits) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, bits, 0)
#define ALLOW_ANY(name) check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(name), 0))
#define ALLOW(name, ...) RULE(SCMP_ACT_ALLOW, name, __VA_ARGS__)
/* The action stands in for the number of the plan's flag. sandbox.c makes it "allow" or "kill". */
#define ALLOW_WITH(plan_flag, name, ...) RULE(SCMP_ACT_TRACE(__builtin_ctz(plan_flag)), name, __VA_ARGS__)
#define RULE(action, name, ...)                                                                              \
    do {                                                                                                     \
        const struct scmp_arg_cmp pins[] = {__VA_ARGS__};                                                    \
        check(seccomp_rule_add_array(filter, action, SCMP_SYS(name), sizeof pins / sizeof *pins, pins));     \
    } while (0)

static void check(int result) {
    if (result < 0) {
        fprintf(stderr, "cannot build the cell's seccomp filter: error %d\n", -result);
        exit(1);
    }
}

static void add_rules(scmp_filter_ctx filter) {
    const uint64_t not_permissions = ~(uint64_t)(PROT_READ | PROT_WRITE | PROT_EXEC);

    /* Waiting. */
    ALLOW_ANY(sched_yield);
    ALLOW(futex, IS(1, FUTEX_WAIT));
    ALLOW(futex, IS(1, FUTEX_WAKE));
    ALLOW(futex, IS(1, FUTEX_WAIT_PRIVATE));
    ALLOW(futex, IS(1, FUTEX_WAKE_PRIVATE));
    ALLOW_ANY(restart_syscall); /* a wait that a debugger or SIGSTOP interrupted */
    check(seccomp_syscall_priority(filter, SCMP_SYS(sched_yield), 255));
    check(seccomp_syscall_priority(filter, SCMP_SYS(futex), 254));

    /* Its own threads. */
    ALLOW(clone, IS(0, CELL_THREAD_FLAGS));
    ALLOW(tgkill, IS(0, CELL_OWN_PROCESS_ID), IS(2, CELL_INTERRUPT_SIGNAL));
    ALLOW(sigaltstack, IS(1, 0));
    ALLOW_WITH(NSGX_PLAN_COMPARTMENTS, prctl, IS(0, PR_SET_SYSCALL_USER_DISPATCH), IS(1, PR_SYS_DISPATCH_ON));
    ALLOW_ANY(exit_group);

    /* Its own memory. App pages on loan are never executable. */
    ALLOW(mmap, LACKS(2, not_permissions), IS(3, NSGX_MAP_ZERO));
    ALLOW(mmap, LACKS(2, not_permissions), IS(3, NSGX_MAP_CONTENT), IS(4, NSGX_CELL_FD(NSGX_FILE_EPCM)));
    ALLOW(mmap, LACKS(2, not_permissions | PROT_EXEC), IS(3, MAP_FIXED | MAP_SHARED | MAP_POPULATE),
          IS(4, NSGX_CELL_FD(NSGX_FILE_WINDOW)));
    ALLOW(mprotect, LACKS(2, not_permissions));
    ALLOW_WITH(NSGX_PLAN_KEYS, pkey_mprotect, LACKS(2, not_permissions));
    ALLOW_ANY(munmap);
    ALLOW(madvise, IS(2, MADV_DONTFORK));
    ALLOW(pread64, IS(0, NSGX_CELL_FD(NSGX_FILE_EPCM)));
    ALLOW(pwrite64, IS(0, NSGX_CELL_FD(NSGX_FILE_EPCM)));

    /* In every mode but `device` this descriptor is a file in memory, which knows no such request. */
    ALLOW(ioctl, IS(0, NSGX_CELL_FD(NSGX_FILE_DRIVER)), IS(1, NSGX_DRIVER_COMMAND(NSGX_DRIVER_EENTER)));

    /* The monitor. */
    ALLOW(read, IS(0, NSGX_CELL_FD(NSGX_FILE_MONITOR)));
    ALLOW(write, IS(0, NSGX_CELL_FD(NSGX_FILE_MONITOR)));
}

/* Only for NSGX_PLAN_TAKES_FILES. The files can come from nobody but the monitor, which decides their size
 * and seals, and RLIMIT_NOFILE bounds their number. */
static void add_rules_for_files(scmp_filter_ctx filter) {
    const uint64_t not_permissions = ~(uint64_t)(PROT_READ | PROT_WRITE | PROT_EXEC);
    ALLOW(recvmsg, IS(0, NSGX_CELL_FD(NSGX_FILE_MONITOR)), IS(2, 0));
    ALLOW(pwrite64, IS(0, 0));
    ALLOW(mmap, LACKS(2, not_permissions), IS(3, MAP_FIXED | MAP_SHARED), IS(4, 0));
    ALLOW_WITH(NSGX_PLAN_CLONEABLE, fallocate, IS(0, 0), IS(1, NSGX_PUNCH_HOLE));
    ALLOW_WITH(NSGX_PLAN_CLONEABLE, lseek, IS(0, 0), IS(2, SEEK_DATA));
    ALLOW_WITH(NSGX_PLAN_CLONEABLE, mincore, LACKS(0, NSGX_PAGE_SIZE - 1));
    ALLOW_WITH(NSGX_PLAN_CLONEABLE, pread64, IS(0, NSGX_PAGE_MAP_FD));
    for (uint64_t file = 0; file < CELL_SENT_FILE_LIMIT; file++) {
        ALLOW(pread64, IS(0, file));
        ALLOW(mmap, LACKS(2, not_permissions), IS(3, NSGX_MAP_CONTENT), IS(4, file));
        ALLOW(close, IS(0, file));
    }
}

static void print_list(FILE *output, const char *name, bool takes_files) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    FILE *program = tmpfile();
    check(filter && program ? 0 : -EINVAL);

    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
    add_rules(filter);
    if (takes_files)
        add_rules_for_files(filter);
    check(seccomp_export_bpf(filter, fileno(program)));

    rewind(program);
    fprintf(output, "static const struct sock_filter %s[] = {\n", name);
    for (struct sock_filter rule; fread(&rule, sizeof rule, 1, program) == 1;)
        fprintf(output, "{%#x, %u, %u, %#x},\n", rule.code, rule.jt, rule.jf, rule.k);
    fprintf(output, "};\n");
    fclose(program);
    seccomp_release(filter);
}

int main(int argc, char **argv) {
    FILE *output = argc == 2 ? fopen(argv[1], "w") : NULL;
    check(output ? 0 : -EINVAL);
    print_list(output, "plain_calls", false);
    print_list(output, "calls_with_files", true);
    check(fclose(output) == 0 ? 0 : -errno);
    return 0;
}
