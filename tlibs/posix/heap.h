/* More forms of nsgx_posix_allocate. Each returns null if memory is short. */
#pragma once

#include "tlibs/posix/file.h"

/* If `alignment` is a page, `size` is whole pages. */
void *nsgx_posix_allocate_aligned(size_t size, size_t alignment);
char *nsgx_posix_copy(const char *text);

/* The array, perhaps moved, with room for `needed` elements. New ones are zero. A failure changes nothing. */
void *nsgx_posix_grow(void *array, size_t *capacity, size_t needed, size_t element_size);

/* Zeroes writable pages. Many are given back to the system. */
void nsgx_clear_pages(char *pages, size_t size);
