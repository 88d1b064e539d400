/* What the app may ask of the cell besides running the enclave: no more than SGX lets an operating system do.
 */
#include "cell/cell.h"

/* Whether the app may have this range mapped or unmapped. */
static bool is_app_memory(nsgx_range pages) {
    const uint64_t end = pages.address + pages.size;
    if (!cell_has(NSGX_PLAN_LENDING) || (pages.address | pages.size) % NSGX_PAGE_SIZE != 0 ||
        end <= pages.address || end > NSGX_USER_SPACE_END)
        return false;
    const nsgx_range enclave = cell_plan.range;
    return (end <= enclave.address || pages.address >= enclave.address + enclave.size) &&
           (end <= cell_plan.area.base || pages.address >= nsgx_area_end(&cell_plan.area));
}

static long lend(nsgx_range pages, uint64_t offset, bool writable) {
    /* A compartment can make GS 0, and the gate must then find nothing there. */
    if (!is_app_memory(pages) || (pages.address == 0 && cell_has(NSGX_PLAN_COMPARTMENTS)))
        return -EINVAL;
    return nsgx_map(pages.address, pages.size, PROT_READ | (writable ? PROT_WRITE : 0),
                    MAP_FIXED | MAP_SHARED | MAP_POPULATE, NSGX_CELL_FD(NSGX_FILE_WINDOW), offset);
}

static long recall(nsgx_mailbox *mailbox, uint64_t count) {
    if (count > NSGX_MAILBOX_RANGES)
        return -EINVAL;
    for (uint64_t index = 0; index < count; index++) {
        const nsgx_range pages = {NSGX_READ_ONCE(mailbox->ranges[index].address),
                                  NSGX_READ_ONCE(mailbox->ranges[index].size)};
        const long result =
            is_app_memory(pages) ? NSGX_SYSTEM(__NR_munmap, pages.address, pages.size) : -EINVAL;
        if (result < 0)
            return result;
    }
    return 0;
}

/* EDBGRD. */
static long debug_read(const cell_thread *thread, nsgx_range source, uint64_t destination) {
    if (!cell_has(NSGX_PLAN_DEBUG))
        return -EPERM;
    if (!cell_within(cell_plan.image, source.address, source.size) ||
        !cell_within(thread->stack, destination, source.size))
        return -EINVAL;
    return cell_try_copy((void *)destination, (const void *)source.address, source.size) ? 0 : -EFAULT;
}

long cell_run_command(cell_thread *thread, const cell_message *command) {
    const uint64_t *values = command->values;
    const nsgx_range range = {values[0], values[1]};
    switch (command->kind) {
    case NSGX_COMMAND_START_THREAD:
        return cell_start_thread(thread, values[0], values[1]);
    case NSGX_COMMAND_LEND:
        return lend(range, values[2] & ~1UL, values[2] & 1);
    case NSGX_COMMAND_RECALL:
        return recall(thread->mailbox, values[0]);
    case NSGX_COMMAND_MODIFY_PAGES:
    case NSGX_COMMAND_REMOVE_PAGES:
    case NSGX_COMMAND_PROTECT_PAGES:
        return cell_change_pages(thread, command->kind, range, values[2]);
    case NSGX_COMMAND_DEBUG_READ:
        return debug_read(thread, range, values[2]);
    case NSGX_COMMAND_INTERRUPT:
        return cell_send_interrupt(thread, values[0]);
    default:
        return -ENOSYS;
    }
}
