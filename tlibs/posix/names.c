/* Paths are made absolute and plain here, before any rule sees them, and the host gets only that form. So
 * `..` undoes the name before it, whether or not that is a link. */
#include "tlibs/libc/sync/lock.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/heap.h"
#include "tlibs/posix/host.h"
#include "tlibs/posix/places.h"

#include <fcntl.h>
#include <string.h>

static volatile uint32_t lock;
static bool has_asked;
static char *start_directory;
static char *current_directory; /* as the program sees it */

bool nsgx_lies_in(const char *path, const char *root) {
    const size_t length = strlen(root);
    return length == 1 || (strncmp(path, root, length) == 0 && (path[length] == '/' || path[length] == '\0'));
}

long nsgx_walk(struct name *name, const char *steps) {
    char *path = name->path;
    size_t length = steps[0] == '/' || path[1] == '\0' ? 0 : strlen(path);
    while (*steps) {
        const size_t step = strchrnul(steps, '/') - steps;
        if (step == 2 && steps[0] == '.' && steps[1] == '.') {
            while (length > 0 && path[--length] != '/')
                continue;
        } else if (step > 1 || (step == 1 && steps[0] != '.')) {
            if (step > NAME_MAX || length + 1 + step + sizeof HOST_PREFIX > PATH_MAX)
                return -ENAMETOOLONG;
            path[length++] = '/';
            memcpy(path + length, steps, step);
            length += step;
        }
        steps += step + (steps[step] == '/');
    }
    if (length == 0)
        path[length++] = '/';
    path[length] = '\0';
    return 0;
}

static long walk_visibly(struct name *name, const char *steps) {
    const long result = nsgx_walk(name, steps);
    if (result == 0 && nsgx_lies_in(name->path, HOST_PREFIX "/tmp")) {
        const char *rest = name->path + strlen(HOST_PREFIX);
        memmove(name->path, rest, strlen(rest) + 1);
        name->is_hosts = true;
    }
    return result;
}

char *nsgx_visible_name(const struct name *name) {
    const char *prefix = name->is_hosts && nsgx_lies_in(name->path, "/tmp") ? HOST_PREFIX : "";
    char *visible = nsgx_posix_allocate(strlen(prefix) + strlen(name->path) + 1);
    if (visible)
        stpcpy(stpcpy(visible, prefix), name->path);
    return visible;
}

static void ask_for_start_directory(void) {
    char answer[PATH_MAX];
    struct name name = {.is_hosts = true};
    const long size = HOST(DIRECTORY, answer, sizeof answer);
    if (size == 0 || (size > 0 && answer[size - 1] != '\0'))
        nsgx_host_lied(NSGX_HOST_DIRECTORY, "an impossible name");
    if (size < 0 || answer[0] != '/' || nsgx_walk(&name, answer) < 0)
        return;
    /* The program's names would lead elsewhere than the same names in the policy. */
    if (nsgx_lies_in(name.path, HOST_PREFIX "/tmp")) {
        nsgx_posix_log("a program cannot start in " HOST_PREFIX
                       "/tmp, which is its name for the host's /tmp");
        return;
    }
    start_directory = nsgx_posix_copy(name.path);
    current_directory = nsgx_visible_name(&name);
}

static void lock_directories(void) {
    lock_acquire(&lock);
    if (!has_asked)
        ask_for_start_directory();
    has_asked = true;
}

const char *nsgx_start_directory(void) {
    lock_directories();
    lock_release(&lock);
    return start_directory;
}

const char *nsgx_rule_spelling(const char *path) {
    const char *start = nsgx_start_directory();
    if (!start || start[1] == '\0' || !nsgx_lies_in(path, start))
        return path;
    return path[strlen(start)] ? path + strlen(start) + 1 : ".";
}

static long name_of_directory(struct name *name, int directory) {
    if (directory == AT_FDCWD) {
        lock_directories();
        const long result = current_directory ? walk_visibly(name, current_directory) : -ENOENT;
        lock_release(&lock);
        return result;
    }
    struct nsgx_file *file = nsgx_file_at(directory);
    if (!file)
        return -EBADF;
    const long result = file->path ? walk_visibly(name, file->path) : -ENOTDIR;
    nsgx_file_release(file);
    return result;
}

long nsgx_name_at(struct name *name, int directory, const char *text) {
    if (!text || !text[0])
        return text ? -ENOENT : -EFAULT;
    name->is_hosts = false;
    const long result = text[0] == '/' ? 0 : name_of_directory(name, directory);
    return result ?: walk_visibly(name, text);
}

long nsgx_set_directory(const struct name *name) {
    char *visible = nsgx_visible_name(name);
    if (!visible)
        return -ENOMEM;
    lock_directories();
    nsgx_posix_free(current_directory);
    current_directory = visible;
    lock_release(&lock);
    return 0;
}

long nsgx_get_directory(char *buffer, size_t size) {
    lock_directories();
    const size_t needed = current_directory ? strlen(current_directory) + 1 : 0;
    const long result = needed == 0 ? -ENOENT : needed > size ? -ERANGE : !buffer ? -EFAULT : (long)needed;
    if (result > 0)
        memcpy(buffer, current_directory, needed);
    lock_release(&lock);
    return result;
}
