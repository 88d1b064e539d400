/* Reading and writing bytes: finds the node for an offset, and checks it on the way down from the root. */
#include "tlibs/files/file.h"

#include "tlibs/libc/own_memory.h"

#include <errno.h>
#include <string.h>

/* A small read at a random place often spans two nodes, so two in a row say nothing yet. */
enum {
    READ_AHEAD_AFTER = 2
};

/* Brings a node's ciphertext into the batch, with those after it if the file is being read in order. */
static int fill_batch(struct file *file, uint64_t number) {
    struct batch *batch = file->batch;
    file->reads_in_a_row = number == file->last_read + 1 ? file->reads_in_a_row + 1 : 0;
    file->last_read = number;
    if (number - batch->first < batch->count)
        return 0;

    uint64_t left = node_count(file->summary.size) - number;
    size_t count = file->reads_in_a_row >= READ_AHEAD_AFTER ? BATCH_COUNT - number % BATCH_COUNT : 1;
    if (count > left)
        count = left;
    int error = file->storage->read(file->host, number, count, batch->bytes);
    if (error && count > 1) {
        /* The later nodes may so far exist only in the cache. */
        count = 1;
        error = file->storage->read(file->host, number, count, batch->bytes);
    }
    batch->first = number;
    batch->count = error ? 0 : count;
    return error;
}

static int load(struct file *file, struct node *node) {
    if (node->number >= node_count(file->summary.size)) {
        memset(node->bytes, 0, NODE_SIZE);
        return 0;
    }
    int error = fill_batch(file, node->number);
    if (error)
        return error;
    const uint8_t *stored = file->batch->bytes + (node->number - file->batch->first) * NODE_SIZE;
    error = nsgx_pfs_open_node(&file->key_source, stored, node->bytes, key_of(file, node));
    if (error == SGX_ERROR_MAC_MISMATCH)
        file->health = ALTERED;
    return error;
}

static int add_to_cache(struct file *file, uint64_t number, struct node *parent, struct node **node) {
    if (!file->batch && !(file->batch = own_allocate_zeroed(sizeof *file->batch)))
        return ENOMEM;
    while (!(*node = nsgx_pfs_cache_add(&file->cache, number, parent))) {
        int error = file->cache.dirty_count > 0 ? nsgx_pfs_make_room(file) : ENOMEM;
        if (error)
            return error;
    }
    return 0;
}

/* Gives the node, held. Unless `needs_content`, the caller must overwrite all of it at once.
 * The tree of the largest file is ten nodes deep. */
static int fetch(struct file *file, uint64_t number, bool needs_content, struct node **node) {
    *node = nsgx_pfs_cache_find(&file->cache, number);
    if (*node)
        return 0;

    struct node *parent = NULL;
    int error = number == ROOT_NODE ? 0 : fetch(file, key_place_of(number).parent, true, &parent);
    if (error)
        return error;
    error = add_to_cache(file, number, parent, node);
    if (error) {
        if (parent)
            nsgx_pfs_cache_release(&file->cache, parent);
        return error;
    }
    error = needs_content ? load(file, *node) : 0;
    if (error)
        nsgx_pfs_cache_drop(&file->cache, *node);
    return error;
}

/* As much of a range as lies in one place: in `node`, held, or in the header if that is NULL. */
struct piece {
    struct node *node;
    uint8_t *bytes;
    size_t size;
};

static int find_piece(struct file *file, uint64_t offset, size_t size, bool writing, struct piece *piece) {
    if (offset < INLINE_SIZE) {
        size_t room = INLINE_SIZE - offset;
        *piece = (struct piece){NULL, file->summary.data + offset, size < room ? size : room};
        return 0;
    }
    size_t start = (offset - INLINE_SIZE) % NODE_SIZE;
    size_t room = NODE_SIZE - start;
    piece->size = size < room ? size : room;
    int error = fetch(file, data_node_at(offset), !writing || piece->size < NODE_SIZE, &piece->node);
    if (!error)
        piece->bytes = piece->node->bytes + start;
    return error;
}

int nsgx_pfs_read(struct file *file, uint64_t *offset, uint8_t *buffer, size_t size) {
    for (size_t done = 0; done < size;) {
        struct piece piece;
        int error = find_piece(file, *offset, size - done, false, &piece);
        if (error)
            return error;
        memcpy(buffer + done, piece.bytes, piece.size);
        if (piece.node)
            nsgx_pfs_cache_release(&file->cache, piece.node);
        done += piece.size;
        *offset += piece.size;
    }
    return 0;
}

int nsgx_pfs_write(struct file *file, uint64_t *offset, const uint8_t *buffer, size_t size) {
    for (size_t done = 0; done < size;) {
        struct piece piece;
        int error = find_piece(file, *offset, size - done, true, &piece);
        if (error)
            return error;
        memcpy(piece.bytes, buffer + done, piece.size);
        if (piece.node) {
            nsgx_pfs_cache_mark_dirty(&file->cache, piece.node);
            nsgx_pfs_cache_release(&file->cache, piece.node);
        }
        done += piece.size;
        *offset += piece.size;
        if (*offset > file->summary.size)
            file->summary.size = *offset;
        file->changed = true;
    }
    return 0;
}

void nsgx_pfs_forget_nodes(struct file *file) {
    nsgx_pfs_cache_clear(&file->cache);
    own_free(file->batch);
    file->batch = NULL;
}
