/* The host's files, as a file system and as open files. */
#include "tlibs/posix/host.h"

#include <fcntl.h>

#define PLACE(place) (place)->root_length, (place)->path

long nsgx_host_transfer(enum nsgx_host_call call, const struct nsgx_file *file, const struct iovec *parts,
                        size_t size, int64_t offset) {
    struct vector vector = {parts, 0};
    for (;;) {
        const size_t left = size - vector.skipped, step = left < LARGEST_TRANSFER ? left : LARGEST_TRANSFER;
        const long result = nsgx_host_call(call, SIX_LONGS(file->host, &vector, step, offset, 0, 0, 0));
        if (result < 0)
            return vector.skipped ? (long)vector.skipped : result;
        vector.skipped += result;
        /* A second read of a pipe could block with data in hand. */
        if ((size_t)result < step || vector.skipped == size || (call == NSGX_HOST_READ && !file->path))
            return (long)vector.skipped;
        offset += result;
    }
}

static long read_at(struct nsgx_file *file, void *buffer, size_t size, int64_t offset) {
    return nsgx_host_transfer(NSGX_HOST_READ_AT, file, &(struct iovec){buffer, size}, size, offset);
}

static long write_at(struct nsgx_file *file, const void *buffer, size_t size, int64_t offset) {
    return nsgx_host_transfer(NSGX_HOST_WRITE_AT, file, &(struct iovec){(void *)buffer, size}, size, offset);
}

long nsgx_host_file_status(struct nsgx_file *file, struct stat *status) {
    const long result = HOST(STATUS, file->host, status);
    if (result == 0)
        nsgx_check_status(NSGX_HOST_STATUS, status);
    return result;
}

static long truncate_file(struct nsgx_file *file, int64_t size) {
    return HOST(TRUNCATE, file->host, size);
}

static long sync_file(struct nsgx_file *file) {
    return HOST(SYNC, file->host);
}

static long set_file_mode(struct nsgx_file *file, mode_t mode) {
    return HOST(SET_MODE, file->host, mode);
}

static long set_file_times(struct nsgx_file *file, const struct timespec times[2]) {
    return HOST(SET_TIMES, file->host, 0, times);
}

long nsgx_host_file_close(struct nsgx_file *file) {
    return nsgx_host_close(file->host);
}

const struct nsgx_file_operations nsgx_host_file_operations = {
    .read = read_at,
    .write = write_at,
    .status = nsgx_host_file_status,
    .truncate = truncate_file,
    .sync = sync_file,
    .set_mode = set_file_mode,
    .set_times = set_file_times,
    .close = nsgx_host_file_close,
};

void *nsgx_host_file_create(size_t size, const struct nsgx_file_operations *operations, int flags,
                            long host) {
    struct nsgx_file *file = nsgx_file_create(size, operations, flags);
    if (file)
        file->host = (int)host;
    else
        nsgx_host_close((int)host);
    return file;
}

/* The owner of the policy named the root, so a link there is followed. */
static int unless_root(const struct nsgx_place *place, int flag) {
    return place->path[place->root_length] ? flag : 0;
}

static long path_status(const struct nsgx_place *place, struct stat *status) {
    const long result = HOST(PATH_STATUS, PLACE(place), status, unless_root(place, AT_SYMLINK_NOFOLLOW));
    if (result == 0)
        nsgx_check_status(NSGX_HOST_PATH_STATUS, status);
    if (result == 0 && S_ISLNK(status->st_mode) && place->path[place->root_length] == '\0')
        nsgx_host_lied(NSGX_HOST_PATH_STATUS, "a link that it was to follow");
    return result;
}

static bool is_link(const struct nsgx_place *place) {
    struct stat status;
    return path_status(place, &status) == 0 && S_ISLNK(status.st_mode);
}

static long open_path(const struct nsgx_place *place, int flags, mode_t mode, struct nsgx_file **file) {
    if ((flags & O_PATH) && is_link(place))
        return -ELOOP;
    const int added = O_CLOEXEC | O_NOCTTY | unless_root(place, O_NOFOLLOW);
    const long host = HOST(OPEN, PLACE(place), flags | added, mode);
    if (host < 0)
        return host == -ENOTDIR && (flags & O_DIRECTORY) && is_link(place) ? -ELOOP : host;
    *file = nsgx_host_file_create(sizeof **file, &nsgx_host_file_operations, flags, host);
    return *file ? 0 : -ENOMEM;
}

static long access_path(const struct nsgx_place *place, int mode) {
    struct stat status;
    const long result = path_status(place, &status);
    if (result == 0 && S_ISLNK(status.st_mode))
        return -ELOOP;
    if (result < 0 || mode == 0)
        return result;
    return HOST(PATH_ACCESS, PLACE(place), mode, unless_root(place, AT_SYMLINK_NOFOLLOW));
}

static long make_directory(const struct nsgx_place *place, mode_t mode) {
    return HOST(MAKE_DIRECTORY, PLACE(place), mode);
}

static long remove_path(const struct nsgx_place *place, int flags) {
    return HOST(REMOVE, PLACE(place), flags);
}

static long rename_path(const struct nsgx_place *from, const struct nsgx_place *to, unsigned flags) {
    return HOST(RENAME, PLACE(from), PLACE(to), flags);
}

static long link_path(const struct nsgx_place *from, const struct nsgx_place *to) {
    return HOST(LINK, PLACE(from), PLACE(to));
}

static long make_link(const struct nsgx_place *place, const char *target) {
    return HOST(MAKE_LINK, target, PLACE(place));
}

static long read_link(const struct nsgx_place *place, char *target, size_t size) {
    struct stat status;
    if (place->path[place->root_length] == '\0')
        return path_status(place, &status) ?: -EINVAL;
    const long length = HOST(READ_LINK, PLACE(place), target, size);
    if (length == 0 || (length > 0 && __builtin_memchr(target, '\0', length)))
        nsgx_host_lied(NSGX_HOST_READ_LINK, "an impossible name");
    return length;
}

static long set_path_mode(const struct nsgx_place *place, mode_t mode) {
    return is_link(place) ? -ELOOP
                          : HOST(PATH_MODE, PLACE(place), mode, unless_root(place, AT_SYMLINK_NOFOLLOW));
}

static long set_path_times(const struct nsgx_place *place, const struct timespec times[2]) {
    return HOST(PATH_TIMES, PLACE(place), times, unless_root(place, AT_SYMLINK_NOFOLLOW));
}

const struct nsgx_file_system nsgx_host_file_system = {
    .open = open_path,
    .status = path_status,
    .access = access_path,
    .make_directory = make_directory,
    .remove = remove_path,
    .rename = rename_path,
    .link = link_path,
    .make_link = make_link,
    .read_link = read_link,
    .set_mode = set_path_mode,
    .set_times = set_path_times,
};
