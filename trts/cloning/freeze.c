/* The original's part in cloning: see abi/cloning.h. */
#include "abi/cloning.h"
#include "abi/mailbox.h"
#include "trts/internal.h"

_Static_assert(NSGX_NOTE_CLONEABLE == 0x200, "see note.S");

#pragma weak nsgx_libc_before_clone

/* Only the POSIX layer and Occlum's profile link this. Both keep descriptors and memory of the app's, of
 * which a copy could not have its own. */
extern void *nsgx_reserve_shared(size_t size) __attribute__((weak));

/* A snapshot records no protection keys. */
extern int nsgx_pkeys_enable(void) __attribute__((weak));

static bool can_be_copied(void) {
    return !nsgx_reserve_shared && !nsgx_pkeys_enable;
}

/* The whole pages of the heap from that offset on. */
static nsgx_range heap_from(uint64_t offset) {
    const uint64_t base = (uint64_t)get_heap_base(), end = (base + get_heap_size()) & -NSGX_PAGE_SIZE;
    const uint64_t start = (base + offset + NSGX_PAGE_SIZE - 1) & -NSGX_PAGE_SIZE;
    return (nsgx_range){start, start < end ? end - start : 0};
}

/* Where the cell refuses, the first snapshot copies the heap. */
void trts_prepare_for_cloning(void) {
    const nsgx_range heap = heap_from(0);
    if (can_be_copied())
        trts_leaf(NSGX_LEAF_HOUSE_HEAP, heap.address, heap.size, 0);
}

/* A call that went on in two enclaves would use one nonce twice. */
static bool has_open_call(void) {
    for (const trts_thread *thread = trts_newest_thread(); thread; thread = thread->older)
        if (thread->ocall)
            return true;
    return false;
}

/* Idle stacks hold only their filling and what earlier calls left, and neither is worth storing. */
static void clear_stacks(uint32_t first, uint32_t end, uint64_t base) {
    for (uint32_t index = first; index < end; index++) {
        const nsgx_layout *part = &trts_global_data.layout[index];
        const uint16_t id = part->entry.id;
        for (uint64_t repeat = 1; (id & NSGX_LAYOUT_GROUP) && repeat <= part->group.repeat_count; repeat++)
            clear_stacks(index - part->group.entry_count, index, base + repeat * part->group.step);
        if (id != NSGX_LAYOUT_STACK_MAX && id != NSGX_LAYOUT_STACK_MIN)
            continue;
        const uint64_t start = base + part->entry.offset, size = part->entry.page_count * NSGX_PAGE_SIZE;
        const uint64_t in_use = ((uint64_t)__builtin_frame_address(0) & -NSGX_PAGE_SIZE) - NSGX_PAGE_SIZE;
        const nsgx_thread_data *own = &trts_self()->data;
        if (start >= own->stack_base || start + size <= own->stack_limit)
            nsgx_discard_pages((void *)start, size);
        else if (start < in_use)
            nsgx_discard_pages((void *)start, in_use - start < size ? in_use - start : size);
    }
}

static uint64_t take_snapshot(void) {
    if (nsgx_libc_before_clone)
        nsgx_libc_before_clone();
    clear_stacks(0, trts_global_data.layout_count, trts_base());
    /* A heap that the C library has never used may be another allocator's. */
    const nsgx_range untouched = heap_from(trts_heap_reach ? trts_heap_reach : get_heap_size());

    trts_state = TRTS_FROZEN;
    const uint64_t status = trts_leaf(NSGX_LEAF_SNAPSHOT, untouched.address, untouched.size, 0);
    __atomic_store_n(&trts_state, TRTS_READY, __ATOMIC_RELEASE);
    return status;
}

sgx_status_t trts_freeze(void) {
    if (!can_be_copied())
        return SGX_ERROR_FEATURE_NOT_SUPPORTED;
    uint64_t status = trts_leaf(NSGX_LEAF_HOLD, 0, 0, 0);
    if (status == NSGX_LEAF_OK) {
        /* Another thread may have ended the enclave since this one came in. */
        if (trts_state != TRTS_READY)
            return SGX_ERROR_ENCLAVE_CRASHED;
        if (has_open_call())
            return SGX_ERROR_BUSY;
        if (trts_objections_to_cloning != 0)
            return SGX_ERROR_INVALID_STATE;
        status = take_snapshot();
    }

    switch (status) {
    case NSGX_LEAF_OK:
        return SGX_SUCCESS;
    case NSGX_LEAF_BAD_OPERAND:
        return SGX_ERROR_FEATURE_NOT_SUPPORTED;
    case NSGX_LEAF_BUSY:
        return SGX_ERROR_BUSY;
    case NSGX_LEAF_NO_MEMORY:
        return SGX_ERROR_OUT_OF_EPC;
    case NSGX_LEAF_TOO_SCATTERED:
        return SGX_ERROR_MEMORY_MAP_FAILURE;
    default:
        return SGX_ERROR_UNEXPECTED;
    }
}
