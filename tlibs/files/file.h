/* An open protected file, as an array of bytes. Not thread-safe: stream.c adds the lock and the position.
 * Functions give 0, an errno value or an sgx_status_t. */
#pragma once

#include "tlibs/files/cache.h"
#include "tlibs/files/cipher.h"
#include "tlibs/files/host.h"

/* The most nodes that one OCALL moves. Intel's runtime carves OCALL buffers from the app's stack. */
enum {
    BATCH_COUNT = 16
};

/* Ciphertext on its way in or out. After a read it still holds the nodes [first, first + count). */
struct batch {
    uint64_t first;
    size_t count;
    uint8_t bytes[BATCH_COUNT * sizeof(struct journal_record)];
};

enum health {
    HEALTHY,
    STALLED, /* Storing failed. Nothing is lost, but nothing may change until a commit has worked. */
    ALTERED, /* A node failed its check. Nothing more is read or written. */
};

struct file {
    const struct storage *storage;
    struct host_file *host;
    char *journal_path;
    bool writable;
    enum health health;
    struct key_source key_source;

    /* The version on disk: its header, and the number of nodes that belong to it. */
    struct header header;
    uint64_t committed_count;
    bool journal_needed; /* An unfinished commit may have overwritten some of those nodes. */

    /* The version in memory. */
    struct summary summary;
    struct cache cache;
    bool changed;

    struct batch *batch; /* There whenever the cache is not empty. */
    uint64_t last_read;
    unsigned reads_in_a_row;
};

static inline struct node_key *key_of(struct file *file, const struct node *node) {
    return node->parent ? &node->parent->keys[key_place_of(node->number).index] : &file->summary.root;
}

/* ---- open.c ---- */

enum opening {
    OPEN_EXISTING,
    OPEN_OR_CREATE,
    OPEN_AFRESH,
};

/* `file` is all zero but for writable, key_source and cache.limit. Close it even if this fails. */
int nsgx_pfs_open(struct file *file, const char *path, enum opening opening);

/* Frees and wipes the file, without committing. */
int nsgx_pfs_close(struct file *file);

/* ---- tree.c ---- */

/* Move `size` bytes at *offset, and advance it by as many as were moved, also on failure.
 * A read lies inside the file; a write starts inside it or at its end. */
int nsgx_pfs_read(struct file *file, uint64_t *offset, uint8_t *buffer, size_t size);
int nsgx_pfs_write(struct file *file, uint64_t *offset, const uint8_t *buffer, size_t size);

/* Wipes and frees the cached nodes, changed or not. */
void nsgx_pfs_forget_nodes(struct file *file);

/* ---- commit.c. On failure the file is STALLED ---- */

/* Makes the version in memory the version on disk, in one step as far as a crash can show. */
int nsgx_pfs_commit(struct file *file);

/* Writes at least half of the changed nodes, so that the cache can reuse them. */
int nsgx_pfs_make_room(struct file *file);
