/* The signer's measured layout, and the parts of it that are added while the enclave runs: heap and threads.
 */
#include "trts/internal.h"

#define HEAP_STEP (1UL << 20)

uint64_t trts_heap_reach;

const nsgx_layout_entry *trts_find_layout(uint16_t id) {
    for (uint32_t index = 0; index < trts_global_data.layout_count; index++)
        if (trts_global_data.layout[index].entry.id == id)
            return &trts_global_data.layout[index].entry;
    return NULL;
}

uint64_t trts_layout_size(uint16_t id) {
    const nsgx_layout_entry *entry = trts_find_layout(id);
    return entry ? entry->page_count * NSGX_PAGE_SIZE : 0;
}

void *get_heap_base(void) {
    return (void *)(trts_base() + trts_global_data.heap_offset + trts_heap_share());
}

size_t get_heap_size(void) {
    return trts_global_data.heap_size + (EDMM_supported ? trts_layout_size(NSGX_LAYOUT_HEAP_MAX) : 0) -
           trts_heap_share();
}

/* The pages that were added at load stay, since an untouched page costs nothing here. */
static bool commit(size_t size) {
    static uint64_t committed;
    if (size <= committed)
        return true;
    if (committed == 0)
        committed = trts_global_data.heap_size - trts_heap_share();
    const uint64_t limit = get_heap_size();
    if (size <= committed || size > limit)
        return size <= limit;

    const uint64_t rounded = (size + HEAP_STEP - 1) & ~(HEAP_STEP - 1),
                   end = rounded < limit ? rounded : limit;
    if (!trts_set_pages((uint64_t)get_heap_base() + committed, end - committed, TRTS_NEW_PAGES))
        return false;
    committed = end;
    return true;
}

bool nsgx_heap_commit(size_t size) {
    const bool is_granted = commit(size);
    if (is_granted && size > trts_heap_reach)
        trts_heap_reach = size;
    return is_granted;
}

bool nsgx_discard_pages(void *address, size_t size) {
    return trts_leaf(NSGX_LEAF_DISCARD, (uint64_t)address, size, 0) == NSGX_LEAF_OK;
}

/* How far the dynamic thread with that TCS lies from the first one; false if there is no such thread. */
static bool locate_dynamic_thread(uint64_t tcs, uint64_t *distance) {
    const nsgx_layout_entry *first = trts_find_layout(NSGX_LAYOUT_TCS_DYN);
    const nsgx_layout_group *more = (const nsgx_layout_group *)trts_find_layout(NSGX_LAYOUT_THREAD_GROUP_DYN);
    if (!EDMM_supported || !first)
        return false;
    *distance = tcs - trts_base() - first->offset;
    return *distance == 0 ||
           (more && *distance % more->step == 0 && *distance / more->step <= more->repeat_count);
}

sgx_status_t trts_make_tcs(const void *untrusted_address) {
    uint64_t address = 0, distance = 0;
    if (!trts_copy_in(&address, untrusted_address, sizeof address) ||
        !locate_dynamic_thread(address, &distance))
        return SGX_ERROR_INVALID_PARAMETER;

    /* Adding pages fails where there already are some, so no thread is made twice. */
    for (int id = NSGX_LAYOUT_TCS_DYN; id <= NSGX_LAYOUT_STACK_DYN_MIN; id++) {
        const nsgx_layout_entry *part = trts_find_layout(id);
        if (part &&
            !trts_set_pages(trts_base() + part->offset + distance, trts_layout_size(id), TRTS_NEW_PAGES))
            return SGX_ERROR_OUT_OF_MEMORY;
    }

    const uint64_t image_offset = trts_global_data.elrange.image_address - trts_global_data.elrange.start;
    const uint64_t offset = image_offset + address - trts_base();
    nsgx_tcs *tcs = (nsgx_tcs *)address;
    *tcs = trts_global_data.tcs_template;
    tcs->ossa += offset;
    tcs->ofs_base += offset;
    tcs->ogs_base += offset;
    tcs->oentry += image_offset;
    return trts_set_pages(address, NSGX_PAGE_SIZE, NSGX_SECINFO_TCS) ? SGX_SUCCESS : SGX_ERROR_OUT_OF_MEMORY;
}
