/* mmap and its kin, within the heap. A mapping of a file is a copy. */
#include "tlibs/libc/sync/lock.h"
#include "tlibs/posix/calls.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/heap.h"
#include "tlibs/posix/policy.h"
#include "tlibs/posix/regions.h"

#include <fcntl.h>
#include <sgx_trts.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_MAPPING (1UL << 46)

static volatile uint32_t lock;

static size_t whole_pages(size_t size) {
    return (size + NSGX_PAGE_SIZE - 1) & ~(NSGX_PAGE_SIZE - 1);
}

static bool is_range(const char *start, size_t size) {
    return (uintptr_t)start % NSGX_PAGE_SIZE == 0 && (uintptr_t)start < 2 * LARGEST_MAPPING &&
           size <= LARGEST_MAPPING;
}

/* The result is a protection that a page can have, or an error. */
static long check_protection(int protection) {
    if (protection & ~(READ_WRITE | PROT_EXEC))
        return -EINVAL;
    if ((protection & PROT_EXEC) && !policy_has(NSGX_POLICY_EXECUTABLE_MEMORY)) {
        nsgx_posix_log(
            "refused to make memory executable; to allow it, add to the policy: \"executable_memory\": true");
        return -EACCES;
    }
    return protection ? protection | PROT_READ : 0;
}

/* The region that holds all of the range, or null. */
static struct region *region_around(const char *start, size_t size) {
    struct region *region = nsgx_region_from(start);
    return region && region->start <= start && start + size <= region->end ? region : NULL;
}

/* Calls `act` for the part of each region that lies in the range, until one fails. */
static long for_each_part(char *start, size_t size, long (*act)(struct region *, char *, const char *)) {
    if (!is_range(start, size))
        return -EINVAL;
    char *end = start + whole_pages(size);
    long result = 0;
    lock_acquire(&lock);
    for (struct region *region;
         result == 0 && start < end && (region = nsgx_region_from(start)) && region->start < end;) {
        char *first = start > region->start ? start : region->start;
        start = end < region->end ? end : region->end;
        result = act(region, first, start);
    }
    lock_release(&lock);
    return result;
}

static long unmap_part(struct region *region, char *start, const char *end) {
    nsgx_region_unmap(region, start, end);
    return 0;
}

static long unmap(char *start, size_t size) {
    return size == 0 ? -EINVAL : for_each_part(start, size, unmap_part);
}

/* Nothing would keep a copy and its file alike, so a shared mapping is given only where a program is unlikely
 * to depend on that: of a file that it only reads, or as the way in which it writes a private file. */
static long check_file(const struct nsgx_file *file, int protection, bool is_shared) {
    if (!file)
        return -EBADF;
    const int access = file->flags & O_ACCMODE;
    if (access == O_WRONLY || (is_shared && (protection & PROT_WRITE) && access == O_RDONLY))
        return -EACCES;
    if (!file->operations->read)
        return -ENODEV;
    if (!is_shared || access == O_RDONLY || (file->host < 0 && (protection & PROT_WRITE)))
        return 0;
    nsgx_posix_log("a shared mapping of a file that is open for writing is not supported here");
    return -ENODEV;
}

static long map_locked(char *start, size_t size, int protection, int flags, struct nsgx_file *file,
                       int64_t offset) {
    const bool writes_back = file && (flags & MAP_SHARED) && (protection & PROT_WRITE);
    struct region *region = flags & MAP_FIXED ? region_around(start, size) : nsgx_region_create(size);
    if (!region || ((flags & MAP_FIXED) && (writes_back || region->file)))
        return -ENOMEM;
    if (flags & MAP_FIXED)
        nsgx_region_clear(region, start, start + size);
    else
        start = region->start;
    long result = 0;
    if (file)
        result = nsgx_region_protect(region, start, start + size, READ_WRITE)
                     ? file->operations->read(file, start, size, offset)
                     : -ENOMEM;
    if (result >= 0 && writes_back) {
        region->stored = nsgx_posix_allocate_aligned(size, NSGX_PAGE_SIZE);
        if (region->stored)
            memcpy(region->stored, start, result);
        else
            result = -ENOMEM;
    }
    if (result < 0 || !nsgx_region_protect(region, start, start + size, protection)) {
        nsgx_region_unmap(region, start, start + size);
        return result == -ESPIPE || result == -EISDIR ? -ENODEV : result < 0 ? result : -ENOMEM;
    }
    region->is_copy |= file != NULL;
    /* Part of a region may be mapped anew, and the rest must not lose its freedom. */
    if (start == region->start && start + size == region->end)
        region->stays_read_only = file && (flags & MAP_SHARED) && !writes_back;
    if (writes_back) {
        __atomic_add_fetch(&file->references, 1, __ATOMIC_RELAXED);
        region->file = file;
        region->offset = offset;
    }
    return (long)start;
}

