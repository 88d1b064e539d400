/* Every request that a protected file makes of the app. Any reply may be a lie: bytes count only once
 * their tag is checked, a handle is never dereferenced, and an error is reduced to an errno value, so the
 * app cannot pass one off as the enclave's own verdict. Functions give 0 or an error code. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct host_file;

int nsgx_pfs_host_exists(const char *path, bool *exists);
int nsgx_pfs_host_remove(const char *path);

/* Opens and locks. `size` is what the app claims. */
int nsgx_pfs_host_open(const char *path, bool read_only, struct host_file **file, uint64_t *size);

/* Closes *file, a journal too, if it is open, and clears it. */
int nsgx_pfs_host_close(struct host_file **file);

/* Where an open file's nodes and its journal are kept. */
struct storage {
    /* Move `count` neighbouring nodes. */
    int (*read)(struct host_file *file, uint64_t first, size_t count, void *nodes);
    int (*write)(struct host_file *file, uint64_t first, size_t count, const void *nodes);

    /* No later write may be stored without the earlier ones. */
    int (*flush)(struct host_file *file);

    int (*start_journal)(struct host_file *file, const char *path, struct host_file **journal);
    int (*append_journal)(struct host_file *journal, const void *records, size_t size);
    int (*close_journal)(struct host_file **journal);
};

/* The OCALLs of sgx_tprotected_fs.edl. Nodes move in one OCALL if `count` divides `first`. */
extern const struct storage nsgx_pfs_host_storage;

/* Has the journal played back. Only the file itself can show whether that worked. */
void nsgx_pfs_host_recover(const char *path, const char *journal_path);
