#include "scenarios.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static void use_descriptors(int file) {
    SHOW(dup(file));
    SHOW(fcntl(file, F_DUPFD_CLOEXEC, 20));
    SHOW(fcntl(20, F_GETFD));
    SHOW(dup2(file, 20));
    SHOW(fcntl(20, F_GETFD));
    SHOW(lseek(20, 2, SEEK_SET));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(close(20));
    SHOW(close(20));
    SHOW(dup3(file, file, 0));
    SHOW(fcntl(file, F_SETFL, O_APPEND));
    SHOW(fcntl(file, F_GETFL) & (O_ACCMODE | O_APPEND));
    SHOW(write(file, "end", 3));
    SHOW(lseek(file, 0, SEEK_CUR));
    struct flock record = {.l_type = F_WRLCK, .l_len = 1};
    SHOW(fcntl(file, F_SETLK, &record));
    const int other = (int)SHOW(open("a", O_RDONLY));
    SHOW(fcntl(other, F_OFD_GETLK, &record));
    SHOW(record.l_type);
    SHOW(flock(file, LOCK_EX));
    SHOW(flock(other, LOCK_EX | LOCK_NB));
    SHOW(write(other, "x", 1));
    SHOW(ftruncate(other, 0));
    SHOW(isatty(other));
}

static void move_more_than_one_call_carries(void) {
    const size_t size = (3 << 20) + 17;
    char *out = malloc(size), *in = calloc(1, size + 1);
    for (size_t index = 0; index < size; index++)
        out[index] = (char)(index % 251);
    const int file = open("large", O_RDWR | O_CREAT, 0600);
    SHOW(writev(file, (struct iovec[]){{out, 5}, {NULL, 0}, {out + 5, size - 5}}, 3));
    SHOW(preadv(file, (struct iovec[]){{in, size - 9}, {in + size - 9, 10}}, 2, 0));
    SHOW(memcmp(in, out, size));
    SHOW(lseek(file, 1, SEEK_SET));
    SHOW(read(file, in, size));
    SHOW(memcmp(in, out + 1, size - 1));
    off_t offset = 'a';
    SHOW(sendfile(STDOUT_FILENO, file, &offset, 26));
    SHOW(offset);
    free(out);
    free(in);
}

void use_files(void) {
    char text[32] = "";
    struct stat status;
    umask(027);
    SHOW(open("a", O_RDONLY));
    const int file = (int)SHOW(open("a", O_RDWR | O_CREAT | O_EXCL, 0666));
    SHOW(open("a", O_RDWR | O_CREAT | O_EXCL, 0666));
    SHOW(write(file, "hello, world", 12));
    SHOW(pwrite(file, "J", 1, 0));
    SHOW(pread(file, text, 5, -1));
    SHOW(pread(file, text, sizeof text, 0));
    puts(text);
    SHOW(ftruncate(file, 5));
    SHOW(fsync(file));
    SHOW(fdatasync(file));
    SHOW(fstat(file, &status));
    printf("%lo %ld\n", (long)status.st_mode, (long)status.st_size);
    SHOW(futimens(file, (struct timespec[]){{1, 2}, {3, 4}}));
    SHOW(chmod("a", 0604));
    SHOW(stat("a", &status));
    printf("%lo %ld\n", (long)status.st_mode, (long)status.st_mtime);
    use_descriptors(file);
    move_more_than_one_call_carries();

    FILE *stream = fopen("a", "a+");
    fprintf(stream, " %d\n", 42);
    rewind(stream);
    fputs(fgets(text, sizeof text, stream), stdout);
    SHOW(fclose(stream));
    SHOW(truncate("a", 1));
    SHOW(access("a", R_OK | W_OK));
    SHOW(access("a", X_OK));
    SHOW(read(open("/dev/null", O_RDONLY), text, 1));
    SHOW(read(open("/dev/urandom", O_RDONLY), text, 16));
    SHOW(write(open("/dev/stdout", O_WRONLY | O_APPEND), "", 0));
    SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){4, 100}));
    SHOW(dup(file));
}

static void list(const char *path) {
    struct dirent **entries = NULL;
    const long count = SHOW(scandir(path, &entries, NULL, alphasort));
    for (long index = 0; index < count; free(entries[index++]))
        printf("  %s %d\n", entries[index]->d_name, entries[index]->d_type);
    free(entries);
}

