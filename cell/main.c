/* A cell's start, up to the sandbox. Its first thread then serves the control mailbox. */
#include "abi/desk.h"
#include "cell/cell.h"
#include "cell/cloning/cloning.h"
#include "cell/failure.h"

#include <fcntl.h>
#include <linux/prctl.h>
#include <poll.h>
#include <sys/resource.h>

#define MONITOR NSGX_CELL_FD(NSGX_FILE_MONITOR)
#define LIFELINE NSGX_CELL_FD(NSGX_FILE_LIFELINE)

_Static_assert(NSGX_HOME_SIZE == 0x7000 && sizeof(cell_thread) + 64 <= 1024, "see switch.S");
_Static_assert(offsetof(nsgx_plan, control_home) == 0 && offsetof(cell_thread, mailbox) == 0, "see switch.S");

static void require(long result, const char *action) {
    nsgx_require(MONITOR, result, action);
}

/* The seccomp list knows descriptors by number. In shared mode all the app's are open here too. */
static void arrange_files(const int *files) {
    const int first_free = NSGX_CELL_FD(NSGX_FILE_KEPT_COUNT);
    long copies[NSGX_FILE_KEPT_COUNT];
    for (int file = 0; file < NSGX_FILE_KEPT_COUNT; file++)
        copies[file] = nsgx_require(files[NSGX_FILE_MONITOR],
                                    NSGX_SYSTEM(__NR_fcntl, files[file], F_DUPFD, NSGX_PAGE_MAP_FD + 1),
                                    "copy a descriptor");
    for (int file = 0; file < NSGX_FILE_KEPT_COUNT; file++)
        require(NSGX_SYSTEM(__NR_dup2, copies[file], NSGX_CELL_FD(file)), "move a descriptor");
    require(NSGX_SYSTEM(__NR_close_range, 0, NSGX_CELL_FD(0) - 1), "close descriptors");
    const bool keeps_page_map = cell_has(NSGX_PLAN_CLONEABLE) && !cell_has(NSGX_PLAN_SHARED);
    require(NSGX_SYSTEM(__NR_close_range, first_free, NSGX_PAGE_MAP_FD - keeps_page_map),
            "close descriptors");
    require(NSGX_SYSTEM(__NR_close_range, NSGX_PAGE_MAP_FD + 1, ~0U), "close descriptors");
}

/* Has the kernel send SIGKILL when the pipe's other end closes. Unlike a parent-death signal this works
 * in shared mode, and unlike a watching thread it does not depend on code that the enclave could stop. */
static void arm_lifeline(void) {
    const char *action = "tie itself to the monitor";
    require(NSGX_SYSTEM(__NR_fcntl, LIFELINE, F_SETOWN, NSGX_SYSTEM(__NR_getpid)), action);
    require(NSGX_SYSTEM(__NR_fcntl, LIFELINE, F_SETSIG, SIGKILL), action);
    require(NSGX_SYSTEM(__NR_fcntl, LIFELINE, F_SETFL, O_ASYNC), action);
    struct pollfd already_closed = {.fd = LIFELINE};
    if (NSGX_SYSTEM(__NR_poll, &already_closed, 1, 0) != 0)
        require(-EPIPE, action);
}

static void map_desk(void) {
    const uint64_t desk = (uint64_t)nsgx_desk_in_cell(&cell_plan);
    require(nsgx_map(desk, NSGX_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED,
                     NSGX_CELL_FD(NSGX_FILE_EPCM), nsgx_desk_offset(&cell_plan)),
            "map the page that it shares with the monitor");
    if (cell_has(NSGX_PLAN_SHARED))
        NSGX_SYSTEM(__NR_madvise, desk, NSGX_PAGE_SIZE, MADV_DONTFORK);
}

