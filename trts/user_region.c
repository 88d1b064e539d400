/* sgx_mm.h. Every change goes straight to the cell, so none needs an OCALL. */
#include "trts/spans.h"

#include <errno.h>

#define REGULAR (NSGX_SECINFO_REG | TRTS_READ_WRITE)

static uint32_t lock;
static span_list region;

static bool on_page_fault(const sgx_misc_exinfo_t *fault);

static void open_region(void) {
    trts_lock(&lock);
    const nsgx_layout_entry *entry = EDMM_supported ? trts_find_layout(NSGX_LAYOUT_USER_REGION) : NULL;
    if (entry && !region.start) {
        region.start = trts_base() + entry->offset;
        region.end = region.start + entry->page_count * NSGX_PAGE_SIZE;
        __atomic_store_n(&trts_page_fault_hook, on_page_fault, __ATOMIC_RELEASE);
    }
}

static int close_region(int result) {
    spans_join(&region);
    trts_unlock(&lock);
    return result;
}

/* One operation on allocated pages: `check` returns an errno for a span that it cannot be applied to, and
 * `change` applies it. Nothing changes unless every span passes. */
typedef int (*span_step)(span *pages, uint64_t argument);

static int change_range(const void *address, size_t size, span_step check, span_step change,
                        uint64_t argument) {
    const uint64_t start = (uint64_t)address, end = start + size;
    if (!spans_contain(&region, start, size) || !spans_cover(&region, start, end))
        return EINVAL;
    if (!spans_cut(&region, start, end))
        return ENOMEM;
    int result = 0;
    FOR_EACH_SPAN (pages, &region, start, end)
        result = result ? result : check(pages, argument);
    FOR_EACH_SPAN (pages, &region, start, end)
        result = result ? result : change(pages, argument);
    return result;
}

static int check_backed(span *pages, uint64_t unused) {
    (void)unused;
    return pages->state.kind == SGX_EMA_RESERVE ? EACCES : 0;
}

static int check_commit(span *pages, uint64_t unused) {
    return (pages->state.flags & REGULAR) == REGULAR ? check_backed(pages, unused) : EACCES;
}

static int commit(span *pages, uint64_t unused) {
    (void)unused;
    if (!pages->state.is_committed &&
        !trts_set_pages(pages->start, pages->end - pages->start, pages->state.flags | NSGX_SECINFO_PENDING))
        return ENOMEM;
    pages->state.is_committed = true;
    return 0;
}

static int uncommit(span *pages, uint64_t unused) {
    (void)unused;
    if (pages->state.is_committed &&
        !trts_set_pages(pages->start, pages->end - pages->start, NSGX_SECINFO_TRIM))
        return EFAULT;
    pages->state.is_committed = false;
    return 0;
}

static int check_committed(span *pages, uint64_t unused) {
    if (check_backed(pages, unused) != 0 || !(pages->state.flags & NSGX_SECINFO_REG))
        return EACCES;
    return pages->state.is_committed ? 0 : EINVAL;
}

static int check_writable(span *pages, uint64_t unused) {
    return pages->state.flags == REGULAR && check_committed(pages, unused) == 0 ? 0 : EACCES;
}

static int set_flags(span *pages, uint64_t flags) {
    if (!trts_set_pages(pages->start, pages->end - pages->start, flags))
        return EFAULT;
    pages->state.flags = (uint32_t)flags;
    return 0;
}

static int check_empty(span *pages, uint64_t unused) {
    if (check_commit(pages, unused) != 0 || pages->state.is_committed)
        return EACCES;
    return pages->state.kind == SGX_EMA_COMMIT_ON_DEMAND ? 0 : EINVAL;
}

typedef struct content {
    uint64_t distance; /* from each page to its data */
    nsgx_secinfo secinfo;
} content;

static int fill(span *pages, uint64_t argument) {
    const content *source = (const content *)argument;
    for (uint64_t page = pages->start; page < pages->end; page += NSGX_PAGE_SIZE) {
        if (trts_leaf(NSGX_LEAF_EACCEPTCOPY, (uint64_t)&source->secinfo, page, page + source->distance) !=
            NSGX_LEAF_OK) {
            trts_set_pages(pages->start, pages->end - pages->start, NSGX_SECINFO_TRIM);
            return EFAULT;
        }
    }
    pages->state.flags = (uint32_t)source->secinfo.flags;
    pages->state.is_committed = true;
    return 0;
}

static bool are_permissions(int permissions) {
    return (permissions & ~SGX_EMA_PROT_MASK) == 0 && (permissions == 0 || (permissions & SGX_EMA_PROT_READ));
}

/* Frees the range if all that it overlaps was only reserved. */
static bool take_reserved(uint64_t start, uint64_t end) {
    FOR_EACH_SPAN (pages, &region, start, end)
        if (pages->state.kind != SGX_EMA_RESERVE)
            return false;
    if (!spans_cut(&region, start, end))
        return false;
    spans_remove(&region, start, end);
    return true;
}

