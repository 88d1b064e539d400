/* What is there under any policy: the harmless devices, and the directories on the way to what a rule names.
 * None of it involves the host, least of all the random numbers. */
#include "tlibs/libc/system_calls.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/places.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The streams are their descriptors, and the rest Linux's minor numbers. */
enum {
    DEVICE_NULL = 3,
    DEVICE_ZERO = 5,
    DEVICE_RANDOM = 8,
    DEVICE_COUNT = 10
};
static const char names[DEVICE_COUNT][8] = {
    "stdin", "stdout", "stderr", "null", [DEVICE_ZERO] = "zero", [DEVICE_RANDOM] = "random", "urandom"};

struct device_file {
    struct nsgx_file file;
    int number;
};

static int number_of(const char *path) {
    if (strncmp(path, "/dev/", strlen("/dev/")) != 0)
        return -1;
    for (int number = 0; number < DEVICE_COUNT; number++)
        if (strcmp(path + strlen("/dev/"), names[number]) == 0)
            return number;
    return -1;
}

bool nsgx_is_device(const char *path) {
    return number_of(path) >= 0;
}

bool nsgx_is_stream(const char *path) {
    return nsgx_is_device(path) && number_of(path) <= STDERR_FILENO;
}

static long read_device(struct nsgx_file *file, void *buffer, size_t size, int64_t offset) {
    (void)offset;
    const int number = ((const struct device_file *)file)->number;
    if (number >= DEVICE_RANDOM)
        return nsgx_local_system_call(SYS_getrandom, (const long[6]){(long)buffer, (long)size});
    if (number == DEVICE_NULL)
        return 0;
    memset(buffer, 0, size);
    return (long)size;
}

static long write_device(struct nsgx_file *file, const void *buffer, size_t size, int64_t offset) {
    (void)file;
    (void)buffer;
    (void)offset;
    return (long)size;
}

static long describe(int number, struct stat *status) {
    *status = (struct stat){.st_mode = S_IFCHR | 0666,
                            .st_ino = number + 1,
                            .st_nlink = 1,
                            .st_rdev = makedev(1, number),
                            .st_blksize = NSGX_PAGE_SIZE};
    return 0;
}

static long status_of_file(struct nsgx_file *file, struct stat *status) {
    return describe(((const struct device_file *)file)->number, status);
}

static long open_device(const struct nsgx_place *place, int flags, mode_t mode, struct nsgx_file **file) {
    static const struct nsgx_file_operations operations = {
        .read = read_device, .write = write_device, .status = status_of_file};
    (void)mode;
    const int number = number_of(place->path);
    if ((flags & O_DIRECTORY) || (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL))
        return flags & O_DIRECTORY ? -ENOTDIR : -EEXIST;
    if (number <= STDERR_FILENO) {
        *file = nsgx_file_at(number);
        return *file ? 0 : -ENOENT;
    }
    struct device_file *device = nsgx_file_create(sizeof *device, &operations, flags);
    if (!device)
        return -ENOMEM;
    device->number = number;
    *file = &device->file;
    return 0;
}

static long status_of_device(const struct nsgx_place *place, struct stat *status) {
    return describe(number_of(place->path), status);
}

const struct nsgx_file_system nsgx_device_file_system = {.open = open_device, .status = status_of_device};

/* realpath, SQLite and `mkdir -p` look at each directory of a path in turn. */
static long status_on_the_way(const struct nsgx_place *place, struct stat *status) {
    *status = (struct stat){.st_mode = S_IFDIR | 0111,
                            .st_ino = DEVICE_COUNT + place->root_length,
                            .st_nlink = 2,
                            .st_blksize = NSGX_PAGE_SIZE};
    return 0;
}

const struct nsgx_file_system nsgx_way_file_system = {.status = status_on_the_way};
