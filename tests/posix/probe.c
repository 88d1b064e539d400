/* An EDL enclave with the POSIX layer, which makes the calls that a test names. */
#include "probe_t.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sgx_thread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define WHEN(name, action)                                                                                   \
    if (strcmp(call, name) == 0)                                                                             \
    return (long)(action) == -1 ? errno : 0

static int append(const char *path, const char *text, int flags) {
    const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | flags, 0600);
    return write(file, text, strlen(text)) < 0 ? -1 : close(file);
}

int probe_path(const char *call, const char *path, const char *other) {
    struct stat status;
    char text[64];
    WHEN("read", open(path, O_RDONLY));
    WHEN("write", open(path, O_WRONLY | O_CREAT, 0600));
    WHEN("create", open(path, O_RDONLY | O_CREAT, 0600));
    WHEN("empty", open(path, O_RDONLY | O_TRUNC));
    WHEN("append", append(path, other, 0));
    WHEN("append durably", append(path, other, O_SYNC));
    WHEN("read at", openat(open(other, O_RDONLY), path, O_RDONLY));
    WHEN("write at", openat(open(other, O_RDONLY), path, O_WRONLY));
    WHEN("read in", chdir(other) ?: open(path, O_RDONLY));
    WHEN("stat", stat(path, &status));
    WHEN("readlink", readlink(path, text, sizeof text));
    WHEN("truncate", truncate(path, 0));
    WHEN("chmod", chmod(path, 0));
    WHEN("fchmod", fchmod(open(path, O_RDONLY), 0));
    WHEN("futimens", futimens(open(path, O_RDONLY), NULL));
    WHEN("mkdir", mkdir(path, 0700));
    WHEN("unlink", unlink(path));
    WHEN("rename", rename(path, other));
    WHEN("link", link(path, other));
    WHEN("symlink", symlink(path, other));
    return EDOM;
}

int probe_address(const char *call, const char *host, int port) {
    union {
        struct sockaddr any;
        struct sockaddr_in version4;
        struct sockaddr_in6 version6;
        struct sockaddr_un local;
    } address;
    memset(&address, 0, sizeof address);
    socklen_t size = sizeof address;
    address.version4.sin_port = htons(port);
    if (inet_pton(AF_INET, host, &address.version4.sin_addr) == 1) {
        address.any.sa_family = AF_INET;
    } else if (inet_pton(AF_INET6, host, &address.version6.sin6_addr) == 1) {
        address.any.sa_family = AF_INET6;
    } else {
        address.any.sa_family = AF_UNIX;
        size = stpcpy(address.local.sun_path, host) - (char *)&address;
        address.local.sun_path[0] = (char)(host[0] == '@' ? '\0' : host[0]);
    }
    const int made =
        socket(address.any.sa_family, strncmp(call, "send", 4) == 0 ? SOCK_DGRAM : SOCK_STREAM, 0);
    const struct msghdr message = {.msg_name = &address, .msg_namelen = size};
    WHEN("connect", connect(made, &address.any, size));
    WHEN("sendto", sendto(made, "", 0, 0, &address.any, size));
    WHEN("sendmsg", sendmsg(made, &message, 0));
    WHEN("fast open", sendto(made, "", 0, MSG_FASTOPEN, &address.any, size));
    WHEN("listen", bind(made, &address.any, size) ?: listen(made, 1));
    WHEN("listen unbound", listen(made, 1));
    WHEN("listen on version 6", setsockopt(made, IPPROTO_IPV6, IPV6_V6ONLY, &(int){1}, sizeof(int))
                                    ?: bind(made, &address.any, size) ?: listen(made, 1));
    address.any.sa_family = AF_UNSPEC;
    WHEN("send with no family", sendto(made, "", 0, 0, &address.any, size));
    return EDOM;
}

/* Fails with EDOM unless the data is the enclave's own. */
static int wait_for_pipe(void) {
    int ends[2];
    const int epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLOUT, {.ptr = &event}};
    if (pipe(ends) != 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, ends[1], &event) != 0 ||
        epoll_wait(epoll, &event, 1, 0) < 0)
        return -1;
    errno = EDOM;
    return event.data.ptr == &event && event.events == EPOLLOUT ? 0 : -1;
}

/* Fails with EDOM if it is told of a pipe again, after it has closed it or had its one shot. */
static int hears_again(bool closes) {
    int ends[2];
    const int epoll = epoll_create1(0);
    struct epoll_event event = {closes ? EPOLLOUT : EPOLLOUT | EPOLLONESHOT, {0}};
    if (pipe(ends) != 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, ends[1], &event) != 0 ||
        epoll_wait(epoll, &event, 1, 0) != 1 || (closes && close(ends[1]) != 0))
        return -1;
    const int count = epoll_wait(epoll, &event, 1, 0);
    errno = EDOM;
    return count == 0 ? 0 : -1;
}

