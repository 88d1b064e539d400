/* nsgx-cell: empties its own address space, maps what the monitor planned, and jumps to the cell's code,
 * which unmaps this program too. It is linked at a fixed address that no app's mmap hands out. */
#include "cell/failure.h"
#include "cell/map.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/prctl.h>

extern char __executable_start[], _end[];

/* The kernel's stack is among the first things to go. */
__attribute__((used, aligned(16))) static char boot_stack[8192];
__asm__(".globl _start\n"
        "_start: lea boot_stack+8192(%rip), %rsp\n"
        "        call boot");

static void require(long result, const char *action) {
    nsgx_require(NSGX_CELL_FD(NSGX_FILE_MONITOR), result, action);
}

/* Some kernels seal the vDSO, and then refuse any range that includes it. It is read-only and may stay. */
static void unmap_all(uint64_t start, uint64_t end) {
    if (NSGX_SYSTEM(__NR_munmap, start, end - start) == 0 || end - start == NSGX_PAGE_SIZE)
        return;
    const uint64_t middle = (start + (end - start) / 2) & ~(NSGX_PAGE_SIZE - 1);
    unmap_all(start, middle);
    unmap_all(middle, end);
}

static bool overlap(uint64_t start, uint64_t end, uint64_t other_start, uint64_t other_end) {
    return start < other_end && other_start < end;
}

/* Only a dumpable process may, so not under the service. CAP_SYS_ADMIN would add physical addresses. */
static void open_page_map(void) {
    struct __user_cap_header_struct self = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0}, none[_LINUX_CAPABILITY_U32S_3] = {0};
    NSGX_SYSTEM(__NR_close, NSGX_PAGE_MAP_FD);
    if (NSGX_SYSTEM(__NR_prctl, PR_GET_DUMPABLE) != 1 || NSGX_SYSTEM(__NR_capget, &self, held) < 0)
        return;
    /* Only if need be, since an unprivileged app's own filter may kill for capset. */
    if ((held[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN)) && NSGX_SYSTEM(__NR_capset, &self, none) < 0)
        return;
    const long file = NSGX_SYSTEM(__NR_open, "/proc/self/pagemap", O_RDONLY);
    if (file >= 0 && file != NSGX_PAGE_MAP_FD)
        NSGX_SYSTEM(__NR_dup2, file, NSGX_PAGE_MAP_FD);
}

__attribute__((used)) static void boot(void) {
    const uint64_t start = (uint64_t)__executable_start;
    const uint64_t end = ((uint64_t)_end + NSGX_PAGE_SIZE - 1) & ~(NSGX_PAGE_SIZE - 1);
    int files[NSGX_FILE_COUNT];
    for (int file = 0; file < NSGX_FILE_COUNT; file++)
        files[file] = NSGX_CELL_FD(file);

    nsgx_plan plan = {0};
    require(NSGX_SYSTEM(__NR_pread64, files[NSGX_FILE_PAGES], &plan, sizeof plan), "read its plan");
    if (plan.flags & NSGX_PLAN_CLONEABLE)
        open_page_map();
    require(NSGX_SYSTEM(__NR_prctl, PR_SET_DUMPABLE, 0), "hide its memory");
    unmap_all(end, NSGX_USER_SPACE_END);
    if (plan.flags & NSGX_PLAN_DEBUG)
        require(NSGX_SYSTEM(__NR_prctl, PR_SET_DUMPABLE, 1), "admit a debugger");

    const uint64_t buffer = nsgx_buffer_base(&plan.area), area_end = nsgx_area_end(&plan.area);
    if (overlap(start, end, plan.image.address, plan.image.address + plan.image.size) ||
        overlap(start, end, plan.area.base, area_end))
        require(-EEXIST, "use the addresses that the app chose");
    require(nsgx_map(buffer, area_end - buffer, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED,
                     files[NSGX_FILE_BUFFER], 0),
            "map the marshalling buffer");
    require(nsgx_map_regions(&plan, files[NSGX_FILE_PAGES]), "map the enclave");
    ((nsgx_cell_start)plan.area.base)(files, start, end - start);
}
