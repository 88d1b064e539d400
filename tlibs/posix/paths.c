/* The system calls that take a path. */
#include "tlibs/posix/calls.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/log.h"
#include "tlibs/posix/places.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define KEEP_TARGET 1 /* RENAME_NOREPLACE */
#define KNOWN_OPEN_FLAGS                                                                                     \
    (O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC | O_DIRECTORY | O_CLOEXEC)

/* Sets `result` to that of a file system's operation at the lookup, wherever links lead. */
#define PERFORM(result, at, operation, ...)                                                                  \
    do {                                                                                                     \
        (result) = (at)->system->operation ? (at)->system->operation(&(at)->place, __VA_ARGS__) : -EPERM;    \
    } while (nsgx_follow_link(at, &(result)))

static long status_at(struct lookup *at, struct stat *status) {
    long result;
    do {
        *status = (struct stat){0};
        result = at->system->status(&at->place, status);
        if (result == 0 && at->follows && S_ISLNK(status->st_mode))
            result = -ELOOP;
    } while (nsgx_follow_link(at, &result));
    nsgx_adopt_owner(status);
    return result;
}

static bool ends_as_directory(const char *text) {
    const char *slash = strrchr(text, '/');
    return slash && (slash[1] == '\0' || strcmp(slash, "/.") == 0);
}

static long look_up(struct lookup *at, int directory, const char *text, enum need need, bool follows) {
    at->need = need;
    at->follows = follows;
    at->is_quiet = false;
    at->links = 0;
    const long result = nsgx_name_at(&at->name, directory, text) ?: nsgx_judge(at);
    if (result < 0 || !ends_as_directory(text))
        return result;
    /* On a copy, since the caller may have asked for the link itself. */
    struct lookup followed = *at;
    struct stat status;
    followed.place.path = followed.name.path;
    followed.follows = true;
    at->follows |= need != NEED_WRITE;
    return status_at(&followed, &status) == 0 && !S_ISDIR(status.st_mode) ? -ENOTDIR : 0;
}

