/* Encrypted folders, format version 1.
 *
 * Directories and names are the host's. Each file is a protected file (tlibs/files/format.h) under a sealing
 * key, with these differences:
 *
 * - Its sealed name is "nsgx-folder-1 " and its binding: the SHA-256, in hexadecimal, of the folder as the
 * policy spells it, a NUL, and the path below that ("/a/b"). During a rename a second binding follows the
 * first.
 * - After the first 3 KiB of data come 3 KiB of padding, so that each later 4 KiB page of data is one node.
 * - A file with no bytes, or whose first node is zero, is empty: that is how one looks before its first
 * commit.
 * - Its journal is ".nsgx-journal-" and its binding, at the top of the folder. It ends with the record of the
 *   header; older records may follow.
 *
 * Results are the kernel's kind: a value, or -errno. */
#pragma once

#include "tlibs/files/file.h"
#include "tlibs/posix/file.h"

#define JOURNAL_PREFIX "/.nsgx-journal-"
#define BINDING_LENGTH 64
#define LARGEST_SIZE (INT64_C(1) << 56)

/* ---- encrypted_store.c: the ciphertext, on the host ---- */

struct host_file {
    struct nsgx_file *data;
    struct nsgx_file *journal; /* from the first commit that needs one */
    int64_t journal_end;
    struct nsgx_place place; /* owns its path */
    char binding[BINDING_LENGTH + 1];
    bool has_no_name;      /* Removed while open: no crash can leave anything to recover. */
    bool is_unsynced;      /* A power cut could undo a write. */
    bool needs_barrier;    /* The next write must wait until those before it are on the disk. */
    bool is_name_unsynced; /* The next write must wait until a rename is. */
};

extern const struct storage nsgx_encrypted_storage;

long nsgx_encrypted_binding(const struct nsgx_place *place, char binding[BINDING_LENGTH + 1]);
long nsgx_encrypted_sync(struct host_file *host);

/* Undoes the commit that was interrupted under this marked header, and clears the mark. */
long nsgx_encrypted_recover(struct host_file *host, struct header *header);

void nsgx_encrypted_remove_journal(const struct nsgx_place *place, const char *binding);

/* Closes any journal, and removes it unless `keep`. */
void nsgx_encrypted_end_journal(struct host_file *host, bool keep);

/* Makes the entries of the directory that holds `place` durable. */
long nsgx_encrypted_sync_parent(const struct nsgx_place *place);

/* ---- encrypted_file.c: one file, which all its descriptors share. Hold its lock ---- */

struct encrypted_file {
    struct encrypted_file *next; /* This and open_count belong to encrypted_tree.c. */
    uint32_t open_count;
    volatile uint32_t lock;
    bool is_host_writable;
    struct stat status; /* the host's, as last seen */
    struct host_file host;
    struct file content;
};

/* Takes over `data`, even if it fails. */
long nsgx_encrypted_create(const struct nsgx_place *place, struct nsgx_file *data,
                           struct encrypted_file **file);
/* Reads the header. Unless `recovers`, only the size may be used afterwards. */
long nsgx_encrypted_load(struct encrypted_file *file, bool recovers);
/* Keeps other processes out, and checks that there is a key to store under. */
long nsgx_encrypted_make_writable(struct encrypted_file *file);
/* Stores nothing. */
void nsgx_encrypted_destroy(struct encrypted_file *file);

/* Logs what happened to the file, and returns -EIO. */
long nsgx_encrypted_complain(const struct encrypted_file *file, const char *cause);

/* Turns what tlibs/files gives into a result, and logs a cause that errno cannot carry. */
long nsgx_encrypted_result(const struct encrypted_file *file, int error);

/* Sets the sealed name to the file's binding and a second one, which may be "". */
void nsgx_encrypted_bind(struct encrypted_file *file, const char *second);

/* Afterwards the changes outlive the program, and if `durably` a power cut too. */
long nsgx_encrypted_store(struct encrypted_file *file, bool durably);

/* Moves the file on the host, such that it opens under one of the names whenever the program is killed. */
long nsgx_encrypted_move(struct encrypted_file *file, const struct nsgx_place *target, unsigned flags);

/* ---- encrypted_bytes.c. Hold the file's lock ---- */

long nsgx_encrypted_read(struct encrypted_file *file, void *buffer, size_t size, int64_t offset);
long nsgx_encrypted_write(struct encrypted_file *file, const void *buffer, size_t size, int64_t offset);
long nsgx_encrypted_resize(struct encrypted_file *file, int64_t size);
void nsgx_encrypted_describe(struct encrypted_file *file, struct stat *status);

/* ---- encrypted_listing.c ---- */

/* A directory that does not list the journals. */
long nsgx_encrypted_open_directory(const struct nsgx_place *place, int flags, struct nsgx_file **file);

/* With a path of its own, for nsgx_posix_free. */
bool nsgx_encrypted_copy_place(const struct nsgx_place *place, struct nsgx_place *copy);