static void use_links(void) {
    char text[32] = "";
    struct stat status;
    SHOW(symlink("d/e", "to-e"));
    SHOW(symlink("../f", "d/e/to-f"));
    SHOW(symlink("loop", "loop"));
    SHOW(symlink("new", "dangling"));
    SHOW(readlink("to-e/to-f", text, sizeof text));
    SHOW(readlink("d", text, sizeof text));
    SHOW(stat("to-e/to-f", &status) == 0 && S_ISREG(status.st_mode));
    SHOW(lstat("to-e/to-f", &status) == 0 && S_ISLNK(status.st_mode));
    SHOW(lstat("to-e/", &status) == 0 && S_ISDIR(status.st_mode));
    SHOW(open("to-e/to-f", O_RDONLY));
    SHOW(open("to-e/to-f", O_RDONLY | O_NOFOLLOW));
    SHOW(open("loop", O_RDONLY));
    SHOW(open("dangling", O_WRONLY | O_CREAT | O_EXCL, 0600));
    SHOW(open("dangling", O_WRONLY | O_CREAT, 0600));
    SHOW(access("new", F_OK));
    SHOW(link("d/f", "to-e/hard"));
    SHOW(chmod("to-e/to-f", 0400));
    SHOW(stat("d/e/hard", &status));
    printf("%lo %ld\n", (long)status.st_mode, (long)status.st_nlink);
    SHOW(utimensat(AT_FDCWD, "loop", (struct timespec[]){{5, 0}, {6, 0}}, AT_SYMLINK_NOFOLLOW));
    SHOW(lstat("loop", &status));
    SHOW(status.st_mtime);
    SHOW(utimensat(AT_FDCWD, "dangling", (struct timespec[]){{7, 0}, {8, 0}}, 0));
    SHOW(stat("new", &status));
    SHOW(status.st_mtime);
    SHOW(rename("to-e/hard", "to-e/moved"));
    SHOW(mkdir("to-e/sub", 0700));
    list("to-e");
    SHOW(unlink("to-e"));
    SHOW(access("d/e", F_OK));
}

static void use_endings(void) {
    char text[8];
    SHOW(symlink("nowhere", "broken"));
    SHOW(symlink("d", "to-d"));
    SHOW(symlink("d", "fresh/"));
    SHOW(link("new", "fresh/"));
    SHOW(rename("new", "fresh/"));
    SHOW(open("fresh/", O_WRONLY | O_CREAT, 0600));
    SHOW(mkdir("fresh/./", 0700));
    SHOW(mkdir("fresh//", 0700));
    SHOW(rmdir("fresh/./"));
    SHOW(rename("fresh/.", "other"));
    SHOW(rename("fresh/", "other/"));
    SHOW(readlink("broken/", text, sizeof text));
    SHOW(unlink("to-d/"));
    SHOW(rmdir("to-d/"));
    SHOW(open("...", O_WRONLY | O_CREAT, 0600));
}

void use_directories(void) {
    struct stat status;
    char start[4096], inner[4096];
    SHOW(mkdir("d", 0700));
    SHOW(mkdir("d/e/", 0700));
    SHOW(mkdir("d", 0700));
    SHOW(mkdir("x/y", 0700));
    const int directory = (int)SHOW(open("d", O_RDONLY | O_DIRECTORY));
    SHOW(openat(directory, "e/../f", O_WRONLY | O_CREAT, 0600));
    SHOW(fstatat(directory, ".//f", &status, 0));
    SHOW(stat("d/f/", &status));
    SHOW(open("d/f/g", O_RDONLY));
    SHOW(open("d/f", O_RDONLY | O_DIRECTORY));
    SHOW(open("d", O_WRONLY));
    SHOW(open("", O_RDONLY));
    SHOW(read(directory, start, 1));
    SHOW(rmdir("d"));
    SHOW(rmdir("d/e/."));
    SHOW(unlink("d/e"));
    use_links();
    use_endings();
    SHOW(getcwd(start, sizeof start) && fchdir(directory) == 0 && realpath("e/to-f", inner));
    puts(inner + strlen(start));
    SHOW(chdir("f"));
    SHOW(renameat(directory, "f", AT_FDCWD, "../g"));
    SHOW(chdir(start));
    list(".");
}