static long open_file(int directory, const char *text, int flags, mode_t mode, struct nsgx_file **file) {
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return -EOPNOTSUPP;
    const bool is_exclusive = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    const bool follows = !(flags & O_NOFOLLOW) && !is_exclusive;
    flags &= flags & O_PATH ? O_PATH | O_DIRECTORY | O_CLOEXEC : KNOWN_OPEN_FLAGS;
    const bool writes = (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0;
    struct lookup at;
    long result = look_up(&at, directory, text, writes ? NEED_WRITE : NEED_READ, follows);
    if (result < 0 || ((flags & O_CREAT) && ends_as_directory(text)))
        return result ?: -EISDIR;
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
    return look_up(&at, directory, is_empty ? "." : text, NEED_SIGHT, !(flags & AT_SYMLINK_NOFOLLOW))
               ?: status_at(&at, status);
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
    long result = look_up(&at, directory, text,
                          mode & W_OK   ? NEED_WRITE
                          : mode & R_OK ? NEED_READ
                                        : NEED_SIGHT,
                          true);
    if (result == 0) {
        do {
            result = at.system->access ? at.system->access(&at.place, mode) : status_at(&at, &status);
        } while (nsgx_follow_link(&at, &result));
    }
    return result;
}

static long make_directory(int directory, const char *text, mode_t mode) {
    struct lookup at = {.need = NEED_SIGHT, .is_quiet = true};
    struct stat status;
    long result = nsgx_name_at(&at.name, directory, text);
    if (result == 0 && nsgx_judge(&at) == 0 && status_at(&at, &status) == 0)
        return -EEXIST;
    result = look_up(&at, directory, text, NEED_WRITE, false);
    if (result == 0)
        PERFORM(result, &at, make_directory, nsgx_apply_umask(mode));
    return result;
}

static long remove_at(int directory, const char *text, int flags) {
    struct lookup at;
    long result = flags & ~AT_REMOVEDIR ? -EINVAL : look_up(&at, directory, text, NEED_WRITE, false);
    if (result < 0)
        return result;
    /* Their spelling is gone by now, and the directory that they stand for must not go. */
    const char *last = strrchr(text, '/') ? strrchr(text, '/') + 1 : text;
    if (strcmp(last, ".") == 0 || strcmp(last, "..") == 0)
        return flags == 0 ? -EISDIR : last[1] ? -ENOTEMPTY : -EINVAL;
    PERFORM(result, &at, remove, flags);
    return result;
}

static long remove_file(const char *text) {
    return remove_at(AT_FDCWD, text, 0);
}

static long remove_directory(const char *text) {
    return remove_at(AT_FDCWD, text, AT_REMOVEDIR);
}

/* The host follows links in the path that a rule names, so the program must not get to put one there. */
static long guard_roots(const struct lookup *at, bool is_link) {
    if (at->system != &nsgx_host_file_system || !nsgx_leads_to_rule(at->name.path, is_link))
        return 0;
    return nsgx_refuse_because("replace", at->name.path,
                               "that could make a rule of the policy lead elsewhere");
}

/* Both need writing: a second name could be written through where the first cannot. */
static long give_name(int from_directory, const char *from_text, int to_directory, const char *to_text,
                      unsigned flags, bool keeps_old) {
    struct lookup from, to;
    struct stat status, unused;
    long result = look_up(&from, from_directory, from_text, NEED_WRITE, keeps_old && (flags & AT_SYMLINK_FOLLOW))
                      ?: look_up(&to, to_directory, to_text, NEED_WRITE, false) ?: status_at(&from, &status);
    if (result < 0)
        return result;
    /* This resolves the links on the way there. */
    result = status_at(&to, &unused);
    if (result < 0 && result != -ENOENT)
        return result;
    if (from.system != to.system ||
        (from.system != &nsgx_host_file_system && from.place.rule != to.place.rule))
        return -EXDEV;
    if (keeps_old ? !from.system->link : !from.system->rename)
        return -EPERM;
    return guard_roots(&to, S_ISLNK(status.st_mode))
               ?: keeps_old ? from.system->link(&from.place, &to.place)
                            : from.system->rename(&from.place, &to.place, flags);
}

static long rename_with_flags(int from_directory, const char *from, int to_directory, const char *to,
                              unsigned flags) {
    return flags & ~KEEP_TARGET ? -EINVAL : give_name(from_directory, from, to_directory, to, flags, false);
}

static long rename_at(int from_directory, const char *from, int to_directory, const char *to) {
    return give_name(from_directory, from, to_directory, to, 0, false);
}

static long rename_path(const char *from, const char *to) {
    return give_name(AT_FDCWD, from, AT_FDCWD, to, 0, false);
}

static long link_at(int from_directory, const char *from, int to_directory, const char *to, unsigned flags) {
    return flags & ~AT_SYMLINK_FOLLOW ? -EINVAL
                                      : give_name(from_directory, from, to_directory, to, flags, true);
}

static long link_path(const char *from, const char *to) {
    return give_name(AT_FDCWD, from, AT_FDCWD, to, 0, true);
}

static long make_link_at(const char *target, int directory, const char *text) {
    struct lookup at;
    long result = target ? look_up(&at, directory, text, NEED_WRITE, false) : -EFAULT;
    if (result == 0) {
        do {
            result = !at.system->make_link ? -EPERM
                                           : guard_roots(&at, true) ?: at.system->make_link(&at.place, target);
        } while (nsgx_follow_link(&at, &result));
    }
    return result;
}

static long make_link(const char *target, const char *text) {
    return make_link_at(target, AT_FDCWD, text);
}

static long read_link(int directory, const char *text, char *target, int size) {
    struct lookup at;
    struct stat status;
    long result = size <= 0 ? -EINVAL : !target ? -EFAULT : look_up(&at, directory, text, NEED_SIGHT, false);
    if (result == 0) {
        do {
            result = at.system->read_link ? at.system->read_link(&at.place, target, size < PATH_MAX ? size : PATH_MAX)
                                          : status_at(&at, &status) ?: -EINVAL;
        } while (nsgx_follow_link(&at, &result));
    }
    return result;
}

static long set_mode(int directory, const char *text, mode_t mode) {
    struct lookup at;
    long result = look_up(&at, directory, text, NEED_WRITE, true);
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
    result = result ?: look_up(&at, directory, text, NEED_WRITE, !(flags & AT_SYMLINK_NOFOLLOW));
    if (result == 0)
        PERFORM(result, &at, set_times, settled);
    return result == -ELOOP && (flags & AT_SYMLINK_NOFOLLOW) ? -EOPNOTSUPP : result;
}

static long enter_directory(int directory, const char *text) {
    struct lookup at;
    struct stat status;
    const long result = look_up(&at, directory, text, NEED_SIGHT, true) ?: status_at(&at, &status);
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
    CALL(renameat2, rename_with_flags, 0),
    CALL(renameat, rename_at, 0),
    CALL(rename, rename_path, 0),
    CALL(linkat, link_at, 0),
    CALL(link, link_path, 0),
    CALL(symlinkat, make_link_at, 0),
    CALL(symlink, make_link, 0),
    CALL(readlinkat, read_link, 0),
    CALL(readlink, read_link, IN_DIRECTORY),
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
