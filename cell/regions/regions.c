#include "cell/regions/regions.h"

#include "cell/cloning/cloning.h"
#include "cell/files.h"

/* Under pages_lock. */
static void leave(cell_process *process, uint64_t address) {
    const nsgx_cell_request request = {.kind = NSGX_CELL_CLOSE_REGION, .number = address};
    nsgx_cell_reply reply;
    cell_ask_for_files(process, &request, &reply);
}

uint64_t cell_open_region(cell_thread *thread, uint64_t terms_address) {
    nsgx_cell_request request = {.kind = NSGX_CELL_OPEN_REGION};
    const nsgx_region_terms *terms = &request.region;
    if (!cell_has(NSGX_PLAN_PEER_REGIONS) || !cell_within(cell_plan.range, terms_address, sizeof *terms) ||
        !cell_try_copy(&request.region, (const void *)terms_address, sizeof *terms))
        return NSGX_LEAF_BAD_OPERAND;

    cell_process *process = thread->process;
    nsgx_cell_reply reply = {.status = NSGX_LEAF_PAGE_MISMATCH};
    cell_lock(&process->pages_lock);
    if (cell_pages_are_writable(process, (nsgx_range){terms->address, terms->size}) &&
        cell_ask_for_files(process, &request, &reply) == 1) {
        const long result =
            nsgx_map(terms->address, terms->size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED, 0, 0);
        cell_close_files(1);
        if (result == 0)
            cell_note_source((nsgx_range){terms->address, terms->size}, CELL_UNKNOWN_SOURCE);
        if (result < 0) {
            leave(process, terms->address);
            reply.status = NSGX_LEAF_NO_MEMORY;
        }
    }
    cell_unlock(&process->pages_lock);
    if (reply.text[0])
        cell_send_notice(thread, reply.text, false);
    return reply.status;
}

uint64_t cell_close_region(cell_thread *thread, uint64_t address) {
    if (!cell_has(NSGX_PLAN_PEER_REGIONS))
        return NSGX_LEAF_BAD_OPERAND;
    cell_lock(&thread->process->pages_lock);
    leave(thread->process, address);
    cell_unlock(&thread->process->pages_lock);
    return NSGX_LEAF_OK;
}
