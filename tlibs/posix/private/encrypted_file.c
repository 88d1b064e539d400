/* An encrypted file's header and its binding to a path: opening, storing and renaming. */
#include "tlibs/posix/log.h"
#include "tlibs/posix/private/encrypted.h"
#include "tlibs/posix/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#define NAME_PREFIX "nsgx-folder-1 "
#define CACHE_SIZE (16 << 20)

/* ---- Errors ---- */

long nsgx_encrypted_complain(const struct encrypted_file *file, const char *cause) {
    char quoted[QUOTED_SIZE];
    nsgx_posix_log("%s, in an encrypted folder, %s", nsgx_quote(quoted, file->host.place.path), cause);
    return -EIO;
}

long nsgx_encrypted_result(const struct encrypted_file *file, int error) {
    switch (error) {
    case SGX_ERROR_OUT_OF_MEMORY:
        return -ENOMEM;
    case SGX_ERROR_MAC_MISMATCH:
    case SGX_ERROR_FILE_BAD_STATUS:
        return nsgx_encrypted_complain(
            file, "was altered, or written under another key: by another signer, product or machine, "
                  "or by a debug build where this is none, or the reverse");
    case SGX_ERROR_FILE_NOT_SGX_FILE:
    case ENOTSUP:
        return nsgx_encrypted_complain(file, "is not an encrypted file");
    case SGX_ERROR_INVALID_ISVSVN:
        return nsgx_encrypted_complain(file, "was written by a program with a higher security version");
    case SGX_ERROR_SERVICE_UNAVAILABLE:
        return nsgx_encrypted_complain(file, "has no key, because there is no root key; see `nsgx info`");
    default:
        return error <= EHWPOISON ? -error : -EIO;
    }
}

/* ---- Opening and closing ---- */

long nsgx_encrypted_create(const struct nsgx_place *place, struct nsgx_file *data,
                           struct encrypted_file **result) {
    struct encrypted_file *file = nsgx_posix_allocate(sizeof *file);
    if (!file) {
        nsgx_file_release(data);
        return -ENOMEM;
    }
    file->host.data = data;
    file->is_host_writable = (data->flags & O_ACCMODE) == O_RDWR;
    file->content.storage = &nsgx_encrypted_storage;
    file->content.host = &file->host;
    file->content.cache.limit = CACHE_SIZE / NODE_SIZE;
    file->content.key_source.binds_enclave = (place->rule->flags & NSGX_RULE_ENCLAVE_KEY) != 0;

    long error = nsgx_encrypted_copy_place(place, &file->host.place) ? 0 : -ENOMEM;
    if (!error)
        error = nsgx_encrypted_binding(place, file->host.binding);
    if (error)
        nsgx_encrypted_destroy(file);
    else
        *result = file;
    return error;
}

void nsgx_encrypted_destroy(struct encrypted_file *file) {
    nsgx_encrypted_end_journal(&file->host, file->content.journal_needed);
    nsgx_file_release(file->host.data);
    nsgx_pfs_forget_nodes(&file->content);
    nsgx_posix_free((void *)file->host.place.path);
    memset_s(file, sizeof *file, 0, sizeof *file);
    nsgx_posix_free(file);
}

/* Each process has a cache of its own, so a writer cannot share a file with any other. */
static long lock_out_others(struct encrypted_file *file, int kind) {
    const long error = nsgx_file_lock(file->host.data, kind | LOCK_NB);
    if (error != -EWOULDBLOCK)
        return error;
    /* A conversion that fails has dropped the earlier lock. */
    if (kind == LOCK_EX)
        nsgx_file_lock(file->host.data, LOCK_SH | LOCK_NB);
    nsgx_encrypted_complain(file, "is in use by another process");
    return -EBUSY;
}

void nsgx_encrypted_bind(struct encrypted_file *file, const char *second) {
    char *name = file->content.summary.name;
    memset(name, 0, NAME_SIZE);
    snprintf(name, NAME_SIZE, NAME_PREFIX "%s%s", file->host.binding, second);
}

static long check_binding(const struct encrypted_file *file) {
    const char *name = file->content.summary.name, *first = name + strlen(NAME_PREFIX);
    if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0 ||
        file->content.summary.size > LARGEST_SIZE + INLINE_SIZE)
        return nsgx_encrypted_complain(file, "has a format that this program's NestedSGX does not know");
    if (memcmp(first, file->host.binding, BINDING_LENGTH) != 0 &&
        memcmp(first + BINDING_LENGTH, file->host.binding, BINDING_LENGTH) != 0)
        return nsgx_encrypted_complain(
            file, "was written under another path, or the policy spelled the folder otherwise");
    return 0;
}

