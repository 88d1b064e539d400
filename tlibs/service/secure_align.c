/* Placing an object so that its secrets avoid the exposed bytes of every cache line. */
#include <sgx_secure_align_api.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool are_disjoint_parts(size_t size, const align_req_t *secrets, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const align_req_t *part = &secrets[i];
        if (part->len > size || part->offset > size - part->len)
            return false;
        for (const align_req_t *other = secrets; other < part; other++) {
            if (part->len > 0 && other->len > 0 && part->offset < other->offset + other->len &&
                other->offset < part->offset + part->len)
                return false;
        }
    }
    return true;
}

static bool is_safe_at(size_t shift, const align_req_t *secrets, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (NSGX_SECRET_IS_EXPOSED(shift + secrets[i].offset, secrets[i].len))
            return false;
    }
    return true;
}

typedef struct {
    size_t boundary; /* the object goes `shift` bytes past a multiple of this */
    size_t shift;
} placement;

static bool place(size_t size, size_t alignment, const align_req_t *secrets, size_t count, placement *found) {
    const align_req_t whole = {.offset = 0, .len = size};
    if (secrets == NULL && count == 0) {
        secrets = &whole;
        count = 1;
    }
    if (size == 0 || alignment == 0 || (alignment & (alignment - 1)) != 0 || secrets == NULL || count == 0 ||
        !are_disjoint_parts(size, secrets, count))
        return false;
    found->boundary = alignment > NSGX_CACHE_LINE ? alignment : NSGX_CACHE_LINE;
    for (found->shift = 0; found->shift < NSGX_CACHE_LINE; found->shift += alignment) {
        if (is_safe_at(found->shift, secrets, count))
            return true;
    }
    return false;
}

/* How far past `start` the first address with that placement is. */
static size_t distance_to(const void *start, placement where) {
    return (where.shift - (uintptr_t)start) & (where.boundary - 1);
}

void *sgx_aligned_malloc(size_t size, size_t alignment, align_req_t *secrets, size_t count) {
    placement where;
    size_t total = 0;
    if (!place(size, alignment, secrets, count, &where) ||
        __builtin_add_overflow(size, where.boundary + sizeof(void *), &total))
        return NULL;
    uint8_t *block = malloc(total);
    if (block == NULL)
        return NULL;
    uint8_t *object = block + sizeof block;
    object += distance_to(object, where);
    memcpy(object - sizeof block, &block, sizeof block);
    return object;
}

void sgx_aligned_free(void *object) {
    if (object == NULL)
        return;
    void *block;
    memcpy(&block, (uint8_t *)object - sizeof block, sizeof block);
    free(block);
}

void *sgx_get_aligned_ptr(void *buffer, size_t buffer_size, size_t size, size_t alignment,
                          align_req_t *secrets, size_t count) {
    placement where;
    if (buffer == NULL || size > buffer_size || (uintptr_t)buffer > UINTPTR_MAX - buffer_size ||
        !place(size, alignment, secrets, count, &where))
        return NULL;
    const size_t distance = distance_to(buffer, where);
    return distance <= buffer_size - size ? (uint8_t *)buffer + distance : NULL;
}
