/* A protected file on disk: version 1.0, as Intel's SDK has written it since 2.18. Little-endian.
 *
 * The file is a row of 4 KiB nodes that form a tree. Each node is encrypted with AES-128-GCM under a key
 * that is used once, and its parent holds that key and the tag.
 *
 *     0        the header: name, size, the first 3 KiB of data, and the key of node 1
 *     1        branch 0: the keys of the next 96 nodes, then of branches 1 to 32
 *     2..97    data
 *     98       branch 1: the keys of the next 96 nodes, then of branches 33 to 64
 *     ...
 *
 * So a parent always has a lower number than its children. Nodes past those that the size needs mean
 * nothing: an interrupted writer leaves them behind.
 *
 * Version 1.1 is ours, for files that are not encrypted. Nodes are stored as they are, a parent holds a
 * child's SHA-256 in the place of key and tag, and the header's tag is the first half of the summary's. */
#pragma once

#include <sgx_key.h>
#include <sgx_tcrypto.h>

#include <stddef.h>
#include <stdint.h>

#define FILE_MAGIC UINT64_C(0x5347585f46494c45)
#define JOURNAL_SUFFIX "_recovery"

enum {
    MAJOR_VERSION = 1,
    MINOR_VERSION = 0,
    UNENCRYPTED_MINOR_VERSION = 1,
    NODE_SIZE = 4096,
    NAME_SIZE = 260,
    INLINE_SIZE = 3072,
    DATA_PER_BRANCH = 96,
    BRANCHES_PER_BRANCH = 32,
    BRANCH_STRIDE = 1 + DATA_PER_BRANCH,
    ROOT_NODE = 1,
};

#pragma pack(push, 1)

/* What opens one node. */
struct node_key {
    sgx_aes_gcm_128bit_key_t key;
    sgx_aes_gcm_128bit_tag_t tag;
};

/* The encrypted part of the header. */
struct summary {
    char name[NAME_SIZE];
    uint64_t size;
    struct node_key root;
    uint8_t data[INLINE_SIZE];
};

/* The tag covers `summary` alone. Every other byte enters the key, or has one right value. */
struct header {
    uint64_t magic;
    uint8_t major_version;
    uint8_t minor_version;
    sgx_key_id_t key_id;
    sgx_cpu_svn_t cpu_svn; /* This and isv_svn are zero under a user's key. */
    sgx_isv_svn_t isv_svn;
    uint8_t has_user_key;
    uint8_t unused[16];
    sgx_aes_gcm_128bit_tag_t tag;
    uint8_t needs_recovery; /* 1 while nodes are being replaced: the journal holds the old ones. */
    uint8_t summary[sizeof(struct summary)];
    uint8_t padding[630];
};

/* The journal is a row of these, with the header's last. */
struct journal_record {
    uint64_t number;
    uint8_t node[NODE_SIZE];
};

#pragma pack(pop)

_Static_assert(sizeof(struct header) == NODE_SIZE, "the header is one node");
_Static_assert(offsetof(struct header, summary) == 94, "Intel's layout");
_Static_assert((DATA_PER_BRANCH + BRANCHES_PER_BRANCH) * sizeof(struct node_key) == NODE_SIZE,
               "a branch is one node");

/* The node that holds the byte at `offset`, which is at least INLINE_SIZE. */
static inline uint64_t data_node_at(uint64_t offset) {
    uint64_t index = (offset - INLINE_SIZE) / NODE_SIZE;
    return ROOT_NODE + 1 + index + index / DATA_PER_BRANCH;
}

/* How many nodes, with the header, a file of `size` bytes has. */
static inline uint64_t node_count(uint64_t size) {
    return size <= INLINE_SIZE ? 1 : data_node_at(size - 1) + 1;
}

/* Where the key of a node below the root is kept. */
struct key_place {
    uint64_t parent;
    size_t index;
};

static inline struct key_place key_place_of(uint64_t number) {
    uint64_t branch = (number - ROOT_NODE) / BRANCH_STRIDE;
    uint64_t distance = (number - ROOT_NODE) % BRANCH_STRIDE;
    if (distance != 0)
        return (struct key_place){number - distance, distance - 1};
    return (struct key_place){ROOT_NODE + (branch - 1) / BRANCHES_PER_BRANCH * BRANCH_STRIDE,
                              DATA_PER_BRANCH + (branch - 1) % BRANCHES_PER_BRANCH};
}
