/* The layer's own memory. It comes from under malloc, which a program may replace with one that calls mmap.
 */
#include "tlibs/posix/heap.h"

#include "tlibs/libc/heap/cache.h"
#include "tlibs/libc/own_memory.h"

#include <string.h>

#define SMALLEST_DISCARD (256UL << 10)

void nsgx_clear_pages(char *pages, size_t size) {
    if (size < SMALLEST_DISCARD || !nsgx_discard_pages(pages, size))
        memset(pages, 0, size);
}

void *nsgx_posix_allocate_aligned(size_t size, size_t alignment) {
    if (size > LARGEST_REQUEST)
        return NULL;
    nsgx_heap_attach();
    for (bool flushed = false;; flushed = true) {
        nsgx_arena_lock();
        const char *untouched = nsgx_arena_untouched();
        struct chunk *chunk = alignment > CHUNK_ALIGNMENT
                                  ? nsgx_arena_allocate_aligned(chunk_size_for(size), alignment)
                                  : nsgx_arena_allocate(chunk_size_for(size));
        nsgx_arena_unlock();
        if (chunk) {
            char *memory = chunk_memory(chunk);
            if (memory < untouched && alignment == NSGX_PAGE_SIZE)
                nsgx_clear_pages(memory, size);
            else if (memory < untouched)
                memset(memory, 0, memory + size < untouched ? size : (size_t)(untouched - memory));
            return memory;
        }
        if (flushed) {
            nsgx_note_heap_exhausted(size);
            return NULL;
        }
        nsgx_cache_flush_all();
    }
}

void *nsgx_posix_allocate(size_t size) {
    return nsgx_posix_allocate_aligned(size, CHUNK_ALIGNMENT);
}

void nsgx_posix_free(void *memory) {
    if (!memory)
        return;
    nsgx_arena_lock();
    nsgx_arena_free(chunk_at(memory, -(ptrdiff_t)CHUNK_HEADER_SIZE));
    nsgx_arena_unlock();
}

void *nsgx_layer_allocate(size_t size, size_t alignment) {
    return nsgx_heap_allocate(size, alignment);
}

void nsgx_layer_free(void *memory) {
    nsgx_heap_free(memory);
}

char *nsgx_posix_copy(const char *text) {
    const size_t size = strlen(text) + 1;
    char *copy = nsgx_posix_allocate(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void *nsgx_posix_grow(void *array, size_t *capacity, size_t needed, size_t element_size) {
    if (needed <= *capacity)
        return array;
    const size_t larger = needed < 32 ? 64 : 2 * needed;
    void *copy = nsgx_posix_allocate(larger * element_size);
    if (!copy)
        return NULL;
    if (array)
        memcpy(copy, array, *capacity * element_size);
    nsgx_posix_free(array);
    *capacity = larger;
    return copy;
}
