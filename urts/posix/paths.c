/* Keeps symbolic links from leading out of what the policy allows. The enclave cannot see the disk, so this
 * holds only on an honest host; there it holds against other processes too, since each step is a descriptor.
 */
#include "urts/posix/internal.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

static long step_into(int directory, const char *name) {
    const long next = kernel_result(openat(directory, name, DIRECTORY_FLAGS | O_NOFOLLOW));
    struct stat status;
    const bool is_link = next == -ENOTDIR && fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                         S_ISLNK(status.st_mode);
    close(directory);
    return is_link ? -ELOOP : next;
}

/* Cuts `path` into its components. */
static long walk(char *path, size_t root_length) {
    path[root_length] = '\0';
    long directory = kernel_result(open(root_length ? path : "/", DIRECTORY_FLAGS));
    for (char *rest = path + root_length + 1; rest && directory >= 0;)
        directory = step_into((int)directory, strsep(&rest, "/"));
    return directory;
}

long nsgx_posix_open_parent(char **path, size_t root_length, long *directory) {
    *directory = AT_FDCWD;
    char *last_slash = strrchr(*path, '/');
    if (!last_slash || (size_t)(last_slash - *path) <= root_length)
        return 0;
    *last_slash = '\0';
    /* One call does it if the root has no link either, and the kernel has the call. */
    const struct open_how how = {.flags = DIRECTORY_FLAGS, .resolve = RESOLVE_NO_SYMLINKS};
    long parent = kernel_result(syscall(SYS_openat2, AT_FDCWD, *path, &how, sizeof how));
    if (parent == -ELOOP || parent == -ENOSYS || parent == -EPERM)
        parent = walk(*path, root_length);
    if (parent < 0)
        return parent;
    *directory = parent;
    *path = last_slash + 1;
    return 0;
}
