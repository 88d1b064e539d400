/* Runs its arguments as commands on files, and stops at the first that fails. Contents are a letter and a
 * count. */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static char buffer[1 << 20];

static long require(long result, const char *command) {
    if (result < 0)
        err(1, "%s", command);
    return result;
}

/* As runs of one letter: "a100 b20". */
static void show(int file) {
    int letter = -1;
    long length = 0;
    for (long size; (size = require(read(file, buffer, sizeof buffer), "read")) > 0;) {
        for (long index = 0; index < size; index++, length++) {
            if (buffer[index] != letter && length != 0) {
                printf("%c%ld ", letter, length);
                length = 0;
            }
            letter = (unsigned char)buffer[index];
        }
    }
    printf(length ? "%c%ld\n" : "empty\n", letter, length);
}

static void write_run(int file, const char *run) {
    for (long left = strtol(run + 1, NULL, 10); left > 0;) {
        const size_t size = left < (long)sizeof buffer ? (size_t)left : sizeof buffer;
        left -= require(write(file, memset(buffer, run[0], size), size), "write");
    }
}

/* At the start of the file, through a mapping that stays. */
static void poke_run(int file, const char *run) {
    char *pages = mmap(NULL, sizeof buffer, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require((long)pages, "mmap");
    memset(pages, run[0], strtoul(run + 1, NULL, 10));
}

/* Appends to the file that all threads share, and keeps replacing another. */
static void *jostle(void *unused) {
    for (int round = 0; round < 25; round++) {
        char name[] = "draft-XXXXXX";
        const int shared = (int)require(open("shared", O_WRONLY | O_CREAT | O_APPEND, 0644), "open");
        const int draft = (int)require(mkstemp(name), "mkstemp");
        require(write(shared, buffer, 1000) | write(draft, buffer, 5000), "write");
        require(rename(name, "latest") | close(draft) | close(shared), "rename");
    }
    return unused;
}

static void crowd(const char *folder) {
    require(chdir(folder), "chdir");
    memset(buffer, 'c', sizeof buffer);
    pthread_t threads[4];
    for (int index = 0; index < 4; index++)
        require(-pthread_create(&threads[index], NULL, jostle, NULL), "pthread_create");
    for (int index = 0; index < 4; index++)
        pthread_join(threads[index], NULL);
}

#define IS(name) (strcmp(command, name) == 0)

int main(int argc, char **argv) {
    (void)argc;
    setvbuf(stdout, NULL, _IOLBF, 0);
    int file = -1;
    struct stat status;
    for (char **word = argv + 1; *word;) {
        const char *command = *word++;
        if (IS("open"))
            file = (int)require(open(*word++, O_RDWR | O_CREAT, 0644), command);
        else if (IS("view"))
            file = (int)require(open(*word++, O_RDONLY), command);
        else if (IS("show"))
            show(file);
        else if (IS("write"))
            write_run(file, *word++);
        else if (IS("poke"))
            poke_run(file, *word++);
        else if (IS("seek"))
            require(lseek(file, strtol(*word++, NULL, 10), SEEK_SET), command);
        else if (IS("truncate"))
            require(ftruncate(file, strtol(*word++, NULL, 10)), command);
        else if (IS("sync") || IS("close"))
            require(IS("sync") ? fsync(file) : close(file), command);
        else if (IS("size") && require(stat(*word++, &status), command) == 0)
            printf("%ld\n", status.st_size);
        else if (IS("remove"))
            require(remove(*word++), command);
        else if (IS("rename") && (word += 2))
            require(rename(word[-2], word[-1]), command);
        else if (IS("crowd"))
            crowd(*word++);
        else if (IS("say"))
            puts(*word++);
        else if (IS("wait"))
            getchar();
        else
            errx(2, "%s is no command", command);
    }
    return 0;
}
