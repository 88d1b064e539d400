/* Serves the calls of abi/posix_calls.h. The policy is the enclave's to enforce: whatever it asks is done. */
#include "urts/posix/internal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#pragma GCC visibility push(default)
#include "nsgx_posix_u.h"
#pragma GCC visibility pop

static const nsgx_posix_call calls[] = {NSGX_POSIX_CALLS(NSGX_POSIX_DESCRIPTION_OF)};

static long read_clock(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? now.tv_sec * 1000000000L + now.tv_nsec : -errno;
}

static long print_line(char *text) {
    const char *setting = secure_getenv("NSGX_LOG");
    if (setting && strcmp(setting, "0") == 0)
        return 0;
    const struct iovec line[] = {{"nsgx: ", strlen("nsgx: ")}, {text, strlen(text)}, {"\n", 1}};
    return writev(STDERR_FILENO, line, sizeof line / sizeof *line) < 0 ? -errno : 0;
}

static long pack_strings(char *const *strings, char *buffer, size_t room) {
    size_t size = 0;
    for (; strings && *strings; strings++) {
        const size_t length = strlen(*strings) + 1;
        if (size + length <= room)
            memcpy(buffer + size, *strings, length);
        size += length;
    }
    return (long)size;
}

/* The enclave takes 0, 1 and 2 for the standard streams, even in an app that has closed them. */
static long above_streams(long descriptor) {
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    const long moved = kernel_result(fcntl((int)descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    close((int)descriptor);
    return moved;
}

static long carry_out(enum nsgx_host_call call, const long a[6]) {
    switch (call) {
    case NSGX_HOST_CLOSE:
        if (a[0] <= STDERR_FILENO)
            return nsgx_posix_close_stream((int)a[0]);
        break;
    case NSGX_HOST_LOCK_RECORD: {
        const struct flock record = {(short)(a[1] >> 16), (short)(a[1] >> 32), a[2], a[3], 0};
        return kernel_result(fcntl((int)a[0], (uint16_t)a[1], &record));
    }
    case NSGX_HOST_PATH_ACCESS:
        return kernel_result(faccessat((int)a[0], (const char *)a[1], (int)a[2], (int)a[3]));
    case NSGX_HOST_PATH_MODE:
        return kernel_result(fchmodat((int)a[0], (const char *)a[1], (mode_t)a[2], (int)a[3]));
    case NSGX_HOST_CLOCK:
        return read_clock((clockid_t)a[0]);
    case NSGX_HOST_LOG:
        return print_line((char *)a[0]);
    case NSGX_HOST_STRINGS:
        return pack_strings(a[0] == NSGX_POSIX_ARGUMENTS ? nsgx_posix_arguments() : environ, (char *)a[1],
                            a[2]);
    default:
        if (call >= NSGX_HOST_START && call <= NSGX_HOST_ALARM_GET)
            return nsgx_posix_serve_process(call, a);
    }
    const long result = kernel_result(syscall(calls[call].kernel_call, a[0], a[1], a[2], a[3], a[4], a[5]));
    if (result == 0 && (call == NSGX_HOST_PIPE || call == NSGX_HOST_SOCKET_PAIR)) {
        int *pair = (int *)a[call == NSGX_HOST_PIPE ? 0 : 3];
        pair[0] = (int)above_streams(pair[0]);
        pair[1] = (int)above_streams(pair[1]);
    }
    return calls[call].result == NSGX_POSIX_DESCRIPTOR ? above_streams(result) : result;
}

/* Turns each root length and path, from argument `index` on, into a directory and a name. */
static long resolve_and_carry_out(enum nsgx_host_call call, long arguments[6], int index) {
    while (index < 6 && calls[call].arguments[index].kind != NSGX_POSIX_PATH)
        index++;
    if (index == 6)
        return carry_out(call, arguments);
    char *path = (char *)arguments[index];
    long *directory = &arguments[index - 1];
    long result = nsgx_posix_open_parent(&path, *directory, directory);
    arguments[index] = (long)path;
    if (result == 0)
        result = resolve_and_carry_out(call, arguments, index + 1);
    if (*directory >= 0)
        close((int)*directory);
    return result;
}

long nsgx_posix_serve(long call, long a, long b, long c, long d) {
    const size_t row = call & (NSGX_POSIX_SPILLED - 1);
    if (row >= NSGX_HOST_CALL_COUNT)
        return -ENOSYS;
    long arguments[6] = {a, b, c, d, 0, 0};
    if (call & NSGX_POSIX_SPILLED)
        memcpy(arguments, (const void *)a, sizeof arguments);
    nsgx_posix_note_thread((size_t)call >> NSGX_POSIX_THREAD_SHIFT);
    return resolve_and_carry_out(row, arguments, 1);
}