static long open_header(struct encrypted_file *file, bool recovers) {
    struct file *content = &file->content;
    long error = nsgx_encrypted_result(file, nsgx_pfs_recognise_header(&content->header));
    if (error)
        return error;
    const bool is_interrupted = content->header.needs_recovery == 1;
    if (is_interrupted)
        content->header.needs_recovery = 0;
    /* EINVAL is for a protected file with a user's key, or with none. */
    const int verdict = nsgx_pfs_open_header(&content->key_source, &content->header, &content->summary);
    error = nsgx_encrypted_result(file, verdict == EINVAL ? SGX_ERROR_FILE_NOT_SGX_FILE : verdict);
    if (error || (error = check_binding(file)) || !is_interrupted || !recovers)
        return error;
    if ((error = lock_out_others(file, LOCK_EX)))
        return error;
    if (nsgx_encrypted_recover(&file->host, &content->header) != 0)
        return nsgx_encrypted_complain(
            file, "was cut off in a write; recovery needs its journal, and write access to both");
    return lock_out_others(file, LOCK_SH);
}

long nsgx_encrypted_load(struct encrypted_file *file, bool recovers) {
    struct file *content = &file->content;
    long error = recovers ? lock_out_others(file, LOCK_SH) : 0;
    if (error || (error = file->host.data->operations->status(file->host.data, &file->status)))
        return error;
    if (!S_ISREG(file->status.st_mode) || (file->status.st_size != 0 && file->status.st_size < NODE_SIZE))
        return nsgx_encrypted_result(file, SGX_ERROR_FILE_NOT_SGX_FILE);
    if (file->status.st_size != 0) {
        /* Its last writer may have left it to the kernel's cache. */
        file->host.is_unsynced = file->host.needs_barrier = true;
        error = nsgx_encrypted_result(file, content->storage->read(&file->host, 0, 1, &content->header));
    }
    if (!error && !nsgx_pfs_is_zero(&content->header, sizeof content->header))
        error = open_header(file, recovers);
    content->committed_count = node_count(content->summary.size);
    nsgx_encrypted_bind(file, "");
    return error;
}

/* The key is tried now, since many programs ignore what close says. */
long nsgx_encrypted_make_writable(struct encrypted_file *file) {
    static bool has_key;
    if (file->content.writable)
        return 0;
    if (!file->is_host_writable)
        return -EACCES;
    long error = 0;
    if (!has_key) {
        struct header trial;
        error = nsgx_encrypted_result(
            file, nsgx_pfs_seal_header(&file->content.key_source, &file->content.summary, &trial));
        has_key = !error;
    }
    if (!error)
        error = lock_out_others(file, LOCK_EX);
    file->content.writable = !error;
    /* These would otherwise end the launcher at once, and with it what is not stored yet. */
    nsgx_mirror_blocking(SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGTERM));
    return error;
}

long nsgx_encrypted_store(struct encrypted_file *file, bool durably) {
    const bool has_changes = file->content.changed && !file->host.has_no_name;
    long error = has_changes ? nsgx_encrypted_result(file, nsgx_pfs_commit(&file->content)) : 0;
    if (has_changes)
        file->status.st_mode = 0;
    return error || !durably ? error : nsgx_encrypted_sync(&file->host);
}

/* ---- Renaming ---- */

static long store_binding(struct encrypted_file *file, const char *second, bool durably) {
    nsgx_encrypted_bind(file, second);
    file->content.changed = true;
    return nsgx_encrypted_store(file, durably);
}

long nsgx_encrypted_move(struct encrypted_file *file, const struct nsgx_place *target, unsigned flags) {
    char binding[BINDING_LENGTH + 1];
    struct nsgx_place place;
    if (nsgx_encrypted_binding(target, binding) != 0 || !nsgx_encrypted_copy_place(target, &place))
        return -ENOMEM;
    long error = store_binding(file, binding, true);
    if (!error) {
        nsgx_encrypted_end_journal(&file->host, false);
        error = nsgx_host_file_system.rename(&file->host.place, target, flags);
    }
    nsgx_posix_free((void *)(error ? place.path : file->host.place.path));
    if (!error) {
        file->host.place = place;
        memcpy(file->host.binding, binding, sizeof binding);
        file->host.is_name_unsynced = true;
    }
    /* Even if this cannot be stored now, no later version has the other binding. One that a failed rename
     * leaves must not come back with a power cut. */
    if (store_binding(file, "", error != 0) != 0)
        nsgx_encrypted_complain(file, "opens under both names of a rename until it can be stored");
    return error;
}
