/* Writes an enclave's pages to a layer, and maps them from there.
 *
 * A later snapshot is a layer of the pieces that differ from a base. Those that sources.c cannot vouch for
 * are compared with it. */
#include "cell/cloning/cloning.h"
#include "cell/failure.h"
#include "cell/files.h"

#include <sgx_error.h>

/* Half of what the kernel allows a process by default. */
#define MOST_EXTENTS 32000
/* Beyond this, copies start sooner from a new base. */
#define MOST_CHANGED_EXTENTS 256

/* The table is these, up to one of size 0. Absent pages have none. */
typedef struct extent {
    nsgx_range pages;
    uint32_t state; /* as in the EPCM */
    uint32_t source;
} extent;
_Static_assert((MOST_EXTENTS + 1) * sizeof(extent) <= NSGX_LAYER_TABLE_SIZE, "the table fits");

typedef struct writer {
    nsgx_range untouched;
    uint64_t room; /* for pages that are not in the layer yet */
    bool has_base;
    extent open;
    uint64_t extent_count, own_extent_count;
    uint64_t sizes[CELL_ZERO + 1]; /* by source */
} writer;

static uint64_t table_offset(uint64_t index) {
    return cell_plan.image.size + index * sizeof(extent);
}

static bool is_zero(nsgx_range pages) {
    const uint64_t *words = (const uint64_t *)pages.address;
    for (uint64_t index = 0; index < pages.size / 8; index += 4)
        if (words[index] | words[index + 1] | words[index + 2] | words[index + 3])
            return false;
    return true;
}

static bool is_in_base(nsgx_range pages) {
    uint64_t stored[NSGX_PAGE_SIZE / 8];
    for (uint64_t page = pages.address; page < pages.address + pages.size; page += NSGX_PAGE_SIZE) {
        if (NSGX_SYSTEM(__NR_pread64, CELL_BASE_LAYER, stored, sizeof stored, cell_layer_offset(page)) !=
            sizeof stored)
            return false;
        uint64_t difference = 0;
#pragma GCC unroll 4
        for (size_t index = 0; index < sizeof stored / 8; index++)
            difference |= stored[index] ^ ((const uint64_t *)page)[index];
        if (difference)
            return false;
    }
    return true;
}

static uint64_t write_own(const void *bytes, uint64_t size, uint64_t offset) {
    return NSGX_SYSTEM(__NR_pwrite64, CELL_OWN_LAYER, bytes, size, offset) == (long)size
               ? NSGX_LEAF_OK
               : NSGX_LEAF_NO_MEMORY;
}

/* Shortens `piece` to pages whose source is known without reading them. False if there are none. */
static bool recognise(const writer *layer, extent *piece) {
    nsgx_range *pages = &piece->pages;
    const uint32_t type = piece->state & NSGX_EPCM_TYPE;
    if (type != NSGX_EPCM_REG && type != NSGX_EPCM_TCS)
        return true;
    const nsgx_range untouched = cell_overlap(*pages, layer->untouched);
    if (untouched.size != 0 && untouched.address == pages->address) {
        *pages = untouched;
        return true;
    }
    if (untouched.size != 0)
        pages->size = untouched.address - pages->address;

    enum cell_source source;
    uint64_t end = pages->address + cell_find_unchanged(*pages, &source);
    if (end != pages->address + pages->size)
        end &= ~(CELL_PIECE_SIZE - 1);
    if (end <= pages->address || (source == CELL_BASE_LAYER && !layer->has_base))
        return false;
    pages->size = end - pages->address;
    piece->source = source;
    return true;
}

/* Shortens `piece` to one, finds its source by reading it, and stores it if that is the new layer. */
static uint64_t store_piece(writer *layer, extent *piece) {
    piece->pages.size =
        cell_least(piece->pages.size, CELL_PIECE_SIZE - piece->pages.address % CELL_PIECE_SIZE);
    const nsgx_range pages = piece->pages;
    const bool is_closed = cell_protection_of(piece->state) == PROT_NONE;
    if (is_closed && NSGX_SYSTEM(__NR_mprotect, pages.address, pages.size, PROT_READ) < 0)
        return NSGX_LEAF_TOO_SCATTERED;
    uint64_t status = NSGX_LEAF_OK;
    if (!is_zero(pages))
        piece->source = layer->has_base && is_in_base(pages) ? CELL_BASE_LAYER : CELL_OWN_LAYER;
    if (piece->source == CELL_OWN_LAYER)
        status = __builtin_sub_overflow(layer->room, pages.size, &layer->room)
                     ? NSGX_LEAF_NO_MEMORY
                     : write_own((const void *)pages.address, pages.size, cell_layer_offset(pages.address));
    if (is_closed && NSGX_SYSTEM(__NR_mprotect, pages.address, pages.size, PROT_NONE) < 0)
        NSGX_SYSTEM(__NR_exit_group, 1);
    return status;
}

static uint64_t list_piece(writer *layer, const extent *piece) {
    extent *open = &layer->open;
    layer->sizes[piece->source] += piece->pages.size;
    if (open->pages.address + open->pages.size == piece->pages.address && open->state == piece->state &&
        open->source == piece->source) {
        open->pages.size += piece->pages.size;
        return NSGX_LEAF_OK;
    }
    const extent finished = *open;
    *open = *piece;
    if (finished.pages.size == 0)
        return NSGX_LEAF_OK;
    if (layer->extent_count == MOST_EXTENTS)
        return NSGX_LEAF_TOO_SCATTERED;
    layer->own_extent_count += finished.source == CELL_OWN_LAYER;
    return write_own(&finished, sizeof finished, table_offset(layer->extent_count++));
}

