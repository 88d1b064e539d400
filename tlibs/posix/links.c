/* The system calls that give a file another name. */
#include "tlibs/posix/calls.h"
#include "tlibs/posix/log.h"
#include "tlibs/posix/lookup.h"

#include <fcntl.h>

#define KEEP_TARGET 1 /* RENAME_NOREPLACE */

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
    long result =
        nsgx_look_up(&from, from_directory, from_text, NEED_WRITE, keeps_old && (flags & AT_SYMLINK_FOLLOW))
            ?: nsgx_status_at(&from, &status);
    if (result < 0)
        return result;
    if (!keeps_old && (nsgx_ending_of(from_text) > ENDS_IN_SLASH || nsgx_ending_of(to_text) > ENDS_IN_SLASH))
        return -EBUSY;
    if (!keeps_old && !S_ISDIR(status.st_mode) && nsgx_ending_of(to_text) == ENDS_IN_SLASH)
        return -ENOTDIR;
    result = keeps_old ? nsgx_look_up(&to, to_directory, to_text, NEED_WRITE, false)
                       : nsgx_look_up_new_directory(&to, to_directory, to_text);
    if (result < 0)
        return result;
    /* This resolves the links on the way there. */
    result = nsgx_status_at(&to, &unused);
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
    long result = target ? nsgx_look_up(&at, directory, text, NEED_WRITE, false) : -EFAULT;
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
    long result = size <= 0 ? -EINVAL
                  : !target ? -EFAULT
                            : nsgx_look_up(&at, directory, text, NEED_SIGHT, false);
    if (result == 0) {
        do {
            result = at.system->read_link ? at.system->read_link(&at.place, target, size < PATH_MAX ? size : PATH_MAX)
                                          : nsgx_status_at(&at, &status) ?: -EINVAL;
        } while (nsgx_follow_link(&at, &result));
    }
    return result;
}

const struct system_call nsgx_link_calls[] = {
    CALL(renameat2, rename_with_flags, 0),
    CALL(renameat, rename_at, 0),
    CALL(rename, rename_path, 0),
    CALL(linkat, link_at, 0),
    CALL(link, link_path, 0),
    CALL(symlinkat, make_link_at, 0),
    CALL(symlink, make_link, 0),
    CALL(readlinkat, read_link, 0),
    CALL(readlink, read_link, IN_DIRECTORY),
    END_OF_CALLS,
};
