/* Houses an original's heap in the layer that will be its first snapshot, which then need not copy it. */
#include "cell/cloning/cloning.h"
#include "cell/failure.h"
#include "cell/files.h"

static void require(long result) {
    nsgx_require(NSGX_CELL_FD(NSGX_FILE_MONITOR), result, "keep its heap in a file");
}

static void punch(uint64_t offset, uint64_t size) {
    if (size != 0)
        require(NSGX_SYSTEM(__NR_fallocate, CELL_OWN_LAYER, NSGX_PUNCH_HOLE, offset, size));
}

static void map_from_layer(nsgx_range pages, uint64_t protection) {
    require(nsgx_map(pages.address, pages.size, protection, MAP_FIXED | MAP_SHARED, CELL_OWN_LAYER,
                     cell_layer_offset(pages.address)));
    cell_note_source(pages, CELL_OWN_LAYER);
}

/* Returns how many files to close. */
static int open_layer(cell_process *process) {
    const nsgx_cell_request request = {.kind = NSGX_CELL_BEGIN_SNAPSHOT};
    nsgx_cell_reply reply;
    return cell_ask_for_files(process, &request, &reply);
}

static void move_in(nsgx_range heap) {
    const uint64_t end = heap.address + heap.size;
    for (uint64_t address = heap.address, run_end; address < end; address = run_end) {
        uint8_t state = 0;
        run_end = cell_least(cell_end_of_like_pages(address, &state), end);
        require(run_end == 0 || state == NSGX_EPCM_GAP ? -EINVAL : 0);
        map_from_layer((nsgx_range){address, run_end - address}, cell_protection_of(state));
    }
}

uint64_t cell_house_heap(cell_thread *thread, nsgx_range heap) {
    cell_process *process = thread->process;
    if (!cell_has(NSGX_PLAN_CLONEABLE) || cell_has(NSGX_PLAN_SHARED) || !cell_are_pages(heap))
        return NSGX_LEAF_BAD_OPERAND;
    cell_lock(&process->pages_lock);
    const int file_count = process->housed_heap.size == 0 ? open_layer(process) : 0;
    /* A second file is the base of an earlier snapshot. */
    if (file_count == 1) {
        process->housed_heap = heap;
        move_in(heap);
    }
    cell_close_files(file_count);
    cell_unlock(&process->pages_lock);
    return file_count == 1 ? NSGX_LEAF_OK : NSGX_LEAF_BAD_OPERAND;
}

void cell_note_zeroed(cell_process *process, nsgx_range pages, uint64_t protection) {
    cell_note_source(pages, CELL_ZERO);
    const nsgx_range housed = cell_overlap(pages, process->housed_heap);
    if (housed.size == 0)
        return;
    const int file_count = open_layer(process);
    punch(cell_layer_offset(housed.address), housed.size);
    map_from_layer(housed, protection);
    cell_close_files(file_count);
}

void cell_keep_only_heap(const cell_process *process) {
    const uint64_t start = cell_layer_offset(process->housed_heap.address);
    const uint64_t end = start + process->housed_heap.size;
    punch(0, start);
    punch(end, cell_plan.image.size + NSGX_LAYER_TABLE_SIZE - end);
}
