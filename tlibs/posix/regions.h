/* The books of mmap. Each mapping is one block of the heap, which goes back when its last page is unmapped.
 * The caller holds one lock around all of these. */
#pragma once

#include "tlibs/posix/file.h"

#include <sys/mman.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define UNMAPPED 0x80

struct region {
    char *start;
    char *end;
    size_t mapped_size;
    bool is_copy;           /* of a file, at least in part */
    bool stays_read_only;   /* shared, but not written back */
    struct nsgx_file *file; /* if changes are written back */
    char *stored;           /* then, the bytes as they were last read or written back */
    int64_t offset;
    /* For each page, so that zero is the usual: its protection ^ READ_WRITE, or UNMAPPED. Unmapped pages are
     * zero and writable. */
    uint8_t states[];
};

/* Zero and writable, or null. */
struct region *nsgx_region_create(size_t size);

/* The first region that ends above the address, or null. */
struct region *nsgx_region_from(const char *address);

static inline uint8_t *state_at(struct region *region, const char *page) {
    return &region->states[(page - region->start) / NSGX_PAGE_SIZE];
}

/* Each acts on whole pages within the region. Protecting maps them; unmapping may free the region. */
bool nsgx_region_protect(struct region *region, char *start, const char *end, int protection);
void nsgx_region_clear(struct region *region, char *start, const char *end);
void nsgx_region_unmap(struct region *region, char *start, const char *end);
long nsgx_region_write_back(struct region *region, char *start, const char *end);

/* For fsync, and as the program ends. It takes the lock itself. */
long nsgx_write_back_mappings(void);