static void take_signals(const cell_thread *control) {
    static const int traps[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, CELL_INTERRUPT_SIGNAL};
    enum {
        has_restorer = 0x04000000
    }; /* the kernel insists, though no handler returns */
    struct {
        const void *handler;
        uint64_t flags;
        const void *restorer;
        uint64_t mask;
    } action = {.flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | has_restorer};
    /* Not in the initialiser, which a compiler may turn into data that needs relocating. */
    action.handler = cell_signal_entry;

    require(cell_use_home_for_signals(control), "set a signal stack");
    uint64_t blocked = ~0UL;
    for (size_t index = 0; index < sizeof traps / sizeof *traps; index++) {
        require(NSGX_SYSTEM(__NR_rt_sigaction, traps[index], &action, NULL, sizeof blocked), "catch faults");
        blocked &= ~(1UL << (traps[index] - 1));
    }
    require(NSGX_SYSTEM(__NR_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked), "block signals");
}

/* A compartment can make GS 0, and the checks that read through it must then fault. The personality
 * MMAP_PAGE_ZERO can map that page. This looks for the page, since systemd's LockPersonality may refuse to
 * tell the personality. */
static long check_page_zero(void) {
    return NSGX_SYSTEM(__NR_msync, 0, NSGX_PAGE_SIZE, MS_ASYNC) == -ENOMEM ? 0 : -EPERM;
}

CELL_NORETURN void cell_main(const int *files, uint64_t boot_address, uint64_t boot_size) {
    cell_thread *control = cell_thread_of_home(cell_plan.control_home);
    control->mailbox = nsgx_control_mailbox(&cell_plan.area);
    control->id = NSGX_SYSTEM(__NR_getpid);
    control->stack.address = nsgx_buffer_base(&cell_plan.area);
    control->stack.size = (uint64_t)control->mailbox - control->stack.address;
    /* Below the desk, at the bottom of the control thread's stack, which it never reaches. */
    control->process = (cell_process *)cell_plan.control_home;

    arrange_files(files);
    if (boot_size)
        require(NSGX_SYSTEM(__NR_munmap, boot_address, boot_size), "unmap its boot code");
    arm_lifeline();
    map_desk();
    if (cell_has(NSGX_PLAN_SHARED))
        require(NSGX_SYSTEM(__NR_setpgid, 0, 0), "leave the app's process group");
    NSGX_SYSTEM(__NR_prctl, PR_SET_NAME, "nsgx-cell");

    /* A limit of 1 is too small for a core file, and is the one value that also stops piped dumps. It is
     * refused only if the limit is already 0. */
    const struct rlimit no_core = {1, 1};
    NSGX_SYSTEM(__NR_prlimit64, 0, RLIMIT_CORE, &no_core);

    /* Without compartments, an enclave that has PKRU in its XFRM may well run without any key. */
    const long keys = cell_has(NSGX_PLAN_KEYS) ? cell_take_protection_keys(control->process) : 0;
    if (cell_has(NSGX_PLAN_COMPARTMENTS)) {
        require(keys, "get protection keys for the compartments");
        require(check_page_zero(), "run compartments with page 0 mapped, as by MMAP_PAGE_ZERO");
        require(cell_confine_thread(), "keep system calls from the compartments");
    }

    /* Those that it has stay usable. */
    const struct rlimit few_files = {CELL_SENT_FILE_LIMIT, CELL_SENT_FILE_LIMIT};
    if (cell_has(NSGX_PLAN_TAKES_FILES))
        require(NSGX_SYSTEM(__NR_prlimit64, 0, RLIMIT_NOFILE, &few_files), "limit its descriptors");

    take_signals(control);
    require(cell_enter_sandbox(control->id), "install its seccomp filter");

    /* For debuggers and profilers. */
    if (cell_has(NSGX_PLAN_DEBUG | NSGX_PLAN_SHARED))
        control->mailbox->values[0] = control->id;
    const nsgx_cell_request started = {.kind = NSGX_CELL_STARTED};
    require(NSGX_SYSTEM(__NR_write, MONITOR, &started, sizeof started), "reach the monitor");
    /* Only now that it is confined and metered, since an enclave wrote the snapshot. */
    if (cell_has(NSGX_PLAN_COPY))
        cell_become_copy(control->process);
    cell_serve(control, cell_await_request(control));
}