/* Fails with EDOM if it is told of a pipe's first data, after it has withdrawn or replaced that. */
static int hears_old_data(int operation) {
    int ends[2];
    const int epoll = epoll_create1(0);
    struct epoll_event events[2] = {{EPOLLOUT, {.u64 = 1}}, {EPOLLOUT, {.u64 = 2}}};
    if (pipe(ends) != 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, ends[1], &events[0]) != 0 ||
        epoll_wait(epoll, events, 2, 0) != 1)
        return -1;
    epoll_ctl(epoll, operation, ends[1], &events[1]);
    events[0].data.u64 = 0;
    const int count = epoll_wait(epoll, events, 2, 0);
    errno = EDOM;
    return count == 0 && events[0].data.u64 == 0 ? 0 : -1;
}

static void do_nothing(int number) {
    (void)number;
}

/* Leaves a signal due for every other thread. */
static int signal_others(void) {
    sigset_t all;
    sigfillset(&all);
    return sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL)
               ?: sigprocmask(SIG_BLOCK, &all, NULL) ?: kill(getpid(), SIGUSR1);
}

static int clock_goes_back(clockid_t clock) {
    struct timespec first, second;
    clock_gettime(clock, &first);
    probe_opened();
    clock_gettime(clock, &second);
    errno = EDOM;
    return second.tv_sec < first.tv_sec ? -1 : 0;
}

/* A trap leaves its address in the thread's first SSA frame, whose place is in the thread data. */
static int traps(bool on_purpose) {
    const size_t frame_field = 4, instruction_pointer = 17;
    volatile uint64_t *frame = ((uint64_t *const *)sgx_thread_self())[frame_field];
    frame[instruction_pointer] = 0;
    struct stat status;
    char byte;
    FILE *stream = fopen("single", "r");
    const int file = fileno(stream);
    long result = fread(&byte, 1, 1, stream) + lseek(file, 0, SEEK_SET) + fstat(file, &status) +
                  stat("out", &status) + fcntl(file, F_GETFL) + access("out", F_OK) + unlink("out/none") +
                  isatty(file) + wait_for_pipe() + sigprocmask(SIG_BLOCK, NULL, NULL) +
                  printf("%d\n", getpid()) + fflush(stdout) + fclose(stream) +
                  munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1) +
                  setsockopt(socket(AF_INET, SOCK_STREAM, 0), SOL_SOCKET, SO_REUSEADDR, &file, sizeof file);
    result = result < 0 ? SYS_getuid : SYS_getpid;
    if (on_purpose)
        __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
    errno = EDOM;
    return frame[instruction_pointer] != 0 ? -1 : 0;
}

int probe_other(const char *call) {
    static char page[4096] __attribute__((aligned(4096)));
    socklen_t size = 16;
    WHEN("map code", mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    WHEN("make code", mprotect(page, sizeof page, PROT_READ | PROT_EXEC));
    WHEN("raw socket", socket(AF_INET, SOCK_RAW, IPPROTO_TCP));
    WHEN("source route", setsockopt(socket(AF_INET, SOCK_DGRAM, 0), IPPROTO_IP, IP_OPTIONS, page, 0));
    WHEN("fork", fork());
    WHEN("print", write(STDOUT_FILENO, "printed\n", 8));
    WHEN("list", readdir(opendir("public")));
    WHEN("own address", getsockname(socket(AF_INET, SOCK_DGRAM, 0), (struct sockaddr *)page, &size));
    WHEN("poll", poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1));
    WHEN("epoll", wait_for_pipe());
    WHEN("usual calls", traps(false));
    WHEN("raw call", traps(true));
    WHEN("epoll after closing", hears_again(true));
    WHEN("epoll after one shot", hears_again(false));
    WHEN("epoll after withdrawing", hears_old_data(EPOLL_CTL_DEL));
    WHEN("epoll after replacing", hears_old_data(EPOLL_CTL_MOD));
    WHEN("signal others", signal_others());
    WHEN("option", getsockopt(socket(AF_INET, SOCK_DGRAM, 0), SOL_SOCKET, SO_ERROR, page, &size));
    WHEN("clock", clock_goes_back(CLOCK_BOOTTIME));
    WHEN("quick clock", clock_goes_back(CLOCK_MONOTONIC));
    return EDOM;
}

int probe_read(const char *path, char text[64]) {
    const int file = open(path, O_RDONLY), error = errno;
    if (file < 0)
        return error;
    struct stat status;
    probe_opened();
    return fstat(file, &status) != 0 || read(file, text, 63) < 0 || close(file) != 0 ? errno : 0;
}

int probe_variable(const char *name, char text[64]) {
    const char *value = getenv(name);
    snprintf(text, 64, "%s", value ? value : "");
    return value ? 0 : ENOENT;
}
