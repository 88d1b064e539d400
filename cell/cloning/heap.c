/* Houses an original's heap in the layer that will be its first snapshot, which then need not copy it. */
#include "cell/cloning/cloning.h"
#include "cell/failure.h"
#include "cell/files.h"

#include <unistd.h>

#define UNMAPPING_STEP (2UL << 20)
#define UNMAPPING_PATIENCE NSGX_MICROSECONDS(20000)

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

/* Touching a hole through a private mapping would fill it, for good. So holes must become zero pages.
 * SEEK_HOLE locks every page on its way, and is slow. mincore is quick, but takes swapped pages for holes. So
 * it only says where to ask next. */
uint64_t cell_find_housed(nsgx_range pages, enum cell_source *source) {
    const uint64_t offset = cell_layer_offset(pages.address);
    const uint64_t first_piece = cell_least(pages.size, CELL_PIECE_SIZE - pages.address % CELL_PIECE_SIZE);
    const long data = NSGX_SYSTEM(__NR_lseek, CELL_OWN_LAYER, offset, SEEK_DATA);
    const uint64_t hole = data == -ENXIO ? pages.size : data < 0 ? 0 : cell_least(data - offset, pages.size);
    *source = hole >= first_piece ? CELL_ZERO : CELL_OWN_LAYER;
    if (*source == CELL_ZERO)
        return hole;

    uint8_t is_resident[CELL_PAGE_BATCH];
    if (NSGX_SYSTEM(__NR_mincore, pages.address, pages.size, is_resident) < 0)
        return first_piece;
    uint64_t size = first_piece;
    for (uint64_t place = size; place < cell_least(size + CELL_PIECE_SIZE, pages.size);
         place += NSGX_PAGE_SIZE)
        if (place >= size && (is_resident[place / NSGX_PAGE_SIZE] & 1))
            size += CELL_PIECE_SIZE;
    return cell_least(size, pages.size);
}

/* In one call this would hold the processor for milliseconds, just when copies are starting. So it gives way
 * between steps, but not for long: beside a busy process each time costs a time slice. */
void cell_unmap_housed_heap(cell_process *process) {
    const nsgx_range heap = process->housed_heap;
    const uint64_t start = __builtin_ia32_rdtsc();
    for (uint64_t done = 0, size; done < heap.size; done += size) {
        size = heap.size - done;
        if (__builtin_ia32_rdtsc() - start < UNMAPPING_PATIENCE) {
            size = cell_least(size, UNMAPPING_STEP);
            NSGX_SYSTEM(__NR_sched_yield);
        }
        require(nsgx_map(heap.address + done, size, PROT_NONE, NSGX_MAP_ZERO, -1, 0));
    }
    cell_note_source(heap, CELL_ZERO);
    process->housed_heap.size = 0;
}

void cell_keep_only_heap(const cell_process *process) {
    const uint64_t start = cell_layer_offset(process->housed_heap.address);
    const uint64_t end = start + process->housed_heap.size;
    punch(0, start);
    punch(end, cell_plan.image.size + NSGX_LAYER_TABLE_SIZE - end);
}
