/* The system calls that take one path. */
#include "tlibs/posix/calls.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/lookup.h"

#include <fcntl.h>
#include <unistd.h>

#define KNOWN_OPEN_FLAGS                                                                                     \
    (O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC | O_DIRECTORY | O_CLOEXEC)

static long open_file(int directory, const char *text, int flags, mode_t mode, struct nsgx_file **file) {
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return -EOPNOTSUPP;
    const bool is_exclusive = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    const bool follows = !(flags & O_NOFOLLOW) && !is_exclusive;
    flags &= flags & O_PATH ? O_PATH | O_DIRECTORY | O_CLOEXEC : KNOWN_OPEN_FLAGS;
    const bool writes = (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0;
    struct lookup at;
    if ((flags & O_CREAT) && nsgx_ending_of(text) == ENDS_IN_SLASH)
        return -EISDIR;
    long result = nsgx_look_up(&at, directory, text, writes ? NEED_WRITE : NEED_READ, follows);
    if (result < 0)
        return result;
    PERFORM(result, &at, open, flags, flags & O_CREAT ? nsgx_apply_umask(mode) : 0, file);
    /* A device may be a stream that is open already. */
    if (result < 0 || at.system == &nsgx_device_file_system)
        return result;
    (*file)->path = nsgx_visible_name(&at.name);
    if ((*file)->path)
        return 0;
    nsgx_file_release(*file);
    return -ENOMEM;
}

static long open_at(int directory, const char *text, int flags, mode_t mode) {
    struct nsgx_file *file = NULL;
    return open_file(directory, text, flags, mode, &file) ?: nsgx_install(file, flags);
}

static long create(const char *text, mode_t mode) {
    return open_at(AT_FDCWD, text, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

static long truncate_path(const char *text, int64_t size) {
    struct nsgx_file *file = NULL;
    long result = open_file(AT_FDCWD, text, O_WRONLY | O_NONBLOCK, 0, &file);
    if (result < 0)
        return result;
    result = nsgx_file_truncate(file, size);
    const long closed = nsgx_file_release(file);
    return result ?: closed;
}

static long volume_of_path(const char *text, struct statfs *volume) {
    struct nsgx_file *file = NULL;
    long result = open_file(AT_FDCWD, text, O_RDONLY | O_NONBLOCK, 0, &file);
    if (result < 0)
        return result;
    result = nsgx_file_volume(file, volume);
    nsgx_file_release(file);
    return result;
}

static long get_status(int directory, const char *text, struct stat *status, int flags) {
    if (!status)
        return -EFAULT;
    const bool is_empty = (flags & AT_EMPTY_PATH) && text && !text[0];
    if (is_empty && directory != AT_FDCWD) {
        struct nsgx_file *file = nsgx_file_at(directory);
        const long result = file ? nsgx_file_status(file, status) : -EBADF;
        if (file)
            nsgx_file_release(file);
        return result;
    }
    struct lookup at;
    return nsgx_look_up(&at, directory, is_empty ? "." : text, NEED_SIGHT, !(flags & AT_SYMLINK_NOFOLLOW))
               ?: nsgx_status_at(&at, status);
}

static long status_following(const char *text, struct stat *status) {
    return get_status(AT_FDCWD, text, status, 0);
}

static long status_of_link(const char *text, struct stat *status) {
    return get_status(AT_FDCWD, text, status, AT_SYMLINK_NOFOLLOW);
}

static long check_access(int directory, const char *text, int mode) {
    if (mode & ~(R_OK | W_OK | X_OK))
        return -EINVAL;
    struct lookup at;
    struct stat status;
    long result = nsgx_look_up(&at, directory, text,
                               mode & W_OK   ? NEED_WRITE
                               : mode & R_OK ? NEED_READ
                                             : NEED_SIGHT,
                               true);
    if (result == 0) {
        do {
            result = at.system->access ? at.system->access(&at.place, mode) : nsgx_status_at(&at, &status);
        } while (nsgx_follow_link(&at, &result));
    }
    return result;
}

static long make_directory(int directory, const char *text, mode_t mode) {
    struct lookup at = {.need = NEED_SIGHT, .is_quiet = true};
    struct stat status;
    long result = nsgx_name_at(&at.name, directory, text);
    if (result == 0 && nsgx_judge(&at) == 0 && nsgx_status_at(&at, &status) == 0)
        return -EEXIST;
    result = nsgx_look_up_new_directory(&at, directory, text);
    if (result == 0)
        PERFORM(result, &at, make_directory, nsgx_apply_umask(mode));
    return result;
}

static long remove_at(int directory, const char *text, int flags) {
    struct lookup at;
    long result = flags & ~AT_REMOVEDIR ? -EINVAL : nsgx_look_up(&at, directory, text, NEED_WRITE, false);
    if (result < 0)
        return result;
    if (nsgx_ending_of(text) > ENDS_IN_SLASH)
        return flags == 0 ? -EISDIR : nsgx_ending_of(text) == ENDS_IN_DOTS ? -ENOTEMPTY : -EINVAL;
    PERFORM(result, &at, remove, flags);
    return result;
}

static long remove_file(const char *text) {
    return remove_at(AT_FDCWD, text, 0);
}

static long remove_directory(const char *text) {
    return remove_at(AT_FDCWD, text, AT_REMOVEDIR);
}

static long set_mode(int directory, const char *text, mode_t mode) {
    struct lookup at;
    long result = nsgx_look_up(&at, directory, text, NEED_WRITE, true);
    if (result == 0)
        PERFORM(result, &at, set_mode, mode & 01777);
    return result;
}

static long set_owner(int directory, const char *text, uid_t user, gid_t group) {
    struct stat status;
    return get_status(directory, text, &status, AT_SYMLINK_NOFOLLOW) ?: nsgx_keep_owner(user, group);
}

static long set_times(int directory, const char *text, const struct timespec *times, int flags) {
    struct timespec settled[2];
    long result = nsgx_settle_times(times, settled);
    if (result == 0 && !text) {
        struct nsgx_file *file = nsgx_file_at(directory);
        if (!file)
            return -EBADF;
        result = nsgx_may_alter(file)
                     ?: file->operations->set_times ? file->operations->set_times(file, settled)
                                                    : -EPERM;
        nsgx_file_release(file);
        return result;
    }
    struct lookup at;
    result = result ?: nsgx_look_up(&at, directory, text, NEED_WRITE, !(flags & AT_SYMLINK_NOFOLLOW));
    struct stat status;
    result = result ?: nsgx_status_at(&at, &status);
    if (result == 0)
        PERFORM(result, &at, set_times, settled);
    return result == -ELOOP && (flags & AT_SYMLINK_NOFOLLOW) ? -EOPNOTSUPP : result;
}

static long enter_directory(int directory, const char *text) {
    struct lookup at;
    struct stat status;
    const long result = nsgx_look_up(&at, directory, text, NEED_SIGHT, true) ?: nsgx_status_at(&at, &status);
    return result ?: S_ISDIR(status.st_mode) ? nsgx_set_directory(&at.name) : -ENOTDIR;
}

static long enter_open_directory(int directory) {
    return directory == AT_FDCWD ? -EBADF : enter_directory(directory, ".");
}

const struct system_call nsgx_path_calls[] = {
    CALL(openat, open_at, 0),
    CALL(open, open_at, IN_DIRECTORY),
    CALL(creat, create, 0),
    CALL(truncate, truncate_path, 0),
    CALL(statfs, volume_of_path, 0),
    CALL(newfstatat, get_status, 0),
    CALL(stat, status_following, 0),
    CALL(lstat, status_of_link, 0),
    CALL(faccessat, check_access, 0),
    CALL(faccessat2, check_access, 0),
    CALL(access, check_access, IN_DIRECTORY),
    CALL(mkdirat, make_directory, 0),
    CALL(mkdir, make_directory, IN_DIRECTORY),
    CALL(unlinkat, remove_at, 0),
    CALL(unlink, remove_file, 0),
    CALL(rmdir, remove_directory, 0),
    CALL(fchmodat, set_mode, 0),
    CALL(chmod, set_mode, IN_DIRECTORY),
    CALL(fchownat, set_owner, 0),
    CALL(chown, set_owner, IN_DIRECTORY),
    CALL(lchown, set_owner, IN_DIRECTORY),
    CALL(utimensat, set_times, 0),
    CALL(chdir, enter_directory, IN_DIRECTORY),
    CALL(fchdir, enter_open_directory, 0),
    CALL(getcwd, nsgx_get_directory, 0),
    END_OF_CALLS,
};
