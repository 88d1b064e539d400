/* Which pages a snapshot need not read: those that are still as they were mapped.
 *
 * A table in the EPCM file says what each page was mapped from, and the kernel's page map says whether it has
 * been written since. A cell that could not open its page map knows only of its housed heap. */
#include "cell/cloning/cloning.h"
#include "cell/failure.h"

#define EPCM NSGX_CELL_FD(NSGX_FILE_EPCM)

/* From the kernel's admin-guide/mm/pagemap. */
#define IS_PRESENT (1UL << 63)
#define IS_SWAPPED (1UL << 62)
#define IS_THE_FILES (1UL << 61)

/* So that a table that was never written knows nothing. */
static uint8_t toggle(uint8_t source_or_entry) {
    return source_or_entry ^ CELL_UNKNOWN_SOURCE;
}

static bool read_entries(uint64_t address, uint8_t *entries, uint64_t count) {
    const uint64_t offset =
        nsgx_epcm_sources_offset(&cell_plan) + cell_layer_offset(address) / NSGX_PAGE_SIZE;
    return NSGX_SYSTEM(__NR_pread64, EPCM, entries, count, offset) == (long)count;
}

void cell_note_source(nsgx_range pages, enum cell_source source) {
    if (cell_has(NSGX_PLAN_CLONEABLE))
        nsgx_require(NSGX_CELL_FD(NSGX_FILE_MONITOR),
                     cell_fill_table(nsgx_epcm_sources_offset(&cell_plan), pages, toggle(source)),
                     "record where its pages come from");
}

/* A write gives the process a page of its own, which is then in memory or in swap. */
static uint64_t count_unwritten(uint64_t address, uint64_t most) {
    uint64_t entries[CELL_PAGE_BATCH], count = 0;
    const long size = (long)(most * sizeof *entries);
    if (NSGX_SYSTEM(__NR_pread64, NSGX_PAGE_MAP_FD, entries, size,
                    address / NSGX_PAGE_SIZE * sizeof *entries) != size)
        return 0;
    while (count < most && !(entries[count] & IS_SWAPPED) &&
           (entries[count] & (IS_PRESENT | IS_THE_FILES)) != IS_PRESENT)
        count++;
    return count;
}

uint64_t cell_find_unchanged(nsgx_range pages, enum cell_source *source) {
    uint8_t entries[CELL_PAGE_BATCH];
    const uint64_t most = cell_least(pages.size / NSGX_PAGE_SIZE, CELL_PAGE_BATCH);
    *source = read_entries(pages.address, entries, most) ? toggle(entries[0]) : CELL_UNKNOWN_SOURCE;
    if (*source == CELL_UNKNOWN_SOURCE)
        return 0;
    const uint64_t count = cell_end_of_run(entries, 0, most);
    if (*source == CELL_OWN_LAYER)
        return cell_find_housed((nsgx_range){pages.address, count * NSGX_PAGE_SIZE}, source);
    return count_unwritten(pages.address, count) * NSGX_PAGE_SIZE;
}
