/* The private /tmp: a tree in the enclave's heap. One lock guards all of it. */
#pragma once

#include "tlibs/posix/file.h"

/* A directory's entries keep their index, so that a listing survives changes. A null name is a free slot. */
struct tmp_entry {
    uint64_t hash;
    char *name;
    struct tmp_node *node;
};

struct tmp_node {
    mode_t mode;
    uint64_t inode;
    uint32_t link_count;
    uint32_t open_count;
    struct timespec accessed, modified;
    bool needs_time; /* A write only marks the node; the clock is read when someone asks, or at close. */
    int64_t size;    /* A directory's is the number of its entries. */
    size_t slot_count;
    union {
        char **pages; /* of a file, or a link's target. A null one, or one past the slots, is zero. */
        struct tmp_entry *entries;
    };
    struct tmp_node *parent; /* of a directory that has not been removed */
};

extern volatile uint32_t nsgx_tmp_lock;

/* Takes the lock itself; every other function needs it held. */
extern const struct nsgx_file_operations nsgx_tmp_file_operations;

struct tmp_file {
    struct nsgx_file file;
    struct tmp_node *node;
};

/* With no link yet. Null if the heap is full. */
struct tmp_node *nsgx_tmp_create(mode_t mode);
void nsgx_tmp_free_if_unused(struct tmp_node *node);

/* Makes slot `index` exist. */
bool nsgx_tmp_reserve(struct tmp_node *node, size_t index);

long nsgx_tmp_read(const struct tmp_node *node, char *buffer, size_t size, int64_t offset);
long nsgx_tmp_write(struct tmp_node *node, const char *buffer, size_t size, int64_t offset);
void nsgx_tmp_resize(struct tmp_node *node, int64_t size);
void nsgx_tmp_describe(struct tmp_node *node, struct stat *status);
void nsgx_tmp_set_mode(struct tmp_node *node, mode_t mode);
void nsgx_tmp_set_times(struct tmp_node *node, const struct timespec times[2]);
