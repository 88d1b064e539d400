/* file_walk FOLDER SEED STEPS [all]: makes random calls on a few files, and prints each result. A private
 * place must print what the kernel does. `all` adds what only /tmp has: links, and renaming directories. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char *const files[] = {"a", "b", "a_recovery", "d/a", "d/e/a", "a/b"};
static const char *const directories[] = {"d", "d/e", "f"};
static int descriptors[4] = {-1, -1, -1, -1};
static unsigned char buffer[1 << 19];
static uint64_t state;

static uint32_t below(uint64_t limit) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state >> 33) % limit);
}

/* Often near where an encrypted file's header, padding and nodes end. */
static off_t some_size(void) {
    static const uint32_t limits[] = {100, 5000, 20000, sizeof buffer};
    return below(2) ? below(limits[below(COUNT(limits))]) : 1024 * (1 + below(9)) - 1 + below(3);
}

static const char *some_file(void) {
    return files[below(COUNT(files))];
}

static const char *some_directory(void) {
    return directories[below(COUNT(directories))];
}

static const char *some_path(void) {
    return below(3) ? some_file() : some_directory();
}

static long report(const char *call, long result) {
    printf("%s %ld %d\n", call, result, result < 0 ? errno : 0);
    return result;
}

/* If both paths are bad, either may be blamed. */
static void report_naming(const char *call, long result) {
    errno = errno == ENOTDIR || errno == ELOOP ? ENOENT : errno;
    report(call, result);
}

static void report_bytes(long size) {
    uint64_t sum = 0;
    for (long index = 0; index < size; index++)
        sum = sum * 31 + buffer[index];
    printf("  %lx\n", sum);
}

static void report_status(long result, const struct stat *status) {
    if (result == 0)
        printf("  %o %ld %d\n", status->st_mode, S_ISDIR(status->st_mode) ? 0 : status->st_size,
               S_ISDIR(status->st_mode) ? 0 : (int)status->st_nlink);
}

static size_t fill(size_t size) {
    const uint32_t start = below(256);
    for (size_t index = 0; index < size; index++)
        buffer[index] = (unsigned char)(start + index + index / 251);
    return size;
}

static void list(const char *path) {
    struct dirent **entries = NULL;
    const long count = report("scandir", scandir(path, &entries, NULL, alphasort));
    for (long index = 0; index < count; index++) {
        printf("  %s\n", entries[index]->d_name);
        free(entries[index]);
    }
    free(entries);
}

static void use_descriptor(int file) {
    struct stat status;
    const off_t offset = some_size();
    const size_t size = some_size();
    switch (below(10)) {
    case 0:
    case 1:
        /* Against POSIX, Linux would append. */
        if (!(fcntl(file, F_GETFL) & O_APPEND))
            report("pwrite", pwrite(file, buffer, fill(size), offset));
        break;
    case 2:
        report("write", write(file, buffer, fill(size % 9000)));
        break;
    case 3:
    case 4:
        report_bytes(report("pread", pread(file, buffer, below(2) ? size : sizeof buffer, offset % 10000)));
        break;
    case 5:
        report_bytes(report("read", read(file, buffer, size)));
        break;
    case 6:
        report("ftruncate", ftruncate(file, below(5) ? offset : 0));
        break;
    case 7:
        report("lseek", below(2) ? lseek(file, offset, SEEK_SET) : lseek(file, 0, SEEK_END));
        break;
    case 8:
        report(size % 4 ? "fchmod" : "fsync", size % 4 ? fchmod(file, 0600 | below(0100)) : fsync(file));
        break;
    default:
        report_status(report("fstat", fstat(file, &status)), &status);
    }
}

static void reopen(int *file) {
    static const int flags[] = {O_RDONLY,
                                O_RDWR,
                                O_RDWR | O_CREAT,
                                O_RDWR | O_CREAT,
                                O_RDWR | O_CREAT | O_EXCL,
                                O_WRONLY | O_CREAT | O_TRUNC,
                                O_RDWR | O_CREAT | O_APPEND};
    if (*file >= 0)
        report("close", close(*file));
    const char *path = some_file();
    *file = open(path, flags[below(COUNT(flags))], 0644);
    report(path, *file < 0 ? -1 : 0);
}

static void use_path(int has_everything) {
    struct stat status;
    const char *file = some_file(), *other = some_file(), *directory = some_directory(), *path = some_path();
    switch (below(has_everything ? 10 : 7)) {
    case 0:
        report_naming("rename", rename(file, other));
        break;
    case 1:
        report("unlink", unlink(path));
        break;
    case 2:
    case 3:
        report("mkdir", mkdir(directory, 0755));
        break;
    case 4:
        report("rmdir", rmdir(path));
        break;
    case 5:
        list(below(2) ? path : ".");
        break;
    case 6:
        report_status(report("lstat", lstat(path, &status)), &status);
        break;
    case 7:
        report_naming("rename directory", rename(directory, some_directory()));
        break;
    case 8:
        report_naming("link", link(file, other));
        break;
    default:
        report("symlink", symlink("b", file));
    }
}

int main(int argc, char **argv) {
    umask(022);
    if (argc < 4 || chdir(argv[1]) != 0)
        return 2;
    state = strtoul(argv[2], NULL, 10);
    for (long steps = strtol(argv[3], NULL, 10); steps > 0; steps--) {
        int *file = &descriptors[below(COUNT(descriptors))];
        const uint32_t choice = below(10);
        if (choice < 2)
            use_path(argc > 4);
        else if (choice < 3 || *file < 0)
            reopen(file);
        else
            use_descriptor(*file);
    }
    return 0;
}
