/* sgx_rsrv_mem_mngr.h. Free pages are kept absent, so every allocation starts as zero. */
#include "trts/spans.h"

#include <errno.h>
#include <sgx_rsrv_mem_mngr.h>

__attribute__((visibility("default"))) size_t g_peak_rsrv_mem_committed;

static uint32_t lock;
static span_list region;

void *get_rsrv_base(void) {
    return (void *)(trts_base() + trts_global_data.reserved_offset);
}

size_t get_rsrv_size(void) {
    return trts_global_data.reserved_size + (EDMM_supported ? trts_layout_size(NSGX_LAYOUT_RSRV_MAX) : 0);
}

static void open_region(void) {
    trts_lock(&lock);
    region.start = (uint64_t)get_rsrv_base();
    region.end = region.start + get_rsrv_size();
}

static void close_region(void) {
    spans_join(&region);
    trts_unlock(&lock);
}

sgx_status_t sgx_get_rsrv_mem_info(void **start, size_t *max_size) {
    if (!start && !max_size)
        return SGX_ERROR_INVALID_PARAMETER;
    if (start)
        *start = get_rsrv_size() ? get_rsrv_base() : NULL;
    if (max_size)
        *max_size = get_rsrv_size();
    return SGX_SUCCESS;
}

static int allocate(uint64_t *start, size_t size) {
    if (size == 0 || (*start | size) % NSGX_PAGE_SIZE != 0 ||
        (*start && !spans_contain(&region, *start, size)))
        return EINVAL;
    const span *next = spans_from(&region, *start);
    if (*start && next && next->start < *start + size)
        return ENOMEM;
    *start = *start ?: spans_find_room(&region, size, NSGX_PAGE_SIZE);
    if (!*start || !spans_insert(&region, *start, *start + size, (span_state){0}))
        return ENOMEM;

    /* Pages from the load may still be there. */
    const uint64_t executable = trts_global_data.reserved_executable && !EDMM_supported ? NSGX_SECINFO_X : 0;
    if (!trts_set_pages(*start, size, NSGX_SECINFO_TRIM) ||
        !trts_set_pages(*start, size, TRTS_NEW_PAGES | executable)) {
        spans_remove(&region, *start, *start + size);
        return ENOMEM;
    }
    if (*start + size - region.start > g_peak_rsrv_mem_committed)
        g_peak_rsrv_mem_committed = *start + size - region.start;
    return 0;
}

void *sgx_alloc_rsrv_mem_ex(void *address, size_t size) {
    uint64_t start = (uint64_t)address;
    open_region();
    const int error = allocate(&start, size);
    close_region();
    if (error == 0)
        return (void *)start;
    errno = error;
    return NULL;
}

void *sgx_alloc_rsrv_mem(size_t size) {
    return sgx_alloc_rsrv_mem_ex(NULL, size);
}

static bool is_allocated(uint64_t start, size_t size) {
    return spans_contain(&region, start, size) && spans_cover(&region, start, start + size);
}

int sgx_free_rsrv_mem(void *address, size_t size) {
    const uint64_t start = (uint64_t)address;
    open_region();
    const bool is_freed = is_allocated(start, size) && spans_cut(&region, start, start + size) &&
                          trts_set_pages(start, size, NSGX_SECINFO_TRIM);
    if (is_freed)
        spans_remove(&region, start, start + size);
    close_region();
    if (is_freed)
        return 0;
    errno = EINVAL;
    return -1;
}

sgx_status_t sgx_tprotect_rsrv_mem(void *address, size_t size, int permissions) {
    const bool may_execute = EDMM_supported || trts_global_data.reserved_executable;
    const int allowed = SGX_PROT_READ | SGX_PROT_WRITE | (may_execute ? SGX_PROT_EXEC : 0);
    open_region();
    const bool is_done = (permissions & ~allowed) == 0 && is_allocated((uint64_t)address, size) &&
                         trts_set_pages((uint64_t)address, size, NSGX_SECINFO_REG | permissions);
    close_region();
    return is_done ? SGX_SUCCESS : SGX_ERROR_INVALID_PARAMETER;
}
