/* The decrypted nodes of one file. A node stays while anything holds it: a caller, a cached child, or its
 * own unwritten changes. Of the rest, the one released longest ago makes way first. */
#pragma once

#include "tlibs/files/format.h"

#include <stdbool.h>

struct node {
    uint64_t number;
    struct node *parent; /* NULL for the root */
    struct node *next_in_bucket;
    struct node *older, *newer; /* among the nodes that nothing holds */
    uint32_t holder_count;
    bool dirty; /* If so, so is the parent. */
    union {
        uint8_t bytes[NODE_SIZE];
        struct node_key keys[DATA_PER_BRANCH + BRANCHES_PER_BRANCH];
    };
};

/* All zero but for `limit` is an empty cache. Memory is taken as it fills. */
struct cache {
    size_t limit;
    size_t count;
    size_t table_size; /* of `buckets` and of `dirty`: a power of two, and at least `count` */
    struct node **buckets;
    struct node **dirty;
    size_t dirty_count;
    struct node *oldest, *newest;
};

/* The node, held, or NULL. */
struct node *nsgx_pfs_cache_find(struct cache *cache, uint64_t number);

/* A held node with undefined content, which takes over the caller's hold on `parent`.
 * NULL if the cache or the heap is full and every node is held. */
struct node *nsgx_pfs_cache_add(struct cache *cache, uint64_t number, struct node *parent);

/* Undoes nsgx_pfs_cache_add, and releases the parent. */
void nsgx_pfs_cache_drop(struct cache *cache, struct node *node);

void nsgx_pfs_cache_release(struct cache *cache, struct node *node);

/* Marks a held node and its ancestors as changed. */
void nsgx_pfs_cache_mark_dirty(struct cache *cache, struct node *node);

/* Sorts `dirty` by number, and gives how many of them are below `number`. */
size_t nsgx_pfs_cache_sort_dirty(struct cache *cache, uint64_t number);

/* Marks all but the first `kept_count` nodes of the sorted `dirty` as written. */
void nsgx_pfs_cache_mark_clean(struct cache *cache, size_t kept_count);

/* Wipes and frees everything, changed or not. */
void nsgx_pfs_cache_clear(struct cache *cache);
