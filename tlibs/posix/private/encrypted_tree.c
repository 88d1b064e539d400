/* The names in encrypted folders, and descriptors of their files. The list's lock comes before any file's. */
#include "tlibs/libc/sync/lock.h"
#include "tlibs/posix/private/encrypted.h"

#include <fcntl.h>
#include <string.h>

/* Renaming and recovery write to a file, whatever mode the program gave it. */
#define OWNER_ACCESS 0600

static const struct nsgx_file_system *const host_files = &nsgx_host_file_system;

static volatile uint32_t list_lock;
static struct encrypted_file *open_files; /* those that still have a name */

static long unlock_list(long result) {
    lock_release(&list_lock);
    return result;
}

static long unlock(struct encrypted_file *file, long result) {
    lock_release(&file->lock);
    return result;
}

static struct encrypted_file **find_link(const char *path) {
    struct encrypted_file **link = &open_files;
    while (*link && strcmp((*link)->host.place.path, path) != 0)
        link = &(*link)->next;
    return link;
}

static bool is_journal(const struct nsgx_place *place) {
    return strstr(place->path + place->root_length, JOURNAL_PREFIX) != NULL;
}

/* Without O_NONBLOCK, a FIFO that someone left there would hang the program. */
static long open_closed(const struct nsgx_place *place, int flags, mode_t mode,
                        struct encrypted_file **file) {
    if (place->path[place->root_length] == '\0')
        return -EISDIR;
    struct nsgx_file *data = NULL;
    const int host_flags = (flags & (O_CREAT | O_EXCL)) | O_NONBLOCK;
    long error = host_files->open(place, host_flags | O_RDWR, mode | OWNER_ACCESS, &data);
    if ((error == -EACCES || error == -EROFS) && !(flags & (O_WRONLY | O_RDWR)))
        error = host_files->open(place, host_flags | O_RDONLY, mode | OWNER_ACCESS, &data);
    return error ? error : nsgx_encrypted_create(place, data, file);
}

/* These two need the list's lock. */
static long release(struct encrypted_file *file) {
    lock_acquire(&file->lock);
    const long error = unlock(file, nsgx_encrypted_store(file, false));
    if (--file->open_count != 0)
        return error;
    if (error)
        nsgx_encrypted_complain(file, "was closed, but its last changes could not be stored");
    if (!file->host.has_no_name)
        *find_link(file->host.place.path) = file->next;
    nsgx_encrypted_destroy(file);
    return error;
}

static long acquire(const struct nsgx_place *place, int flags, mode_t mode, struct encrypted_file **result) {
    struct encrypted_file *file = *find_link(place->path);
    long error = file && (flags & O_CREAT) && (flags & O_EXCL) ? -EEXIST : 0;
    if (!file) {
        if ((error = open_closed(place, flags, mode, &file)))
            return error;
        if ((error = nsgx_encrypted_load(file, true))) {
            nsgx_encrypted_destroy(file);
            return error;
        }
        file->next = open_files;
        open_files = file;
    }
    file->open_count++;
    lock_acquire(&file->lock);
    if (!error && (flags & (O_WRONLY | O_RDWR | O_TRUNC)))
        error = nsgx_encrypted_make_writable(file);
    if (!error && (flags & O_TRUNC) && file->content.summary.size != 0)
        error = nsgx_encrypted_resize(file, 0);
    if (unlock(file, error))
        release(file);
    else
        *result = file;
    return error;
}

/* The host no longer has the file that `link` holds, if any, under that name. */
static void forget(struct encrypted_file **link, const struct nsgx_place *place) {
    struct encrypted_file *file = *link;
    if (file) {
        *link = file->next;
        lock_acquire(&file->lock);
        file->host.has_no_name = true;
        nsgx_encrypted_end_journal(&file->host, true);
        unlock(file, 0);
    }
    char binding[BINDING_LENGTH + 1];
    if (nsgx_encrypted_binding(place, binding) == 0)
        nsgx_encrypted_remove_journal(place, binding);
}

/* ---- Descriptors ---- */

struct handle {
    struct nsgx_file file;
    struct encrypted_file *shared;
    bool syncs_writes;
};

static struct encrypted_file *enter(struct nsgx_file *handle) {
    struct encrypted_file *file = ((struct handle *)handle)->shared;
    lock_acquire(&file->lock);
    return file;
}

static long read_file(struct nsgx_file *handle, void *buffer, size_t size, int64_t offset) {
    struct encrypted_file *file = enter(handle);
    return unlock(file, nsgx_encrypted_read(file, buffer, size, offset));
}

static long write_file(struct nsgx_file *handle, const void *buffer, size_t size, int64_t offset) {
    struct encrypted_file *file = enter(handle);
    const long count = nsgx_encrypted_write(file, buffer, size, offset);
    const long error =
        count > 0 && ((struct handle *)handle)->syncs_writes ? nsgx_encrypted_store(file, true) : 0;
    /* The bytes are in the file, so the error must not ask the program to write them again. */
    return unlock(file, error == -EAGAIN ? -EIO : error ? error : count);
}

static long describe_file(struct nsgx_file *handle, struct stat *status) {
    struct encrypted_file *file = enter(handle);
    nsgx_encrypted_describe(file, status);
    return unlock(file, 0);
}

static long truncate_file(struct nsgx_file *handle, int64_t size) {
    struct encrypted_file *file = enter(handle);
    return unlock(file, file->content.writable ? nsgx_encrypted_resize(file, size) : -EINVAL);
}

static long sync_file(struct nsgx_file *handle) {
    struct encrypted_file *file = enter(handle);
    return unlock(file, nsgx_encrypted_store(file, true));
}

