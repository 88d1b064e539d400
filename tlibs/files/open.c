/* Opening a protected file, which may mean creating or recovering it, and closing it. */
#include "tlibs/files/file.h"

#include <errno.h>
#include <nsgx_clone.h>
#include <stdlib.h>
#include <string.h>

/* The part of the path that is sealed into the file. A backslash ends a folder, as in Intel's library. */
static const char *last_part(const char *path) {
    const char *name = path;
    for (; *path; path++) {
        if (*path == '/' || *path == '\\')
            name = path + 1;
    }
    return name;
}

static int set_names(struct file *file, const char *path) {
    const char *name = last_part(path);
    size_t name_size = strlen(name) + 1;
    if (name_size == 1)
        return EINVAL;
    if (name_size >= NAME_SIZE)
        return ENAMETOOLONG;
    memcpy(file->summary.name, name, name_size);

    size_t path_length = strlen(path);
    file->journal_path = malloc(path_length + sizeof JOURNAL_SUFFIX);
    if (!file->journal_path)
        return ENOMEM;
    memcpy(file->journal_path, path, path_length + 1);
    memcpy(file->journal_path + path_length, JOURNAL_SUFFIX, sizeof JOURNAL_SUFFIX);
    return 0;
}

/* Opens, locks and reads the header. A file with no bytes is how a creation that was cut short ends, and
 * nothing vouches for it, so it counts as missing: *empty tells it from other causes of ENOENT. */
static int attach(struct file *file, const char *path, bool *empty) {
    uint64_t size = 0;
    int error = nsgx_pfs_host_open(path, !file->writable, &file->host, &size);
    *empty = !error && size == 0;
    if (error)
        return error;
    if (size < NODE_SIZE)
        return *empty ? ENOENT : SGX_ERROR_FILE_NOT_SGX_FILE;
    error = file->storage->read(file->host, 0, 1, &file->header);
    return error ? error : nsgx_pfs_recognise_header(&file->header);
}

/* The journal is played back under our lock, so that no writer can be at work. The file is then opened
 * anew, because the app's handle may have buffered the old header. */
static int recover(struct file *file, const char *path) {
    nsgx_pfs_host_recover(path, file->journal_path);
    nsgx_pfs_host_close(&file->host);
    bool empty;
    int error = attach(file, path, &empty);
    if (!error && file->header.needs_recovery)
        error = SGX_ERROR_FILE_RECOVERY_NEEDED;
    return error;
}

static int load(struct file *file, const char *path) {
    int error = file->header.needs_recovery == 1 ? recover(file, path) : 0;
    if (!error)
        error = nsgx_pfs_open_header(&file->key_source, &file->header, &file->summary);
    if (error)
        return error;
    if (strncmp(file->summary.name, last_part(path), NAME_SIZE) != 0)
        return SGX_ERROR_FILE_NAME_MISMATCH;
    if (file->summary.size > INT64_MAX)
        return SGX_ERROR_FILE_NOT_SGX_FILE;
    file->committed_count = node_count(file->summary.size);
    return 0;
}

/* An empty version is stored at once, so that every later commit has one to fall back on. */
static int create(struct file *file) {
    file->committed_count = node_count(0);
    file->changed = true;
    return nsgx_pfs_commit(file);
}

/* The old file goes only once it is clear that there is a key for the new one. */
static int remove_old(struct file *file, const char *path) {
    int error = nsgx_pfs_seal_header(&file->key_source, &file->summary, &file->header);
    if (!error)
        error = nsgx_pfs_host_remove(path);
    return error == ENOENT ? 0 : error;
}

static int open_path(struct file *file, const char *path, enum opening opening) {
    bool exists = false;
    int error = nsgx_pfs_host_exists(path, &exists);
    if (!error && exists && opening == OPEN_AFRESH)
        error = remove_old(file, path);
    if (error)
        return error;
    if (!exists && opening == OPEN_EXISTING)
        return ENOENT;

    bool empty;
    error = attach(file, path, &empty);
    if (empty && opening != OPEN_EXISTING)
        return create(file);
    if (error)
        return error;
    return opening == OPEN_AFRESH ? EEXIST : load(file, path);
}

int nsgx_pfs_open(struct file *file, const char *path, enum opening opening) {
    /* A copy would have the same handle and lock, and a cache that goes stale. */
    nsgx_forbid_cloning();
    file->storage = &nsgx_pfs_host_storage;
    int error = set_names(file, path);
    if (!error)
        error = open_path(file, path, opening);
    /* Closed here, the file keeps any journal that it has. */
    if (error)
        nsgx_pfs_host_close(&file->host);
    return error;
}

int nsgx_pfs_close(struct file *file) {
    /* Before the lock is given up: afterwards the journal could be the next writer's. */
    if (file->host && file->writable && !file->journal_needed)
        nsgx_pfs_host_remove(file->journal_path);
    int error = nsgx_pfs_host_close(&file->host);
    nsgx_pfs_forget_nodes(file);
    free(file->journal_path);
    if (file->storage == &nsgx_pfs_host_storage)
        nsgx_permit_cloning();
    memset_s(file, sizeof *file, 0, sizeof *file);
    return error;
}
