#include "tlibs/files/cache.h"

#include "tlibs/libc/own_memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_TABLE_SIZE = 64,
    HEAP_MARGIN = 8192,
};

static struct node **bucket_of(const struct cache *cache, uint64_t number) {
    /* Fibonacci hashing, so that reading at a fixed stride does not fill one bucket. */
    return &cache->buckets[(number * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (cache->table_size - 1)];
}

static void enter(struct cache *cache, struct node *node) {
    struct node **bucket = bucket_of(cache, node->number);
    node->next_in_bucket = *bucket;
    *bucket = node;
}

/* Takes a node out of the table, and lets go of its parent. */
static void withdraw(struct cache *cache, struct node *node) {
    struct node **link = bucket_of(cache, node->number);
    while (*link != node)
        link = &(*link)->next_in_bucket;
    *link = node->next_in_bucket;
    if (node->parent)
        nsgx_pfs_cache_release(cache, node->parent);
}

static void hold(struct cache *cache, struct node *node) {
    if (node->holder_count++ > 0)
        return;
    *(node->older ? &node->older->newer : &cache->oldest) = node->newer;
    *(node->newer ? &node->newer->older : &cache->newest) = node->older;
}

void nsgx_pfs_cache_release(struct cache *cache, struct node *node) {
    if (--node->holder_count > 0)
        return;
    node->older = cache->newest;
    node->newer = NULL;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = node;
    cache->newest = node;
}

struct node *nsgx_pfs_cache_find(struct cache *cache, uint64_t number) {
    if (cache->count == 0)
        return NULL;
    struct node *node = *bucket_of(cache, number);
    while (node && node->number != number)
        node = node->next_in_bucket;
    if (node)
        hold(cache, node);
    return node;
}

/* `dirty` grows here too, ahead of need, so that marking a node cannot fail. */
static bool grow_tables(struct cache *cache) {
    size_t old_size = cache->table_size;
    size_t size = old_size ? 2 * old_size : FIRST_TABLE_SIZE;
    struct node **tables = own_allocate_zeroed(2 * size * sizeof(struct node *));
    if (!tables)
        return false;
    for (size_t i = 0; i < cache->dirty_count; i++)
        tables[size + i] = cache->dirty[i];

    struct node **old_buckets = cache->buckets;
    cache->buckets = tables;
    cache->dirty = tables + size;
    cache->table_size = size;
    for (size_t i = 0; i < old_size; i++) {
        for (struct node *node = old_buckets[i], *next; node; node = next) {
            next = node->next_in_bucket;
            enter(cache, node);
        }
    }
    own_free(old_buckets);
    return true;
}

static struct node *allocate(struct cache *cache) {
    if (cache->count == cache->limit || (cache->count == cache->table_size && !grow_tables(cache)))
        return NULL;
    /* The cipher needs some heap as well, or a full cache could never be stored. */
    void *volatile margin = own_allocate(HEAP_MARGIN);
    struct node *node = margin ? own_allocate(sizeof *node) : NULL;
    own_free(margin);
    if (node)
        cache->count++;
    return node;
}

static void destroy(struct node *node) {
    memset_s(node, sizeof *node, 0, sizeof *node);
    own_free(node);
}

struct node *nsgx_pfs_cache_add(struct cache *cache, uint64_t number, struct node *parent) {
    struct node *node = allocate(cache);
    if (!node) {
        node = cache->oldest;
        if (!node)
            return NULL;
        hold(cache, node);
        withdraw(cache, node);
    }
    node->number = number;
    node->parent = parent;
    node->holder_count = 1;
    node->dirty = false;
    enter(cache, node);
    return node;
}

void nsgx_pfs_cache_drop(struct cache *cache, struct node *node) {
    withdraw(cache, node);
    destroy(node);
    cache->count--;
}

void nsgx_pfs_cache_mark_dirty(struct cache *cache, struct node *node) {
    for (; node && !node->dirty; node = node->parent) {
        node->dirty = true;
        hold(cache, node);
        cache->dirty[cache->dirty_count++] = node;
    }
}

static int by_number(const void *left, const void *right) {
    uint64_t a = (*(struct node *const *)left)->number;
    uint64_t b = (*(struct node *const *)right)->number;
    return (a > b) - (a < b);
}

size_t nsgx_pfs_cache_sort_dirty(struct cache *cache, uint64_t number) {
    if (cache->dirty_count > 1)
        qsort(cache->dirty, cache->dirty_count, sizeof(struct node *), by_number);
    size_t count = 0;
    while (count < cache->dirty_count && cache->dirty[count]->number < number)
        count++;
    return count;
}

void nsgx_pfs_cache_mark_clean(struct cache *cache, size_t kept_count) {
    for (size_t i = kept_count; i < cache->dirty_count; i++) {
        cache->dirty[i]->dirty = false;
        nsgx_pfs_cache_release(cache, cache->dirty[i]);
    }
    cache->dirty_count = kept_count;
}

void nsgx_pfs_cache_clear(struct cache *cache) {
    for (size_t i = 0; i < cache->table_size; i++) {
        for (struct node *node = cache->buckets[i], *next; node; node = next) {
            next = node->next_in_bucket;
            destroy(node);
        }
    }
    own_free(cache->buckets);
    *cache = (struct cache){.limit = cache->limit};
}