static long set_file_mode(struct nsgx_file *handle, mode_t mode) {
    struct encrypted_file *file = enter(handle);
    file->status.st_mode = 0;
    return unlock(file, file->host.data->operations->set_mode(file->host.data, mode | OWNER_ACCESS));
}

/* Changes are stored first, or doing so later would move the times again. */
static long set_file_times(struct nsgx_file *handle, const struct timespec times[2]) {
    struct encrypted_file *file = enter(handle);
    const long error = nsgx_encrypted_store(file, false);
    file->status.st_mode = 0;
    return unlock(file, error ? error : file->host.data->operations->set_times(file->host.data, times));
}

static long close_file(struct nsgx_file *handle) {
    lock_acquire(&list_lock);
    return unlock_list(release(((struct handle *)handle)->shared));
}

static const struct nsgx_file_operations file_operations = {
    .read = read_file,
    .write = write_file,
    .status = describe_file,
    .truncate = truncate_file,
    .sync = sync_file,
    .set_mode = set_file_mode,
    .set_times = set_file_times,
    .close = close_file,
};

/* ---- Paths ---- */

static long open_path(const struct nsgx_place *place, int flags, mode_t mode, struct nsgx_file **result) {
    if (is_journal(place))
        return -EACCES;
    struct encrypted_file *file = NULL;
    lock_acquire(&list_lock);
    const long error = flags & O_DIRECTORY ? -EISDIR : acquire(place, flags, mode, &file);
    if (error == -EISDIR && !(flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)))
        return unlock_list(nsgx_encrypted_open_directory(place, flags, result));
    if (error)
        return unlock_list(error);
    struct handle *handle = nsgx_file_create(sizeof *handle, &file_operations, flags);
    if (!handle) {
        release(file);
        return unlock_list(-ENOMEM);
    }
    handle->shared = file;
    handle->syncs_writes = (flags & O_DSYNC) != 0;
    *result = &handle->file;
    return unlock_list(0);
}

static long describe_path(const struct nsgx_place *place, struct stat *status) {
    if (is_journal(place))
        return -ENOENT;
    lock_acquire(&list_lock);
    struct encrypted_file *file = *find_link(place->path);
    if (file) {
        lock_acquire(&file->lock);
        nsgx_encrypted_describe(file, status);
        return unlock_list(unlock(file, 0));
    }
    long error = host_files->status(place, status);
    if (error || S_ISDIR(status->st_mode) || (error = open_closed(place, O_RDONLY, 0, &file)))
        return unlock_list(error == -ELOOP ? -EIO : error == -EISDIR ? -ENOTDIR : error);
    if (!(error = nsgx_encrypted_load(file, false)))
        nsgx_encrypted_describe(file, status);
    nsgx_encrypted_destroy(file);
    return unlock_list(error);
}

static long make_directory(const struct nsgx_place *place, mode_t mode) {
    return is_journal(place) ? -EACCES : host_files->make_directory(place, mode);
}

static long remove_path(const struct nsgx_place *place, int flags) {
    if (is_journal(place))
        return -ENOENT;
    lock_acquire(&list_lock);
    const long error = host_files->remove(place, flags);
    if (!error && !(flags & AT_REMOVEDIR))
        forget(find_link(place->path), place);
    return unlock_list(error);
}

/* A directory cannot move in one step, since each file in it is bound to its path. EXDEV makes mv copy. */
static long rename_path(const struct nsgx_place *from, const struct nsgx_place *to, unsigned flags) {
    const unsigned keep_target = 1; /* RENAME_NOREPLACE */
    if (is_journal(from) || is_journal(to) || (flags & ~keep_target))
        return flags & ~keep_target ? -EINVAL : -EACCES;
    if (from->rule != to->rule)
        return -EXDEV;
    struct encrypted_file *file = NULL;
    lock_acquire(&list_lock);
    long error = acquire(from, O_RDWR, 0, &file);
    if (error)
        return unlock_list(error == -EISDIR ? -EXDEV : error);
    struct encrypted_file **replaced = find_link(to->path);
    if (*replaced && flags) {
        error = -EEXIST;
    } else if (*replaced != file) {
        lock_acquire(&file->lock);
        if (!(error = nsgx_encrypted_move(file, to, flags)))
            forget(replaced, to);
        unlock(file, 0);
    }
    release(file);
    return unlock_list(error);
}

/* Through a descriptor, which knows a file from a directory. */
static long set_path_mode(const struct nsgx_place *place, mode_t mode) {
    struct nsgx_file *file = NULL;
    long error = open_path(place, O_RDONLY, 0, &file);
    if (!error) {
        error = file->operations->set_mode(file, mode);
        nsgx_file_release(file);
    }
    return error;
}

static long set_path_times(const struct nsgx_place *place, const struct timespec times[2]) {
    struct nsgx_file *file = NULL;
    long error = open_path(place, O_RDONLY, 0, &file);
    if (!error) {
        error = file->operations->set_times(file, times);
        nsgx_file_release(file);
    }
    return error;
}

/* The locks stay held, so that no other thread starts a commit that the end would cut off. */
static void finish(void) {
    lock_acquire(&list_lock);
    for (struct encrypted_file *file = open_files; file; file = file->next) {
        lock_acquire(&file->lock);
        if (nsgx_encrypted_store(file, false) != 0)
            nsgx_encrypted_complain(file, "has changes that could not be stored");
        nsgx_encrypted_end_journal(&file->host, file->content.journal_needed);
    }
}

const struct nsgx_file_system nsgx_encrypted_file_system = {
    .open = open_path,
    .status = describe_path,
    .make_directory = make_directory,
    .remove = remove_path,
    .rename = rename_path,
    .set_mode = set_path_mode,
    .set_times = set_path_times,
    .finish = finish,
};