static int allocate(uint64_t start, size_t size, int flags, span_state state, void **result) {
    const unsigned alignment_log2 = (unsigned)flags >> SGX_EMA_ALIGNMENT_SHIFT ?: 12;
    const int type = flags & SGX_EMA_PAGE_TYPE_MASK;
    if (state.kind == 0 || size == 0 || size % NSGX_PAGE_SIZE != 0 || alignment_log2 < 12 ||
        alignment_log2 > 46 || start % (1UL << alignment_log2) != 0 ||
        (type != 0 && type != SGX_EMA_PAGE_TYPE_REG))
        return EINVAL;
    if (start && !sgx_is_within_enclave((void *)start, size))
        return EACCES;

    const bool is_fixed = start && (flags & SGX_EMA_FIXED), is_inside = spans_contain(&region, start, size);
    if (!is_inside || !take_reserved(start, start + size)) {
        if (is_fixed)
            return is_inside ? EEXIST : EPERM;
        start = spans_find_room(&region, size, 1UL << alignment_log2);
    }
    span *pages = start ? spans_insert(&region, start, start + size, state) : NULL;
    if (!pages)
        return ENOMEM;
    if (state.kind == SGX_EMA_COMMIT_NOW && commit(pages, 0) != 0) {
        spans_remove(&region, start, start + size);
        return ENOMEM;
    }
    if (result)
        *result = (void *)start;
    return 0;
}

int sgx_mm_alloc(void *address, size_t size, int flags, sgx_enclave_fault_handler_t handler,
                 void *private_data, void **result) {
    const int kinds = flags & (SGX_EMA_RESERVE | SGX_EMA_COMMIT_NOW | SGX_EMA_COMMIT_ON_DEMAND),
              kind = kinds & -kinds;
    const span_state state = {handler, private_data, kind, kind == SGX_EMA_RESERVE ? 0 : REGULAR, false};
    open_region();
    return close_region(allocate((uint64_t)address, size, flags, state, result));
}

/* Like munmap, this passes over holes. */
static int deallocate(uint64_t start, size_t size) {
    const span *first = spans_contain(&region, start, size) ? spans_from(&region, start) : NULL;
    if (!first || first->start >= start + size)
        return EINVAL;
    if (!spans_cut(&region, start, start + size))
        return ENOMEM;
    FOR_EACH_SPAN (pages, &region, start, start + size)
        if (uncommit(pages, 0) != 0)
            return EFAULT;
    spans_remove(&region, start, start + size);
    return 0;
}

int sgx_mm_dealloc(void *address, size_t size) {
    open_region();
    return close_region(deallocate((uint64_t)address, size));
}

int sgx_mm_commit(void *address, size_t size) {
    open_region();
    return close_region(change_range(address, size, check_commit, commit, 0));
}

int sgx_mm_uncommit(void *address, size_t size) {
    open_region();
    return close_region(change_range(address, size, check_backed, uncommit, 0));
}

int sgx_mm_commit_data(void *address, size_t size, uint8_t *data, int permissions) {
    if (!are_permissions(permissions) || (uint64_t)data % NSGX_PAGE_SIZE != 0 ||
        !sgx_is_within_enclave(data, size))
        return EINVAL;
    const content source = {(uint64_t)data - (uint64_t)address, {.flags = NSGX_SECINFO_REG | permissions}};
    open_region();
    return close_region(change_range(address, size, check_empty, fill, (uint64_t)&source));
}

int sgx_mm_modify_permissions(void *address, size_t size, int permissions) {
    if (!are_permissions(permissions))
        return EINVAL;
    open_region();
    return close_region(
        change_range(address, size, check_committed, set_flags, NSGX_SECINFO_REG | permissions));
}

int sgx_mm_modify_type(void *address, size_t size, int type) {
    if (type != SGX_EMA_PAGE_TYPE_TCS)
        return EPERM;
    if (size != NSGX_PAGE_SIZE)
        return EINVAL;
    open_region();
    return close_region(change_range(address, size, check_writable, set_flags, NSGX_SECINFO_TCS));
}

static bool on_page_fault(const sgx_misc_exinfo_t *fault) {
    const uint64_t page = fault->faulting_address & ~(NSGX_PAGE_SIZE - 1);
    open_region();
    const span *pages = spans_from(&region, page);
    const span_state state = pages && pages->start <= page ? pages->state : (span_state){0};

    /* Another thread may have committed the page since the fault; then there is only the retry to do. */

    const uint32_t needed = fault->error_code & NSGX_FAULT_FETCH   ? NSGX_SECINFO_X
                            : fault->error_code & NSGX_FAULT_WRITE ? NSGX_SECINFO_W
                                                                   : NSGX_SECINFO_R;
    const bool is_served =
        !state.handler && (state.flags & needed) &&
        (state.is_committed || (state.kind == SGX_EMA_COMMIT_ON_DEMAND &&
                                change_range((void *)page, NSGX_PAGE_SIZE, check_backed, commit, 0) == 0));
    close_region(0);

    const sgx_pfinfo info = {fault->faulting_address, {fault->error_code}, 0};
    return state.handler ? state.handler(&info, state.handler_data) == SGX_MM_EXCEPTION_CONTINUE_EXECUTION
                         : is_served;
}
