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

/* Move `count` neighbouring nodes: in one OCALL if `count` divides `first`. */
int nsgx_pfs_host_read(struct host_file *file, uint64_t first, size_t count, void *nodes);
int nsgx_pfs_host_write(struct host_file *file, uint64_t first, size_t count, const void *nodes);

/* Returns once earlier writes would outlive the app. */
int nsgx_pfs_host_flush(struct host_file *file);

int nsgx_pfs_host_start_journal(const char *path, struct host_file **journal);
int nsgx_pfs_host_append_journal(struct host_file *journal, const void *records, size_t size);

/* Has the journal played back. Only the file itself can show whether that worked. */
void nsgx_pfs_host_recover(const char *path, const char *journal_path);
