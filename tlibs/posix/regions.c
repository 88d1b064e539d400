#include "tlibs/posix/regions.h"

#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/heap.h"
#include "trts/runtime.h"

#include <errno.h>
#include <string.h>

static struct region **regions; /* by address */
static size_t count, capacity;

static size_t index_from(const char *address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (regions[middle]->end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct region *nsgx_region_from(const char *address) {
    const size_t index = index_from(address);
    return index < count ? regions[index] : NULL;
}

struct region *nsgx_region_create(size_t size) {
    struct region **grown = nsgx_posix_grow(regions, &capacity, count + 1, sizeof(struct region *));
    regions = grown ?: regions;
    char *start = grown ? nsgx_posix_allocate_aligned(size, NSGX_PAGE_SIZE) : NULL;
    struct region *region = start ? nsgx_posix_allocate(sizeof *region + size / NSGX_PAGE_SIZE) : NULL;
    if (!region) {
        nsgx_posix_free(start);
        return NULL;
    }
    *region = (struct region){.start = start, .end = start + size, .mapped_size = size};
    const size_t index = index_from(start);
    memmove(regions + index + 1, regions + index, (count++ - index) * sizeof(struct region *));
    regions[index] = region;
    return region;
}

/* How many bytes from `start` have the state of the first page. */
static size_t run_at(struct region *region, const char *start, const char *end) {
    const char *page = start;
    while (page < end && *state_at(region, page) == *state_at(region, start))
        page += NSGX_PAGE_SIZE;
    return page - start;
}

static int protection_of(uint8_t state) {
    return (state & ~UNMAPPED) ^ READ_WRITE;
}

bool nsgx_region_protect(struct region *region, char *start, const char *end, int protection) {
    for (size_t size; start < end; start += size) {
        size = run_at(region, start, end);
        uint8_t *state = state_at(region, start);
        if (protection_of(*state) != protection && !nsgx_protect_pages(start, size, protection))
            return false;
        region->mapped_size += *state == UNMAPPED ? size : 0;
        memset(state, protection ^ READ_WRITE, size / NSGX_PAGE_SIZE);
    }
    return true;
}

/* Pages that the heap gets back must be writable, and a program counts on zeros. */
static void insist_on_protection(char *start, size_t size, int protection) {
    if (!nsgx_protect_pages(start, size, protection))
        nsgx_abort("the system has no room for more mappings");
}

void nsgx_region_clear(struct region *region, char *start, const char *end) {
    for (size_t size; start < end; start += size) {
        size = run_at(region, start, end);
        const uint8_t state = *state_at(region, start);
        if (state == UNMAPPED)
            continue;
        if (state != 0)
            insist_on_protection(start, size, READ_WRITE);
        nsgx_clear_pages(start, size);
        if (state != 0)
            insist_on_protection(start, size, protection_of(state));
    }
}

static long write_back_bytes(struct region *region, size_t at, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const long taken = region->file->operations->write(region->file, bytes + done, size - done,
                                                           region->offset + (int64_t)(at + done));
        if (taken <= 0)
            return taken ?: -EIO;
        memcpy(region->stored + at + done, bytes + done, taken);
        done += taken;
    }
    return 0;
}

/* Only the bytes that changed here, since the others may have been written by another way. */
static long write_back_page(struct region *region, size_t at, size_t size) {
    const char *stored = region->stored + at;
    if (memcmp(region->start + at, stored, size) == 0)
        return 0;
    /* Other threads may go on writing. */
    char page[NSGX_PAGE_SIZE];
    memcpy(page, region->start + at, size);
    long result = 0;
    for (size_t first = 0, end = 0; first < size && result == 0; first = ++end) {
        while (end < size && page[end] != stored[end])
            end++;
        result = write_back_bytes(region, at + first, page + first, end - first);
    }
    return result;
}

long nsgx_region_write_back(struct region *region, char *start, const char *end) {
    if (!region->file)
        return 0;
    struct stat status;
    long result = nsgx_file_status(region->file, &status);
    for (; start < end && result == 0; start += NSGX_PAGE_SIZE) {
        const uint8_t state = *state_at(region, start);
        const int64_t at = start - region->start, room = status.st_size - region->offset - at;
        if (room <= 0)
            break;
        if (state != UNMAPPED && (protection_of(state) & PROT_READ))
            result =
                write_back_page(region, at, (size_t)room < NSGX_PAGE_SIZE ? (size_t)room : NSGX_PAGE_SIZE);
    }
    /* Few programs look at what munmap says, and none hears from exit. */
    if (result < 0)
        nsgx_posix_log("changes to a shared mapping could not be written to its file: error %ld", -result);
    return result;
}

static void destroy(struct region *region) {
    const size_t index = index_from(region->start);
    memmove(regions + index, regions + index + 1, (--count - index) * sizeof(struct region *));
    if (region->file)
        nsgx_file_release(region->file);
    nsgx_posix_free(region->stored);
    nsgx_posix_free(region->start);
    nsgx_posix_free(region);
}

void nsgx_region_unmap(struct region *region, char *start, const char *end) {
    nsgx_region_write_back(region, start, end);
    for (size_t size; start < end; start += size) {
        size = run_at(region, start, end);
        uint8_t *state = state_at(region, start);
        if (*state == UNMAPPED)
            continue;
        if (*state != 0)
            insist_on_protection(start, size, READ_WRITE);
        memset(state, UNMAPPED, size / NSGX_PAGE_SIZE);
        region->mapped_size -= size;
        if (region->mapped_size != 0)
            nsgx_clear_pages(start, size);
    }
    if (region->mapped_size == 0)
        destroy(region);
}