static uint64_t write_layer(writer *layer) {
    const uint64_t image_end = cell_plan.image.address + cell_plan.image.size;
    uint64_t status = NSGX_LEAF_OK, run_end = 0;
    uint8_t state = 0;
    for (uint64_t address = cell_plan.image.address; address < image_end && status == NSGX_LEAF_OK;) {
        if (address >= run_end && (run_end = cell_end_of_like_pages(address, &state)) == 0)
            return NSGX_LEAF_NO_MEMORY;
        if (state == NSGX_EPCM_ABSENT) {
            address = run_end;
            continue;
        }
        extent piece = {{address, run_end - address}, state, CELL_ZERO};
        if (!recognise(layer, &piece))
            status = store_piece(layer, &piece);
        if (status == NSGX_LEAF_OK)
            status = list_piece(layer, &piece);
        address += piece.pages.size;
    }
    const extent last = {0};
    if (status == NSGX_LEAF_OK)
        status = list_piece(layer, &last);
    return status != NSGX_LEAF_OK ? status : write_own(&last, sizeof last, table_offset(layer->extent_count));
}

static void require(long result) {
    nsgx_require(NSGX_CELL_FD(NSGX_FILE_MONITOR), result, "map a snapshot");
}

/* Puts the snapshot in the place of the enclave's pages. There is no way back from half of that. */
static void map_layers(bool has_base) {
    const uint32_t next_base = has_base ? CELL_BASE_LAYER : CELL_OWN_LAYER;
    extent batch[64];
    const size_t capacity = sizeof batch / sizeof *batch;
    for (uint64_t index = 0;; index++) {
        if (index % capacity == 0 && NSGX_SYSTEM(__NR_pread64, CELL_OWN_LAYER, batch, sizeof batch,
                                                 table_offset(index)) != sizeof batch)
            require(-EIO);
        const extent *each = &batch[index % capacity];
        if (each->pages.size == 0)
            return;
        require(cell_restore_pages(each->pages, each->state, each->source == CELL_ZERO ? -1L : each->source));
        cell_note_source(each->pages, each->source == CELL_ZERO   ? CELL_ZERO
                                      : each->source == next_base ? CELL_BASE_LAYER
                                                                  : CELL_UNKNOWN_SOURCE);
    }
}

/* Unmapping takes the kernel longer than a copy takes to start, so the app does not wait for it. */
static void answer_and_map(cell_thread *thread, bool has_base) {
    cell_post(thread, NSGX_REPLY_EXIT, (uint64_t)NSGX_EXIT_RETURN, SGX_SUCCESS, thread->untrusted_rsp);
    thread->has_answered = true;

    cell_unmap_housed_heap(thread->process);
    map_layers(has_base);
}

uint64_t cell_take_snapshot(cell_thread *thread, nsgx_range untouched) {
    cell_process *process = thread->process;
    /* A page that is mapped anew has key 0. */
    if (!thread->holds || thread->has_answered || process->has_keyed_pages ||
        (untouched.size != 0 && !cell_are_pages(untouched)))
        return NSGX_LEAF_BAD_OPERAND;
    nsgx_cell_request request = {.kind = NSGX_CELL_BEGIN_SNAPSHOT};
    nsgx_cell_reply reply;
    cell_lock(&process->pages_lock);
    const int file_count = cell_ask_for_files(process, &request, &reply);

    writer layer = {.untouched = untouched, .room = reply.number, .has_base = file_count > CELL_BASE_LAYER};
    uint64_t status = file_count > CELL_OWN_LAYER ? write_layer(&layer) : NSGX_LEAF_NO_MEMORY;
    const bool wants_new_base =
        status == NSGX_LEAF_TOO_SCATTERED ||
        (status == NSGX_LEAF_OK && (layer.own_extent_count > MOST_CHANGED_EXTENTS ||
                                    layer.sizes[CELL_OWN_LAYER] > layer.sizes[CELL_BASE_LAYER]));
    if (layer.has_base && wants_new_base) {
        layer = (writer){.untouched = untouched, .room = reply.number};
        status = write_layer(&layer);
    }

    if (status != NSGX_LEAF_OK && process->housed_heap.size != 0) {
        cell_keep_only_heap(process);
    } else {
        request.kind = status == NSGX_LEAF_OK ? NSGX_CELL_SEAL_SNAPSHOT : NSGX_CELL_DROP_SNAPSHOT;
        request.number = layer.has_base;
        cell_ask_for_files(process, &request, &reply);
    }
    if (status == NSGX_LEAF_OK)
        answer_and_map(thread, layer.has_base);
    cell_close_files(file_count);
    cell_unlock(&process->pages_lock);
    return status;
}

void cell_become_copy(cell_process *process) {
    const nsgx_cell_request request = {.kind = NSGX_CELL_FETCH_SNAPSHOT};
    nsgx_cell_reply reply;
    const int file_count = cell_ask_for_files(process, &request, &reply);
    map_layers(file_count > CELL_BASE_LAYER);
    cell_close_files(file_count);
}
