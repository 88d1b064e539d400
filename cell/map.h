/* Maps what a plan lists. nsgx-cell does this to itself; in shared mode urts does it to the app. */
#pragma once

#include "abi/launch.h"
#include "abi/system.h"

#include <errno.h>
#include <linux/falloc.h>
#include <sys/mman.h>

#define NSGX_MAP_ZERO (MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define NSGX_MAP_CONTENT (MAP_FIXED | MAP_PRIVATE | MAP_NORESERVE)
#define NSGX_PUNCH_HOLE (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE)

/* Returns 0 or a negative errno. */
static inline long nsgx_map(uint64_t address, uint64_t size, uint64_t protection, long flags, long file,
                            uint64_t offset) {
    const long result = NSGX_SYSTEM(__NR_mmap, address, size, protection, flags, file, offset);
    return result < 0 ? result : 0;
}

/* perf takes names from a map in /tmp only for code in anonymous memory, so a debug enclave's is a copy.
 * No byte of the file is copied twice: many regions can share one filling, which the service charges once. */
static inline long nsgx_map_content(const nsgx_plan *plan, const nsgx_region *region, int pages_file,
                                    uint64_t *copied_end) {
    if (!(plan->flags & NSGX_PLAN_DEBUG) || !(region->protection & PROT_EXEC) ||
        region->file_offset < *copied_end)
        return nsgx_map(region->address, region->size, region->protection, NSGX_MAP_CONTENT, pages_file,
                        region->file_offset);
    *copied_end = region->file_offset + region->size;
    long result = nsgx_map(region->address, region->size, PROT_READ | PROT_WRITE, NSGX_MAP_ZERO, -1, 0);
    for (uint64_t done = 0; result >= 0 && done < region->size; done += result) {
        result = NSGX_SYSTEM(__NR_pread64, pages_file, region->address + done, region->size - done,
                             region->file_offset + done);
        if (result == 0)
            return -EIO;
    }
    return result < 0 ? result
                      : NSGX_SYSTEM(__NR_mprotect, region->address, region->size, region->protection);
}

static inline long nsgx_map_regions(const nsgx_plan *plan, int pages_file) {
    enum {
        batch_capacity = 64
    };
    nsgx_region batch[batch_capacity];
    uint64_t copied_end = 0;
    for (uint32_t index = 0; index < plan->region_count; index++) {
        if (index % batch_capacity == 0) {
            const uint64_t offset = plan->regions_offset + index * sizeof(nsgx_region);
            const long size = NSGX_SYSTEM(__NR_pread64, pages_file, batch, sizeof batch, offset);
            if (size <= 0)
                return size < 0 ? size : -EIO;
        }
        const nsgx_region *region = &batch[index % batch_capacity];
        const long result = region->file_offset ? nsgx_map_content(plan, region, pages_file, &copied_end)
                                                : nsgx_map(region->address, region->size, region->protection,
                                                           NSGX_MAP_ZERO, -1, 0);
        if (result < 0)
            return result;
    }
    return 0;
}

/* The first instruction of the cell's code. It needs no stack. `files` is indexed by nsgx_cell_file, and
 * the range, if not empty, is the caller's own image, to be unmapped. */
typedef void (*nsgx_cell_start)(const int *files, uint64_t boot_address, uint64_t boot_size);
