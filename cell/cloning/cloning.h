/* The cell's part in cloning: see abi/cloning.h. */
#pragma once

#include "abi/cloning.h"
#include "cell/cell.h"

#pragma GCC visibility push(hidden)

/* Each change of source costs every copy a mapping, so pages go together in pieces of this size. */
#define CELL_PIECE_SIZE 0x10000UL
/* How many pages are looked up at once. */
#define CELL_PAGE_BATCH 512UL

/* Where a snapshot's pages come from. The first two are also the layers' descriptors. */
enum cell_source {
    CELL_OWN_LAYER,
    CELL_BASE_LAYER,
    CELL_ZERO,
    CELL_UNKNOWN_SOURCE
};

static inline uint64_t cell_layer_offset(uint64_t address) {
    return address - cell_plan.image.address;
}

/* hold.c. A cloneable enclave's threads pass the first two at each entry from the app, and each exit to it.
 * The second returns whether the app still waits for that exit. */
void cell_admit(cell_thread *thread);
bool cell_note_exit(cell_thread *thread);
uint64_t cell_hold(cell_thread *thread);

/* snapshot.c: the leaf, and a copy's first act. */
uint64_t cell_take_snapshot(cell_thread *thread, nsgx_range untouched);
void cell_become_copy(cell_process *process);

/* heap.c: the leaf. */
uint64_t cell_house_heap(cell_thread *thread, nsgx_range heap);

/* The rest need pages_lock. They end the cell if they fail, since a later snapshot would be wrong. */

/* heap.c. For pages that have just been mapped anew, as zeros. */
void cell_note_zeroed(cell_process *process, nsgx_range pages, uint64_t protection);
/* As cell_find_unchanged, for a batch of housed pages while their layer is open. */
uint64_t cell_find_housed(nsgx_range pages, enum cell_source *source);
/* Once the layer is sealed: its table leaves out absent pages, and none may stay writable in it. */
void cell_unmap_housed_heap(cell_process *process);
/* Empties the open layer of all but the heap. */
void cell_keep_only_heap(const cell_process *process);

/* sources.c. Whoever maps pages of a cloneable enclave says from where. CELL_OWN_LAYER is for the housed
 * heap, whose writes go there too. */
void cell_note_source(nsgx_range pages, enum cell_source source);
/* How many bytes at the start of `pages` are known, without reading them, to be as in one source. */
uint64_t cell_find_unchanged(nsgx_range pages, enum cell_source *source);

#pragma GCC visibility pop