static long map(char *start, size_t size, int wanted, int flags, int descriptor, int64_t offset) {
    if (size == 0 || offset < 0 || offset % NSGX_PAGE_SIZE != 0 || !(flags & (MAP_SHARED | MAP_PRIVATE)) ||
        ((flags & MAP_FIXED) && !is_range(start, 0)))
        return -EINVAL;
    if (size > LARGEST_MAPPING || offset > INT64_MAX / 2 ||
        (flags & (MAP_FIXED_NOREPLACE | MAP_32BIT | MAP_HUGETLB)))
        return -ENOMEM;
    const long protection = check_protection(wanted);
    if (protection < 0)
        return protection;
    struct nsgx_file *file = flags & MAP_ANONYMOUS ? NULL : nsgx_file_at(descriptor);
    long result = flags & MAP_ANONYMOUS ? 0 : check_file(file, wanted, flags & MAP_SHARED);
    if (result == 0) {
        lock_acquire(&lock);
        result = map_locked(start, whole_pages(size), (int)protection, flags, file, offset);
        lock_release(&lock);
    }
    if (file)
        nsgx_file_release(file);
    return result;
}

static long protect_locked(char *start, const char *end, int protection) {
    for (const char *stop; start < end; start = (char *)stop) {
        struct region *region = nsgx_region_from(start);
        if (region && region->start <= start) {
            stop = end < region->end ? end : region->end;
            if (region->stays_read_only && (protection & PROT_WRITE))
                return -EACCES;
            /* Pages that cannot be read cannot be written back later. */
            if ((protection == 0 && nsgx_region_write_back(region, start, stop) < 0) ||
                memchr(state_at(region, start), UNMAPPED, (stop - start) / NSGX_PAGE_SIZE) ||
                !nsgx_region_protect(region, start, stop, protection))
                return -ENOMEM;
        } else { /* the program's own data, or a block from malloc */
            stop = region && region->start < end ? region->start : end;
            if (!nsgx_protect_pages(start, stop - start, protection))
                return -ENOMEM;
        }
    }
    return 0;
}

static long protect(char *start, size_t size, int wanted) {
    long result = is_range(start, size) ? check_protection(wanted) : -EINVAL;
    if (result < 0)
        return result;
    lock_acquire(&lock);
    result = protect_locked(start, start + whole_pages(size), (int)result);
    lock_release(&lock);
    return result;
}

static long remap_locked(char *start, size_t size, size_t new_size, int flags) {
    struct region *region = region_around(start, size);
    const uint8_t *states = region ? state_at(region, start) : NULL;
    if (!region || *states == UNMAPPED || memcmp(states, states + 1, size / NSGX_PAGE_SIZE - 1) != 0)
        return -EFAULT;
    if (new_size <= size) {
        nsgx_region_unmap(region, start + new_size, start + size);
        return (long)start;
    }
    const int protection = *states ^ READ_WRITE;
    struct region *larger =
        (flags & MREMAP_MAYMOVE) && !region->is_copy ? nsgx_region_create(new_size) : NULL;
    if (!larger)
        return -ENOMEM;
    if (nsgx_region_protect(region, start, start + size, protection | PROT_READ)) {
        memcpy(larger->start, start, size);
        if (nsgx_region_protect(larger, larger->start, larger->end, protection)) {
            nsgx_region_unmap(region, start, start + size);
            return (long)larger->start;
        }
    }
    nsgx_region_unmap(larger, larger->start, larger->end);
    return -ENOMEM;
}

static long remap(char *start, size_t size, size_t new_size, int flags) {
    if (!is_range(start, size) || !is_range(start, new_size) || size == 0 || new_size == 0 ||
        (flags & ~MREMAP_MAYMOVE))
        return -EINVAL;
    lock_acquire(&lock);
    const long result = remap_locked(start, whole_pages(size), whole_pages(new_size), flags);
    lock_release(&lock);
    return result;
}

static long forget_part(struct region *region, char *start, const char *end) {
    if (!region->is_copy)
        nsgx_region_clear(region, start, end);
    return 0;
}

static long advise(char *start, size_t size, int advice) {
    if (advice == MADV_DONTNEED || advice == MADV_FREE)
        return for_each_part(start, size, forget_part);
    return is_range(start, size) && advice != MADV_REMOVE ? 0 : -EINVAL;
}

static long synchronise_part(struct region *region, char *start, const char *end) {
    struct nsgx_file *file = region->file;
    return nsgx_region_write_back(region, start, end)
               ?: file && file->operations->sync ? file->operations->sync(file)
                                                 : 0;
}

static long synchronise(char *start, size_t size) {
    return for_each_part(start, size, synchronise_part);
}

long nsgx_write_back_mappings(void) {
    long result = 0;
    lock_acquire(&lock);
    for (struct region *region = nsgx_region_from(NULL); region; region = nsgx_region_from(region->end))
        result = nsgx_region_write_back(region, region->start, region->end) ?: result;
    lock_release(&lock);
    return result;
}

static long set_break(char *wanted) {
    char *current = sbrk(0);
    return (long)(wanted && sgx_is_within_enclave(wanted, 0) && sbrk(wanted - current) == current ? wanted
                                                                                                  : sbrk(0));
}

const struct system_call nsgx_memory_calls[] = {
    CALL(mmap, map, 0),       CALL(munmap, unmap, 0),      CALL(mprotect, protect, 0), CALL(mremap, remap, 0),
    CALL(madvise, advise, 0), CALL(msync, synchronise, 0), CALL(brk, set_break, 0),    END_OF_CALLS,
};
