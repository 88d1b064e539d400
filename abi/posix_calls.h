/* The calls that the POSIX layer makes of the host, and what each one's arguments are. From this one table
 * the enclave copies arguments out and checks replies, and the host serves the call.
 *
 * A call's number is its row. Signed enclaves depend on the table: it may grow at the end, but not change.
 * Buffers lie in the marshalling buffer, so the host gives their addresses to the kernel as they are. */
#ifndef NSGX_ABI_POSIX_CALLS_H
#define NSGX_ABI_POSIX_CALLS_H

#include <stdint.h>
#include <sys/syscall.h>

/* The first argument of nsgx_posix_serve: the row, this flag, and the caller's thread index from bit 32.
 * With the flag, the second points at all six arguments. Without, the last two are zero. */
#define NSGX_POSIX_SPILLED 0x10000L
#define NSGX_POSIX_THREAD_SHIFT 32

enum nsgx_posix_kind {
    NSGX_POSIX_VALUE,
    /* `size` bytes, times argument number `link` unless that is NSGX_POSIX_ONE. Null stays null. */
    NSGX_POSIX_IN,
    NSGX_POSIX_OUT,
    NSGX_POSIX_IN_OUT,
    NSGX_POSIX_FILLED, /* like OUT, but the result says how many elements there are */
    NSGX_POSIX_GATHER, /* like IN and FILLED, but from and to a vector in the enclave */
    NSGX_POSIX_SCATTER,
    NSGX_POSIX_SIZED, /* argument `link` points at its 32-bit capacity, and afterwards at its length */
    NSGX_POSIX_TEXT,
    /* An absolute path. The argument before, where the kernel takes a directory, is the length of its root.
     * The host is asked to follow no symbolic link below that. */
    NSGX_POSIX_PATH,
    /* A time-out, and afterwards the time that remains. Only this comes back from a call that gave EINTR. */
    NSGX_POSIX_COUNTDOWN
};
#define NSGX_POSIX_ONE 7

/* What a call may return, beside an error. From 0 to 5: a count no larger than that argument. */
enum nsgx_posix_result {
    NSGX_POSIX_ZERO = 8,
    NSGX_POSIX_NUMBER,    /* any that is not negative */
    NSGX_POSIX_DESCRIPTOR /* one that the enclave does not hold */
};

typedef struct nsgx_posix_argument {
    uint8_t kind;
    uint8_t link;
    uint16_t size;
} nsgx_posix_argument;

typedef struct nsgx_posix_call {
    char name[20];
    int16_t kernel_call; /* NSGX_POSIX_SERVICE if the host answers by itself */
    uint16_t result;
    nsgx_posix_argument arguments[6];
} nsgx_posix_call;
#define NSGX_POSIX_SERVICE (-1)

/* The signals that may come from outside, as bits from 0: not those of faults (4, 5, 7, 8, 11, 31), of a
 * broken pipe (13), the unstoppable ones (9, 19), the C library's (32 to 34), or the launcher's own (64). */
#define NSGX_POSIX_FORWARDABLE 0x7ffffffc3ffbea27UL

enum nsgx_posix_strings {
    NSGX_POSIX_ARGUMENTS,
    NSGX_POSIX_ENVIRONMENT
};

/* clang-format off */
#define NSGX_V {NSGX_POSIX_VALUE, 0, 0}
#define NSGX_TEXT {NSGX_POSIX_TEXT, 0, 0}
#define NSGX_PATH NSGX_V, {NSGX_POSIX_PATH, 0, 0}
#define NSGX_ONE(kind, size) {NSGX_POSIX_##kind, NSGX_POSIX_ONE, size}
#define NSGX_MANY(kind, link, size) {NSGX_POSIX_##kind, link, size}
#define NSGX_BYTES(kind, link) NSGX_MANY(kind, link, 1)
#define NSGX_WITH_LENGTH(link) NSGX_BYTES(SIZED, link), NSGX_ONE(IN_OUT, 4)

#define NSGX_POSIX_CALLS(ROW) \
    ROW(READ,           SYS_read,            2,                     NSGX_V, NSGX_BYTES(SCATTER, 2)) \
    ROW(WRITE,          SYS_write,           2,                     NSGX_V, NSGX_BYTES(GATHER, 2)) \
    ROW(READ_AT,        SYS_pread64,         2,                     NSGX_V, NSGX_BYTES(SCATTER, 2)) \
    ROW(WRITE_AT,       SYS_pwrite64,        2,                     NSGX_V, NSGX_BYTES(GATHER, 2)) \
    ROW(SEEK,           SYS_lseek,           NSGX_POSIX_NUMBER,     NSGX_V) \
    ROW(CLOSE,          SYS_close,           NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(STATUS,         SYS_fstat,           NSGX_POSIX_ZERO,       NSGX_V, NSGX_ONE(OUT, 144)) \
    ROW(VOLUME,         SYS_fstatfs,         NSGX_POSIX_ZERO,       NSGX_V, NSGX_ONE(OUT, 120)) \
    ROW(TRUNCATE,       SYS_ftruncate,       NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(ALLOCATE,       SYS_fallocate,       NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(SYNC,           SYS_fsync,           NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(SYNC_DATA,      SYS_fdatasync,       NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(SYNC_RANGE,     SYS_sync_file_range, NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(SET_MODE,       SYS_fchmod,          NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(SET_TIMES,      SYS_utimensat,       NSGX_POSIX_ZERO,       NSGX_V, NSGX_V, NSGX_ONE(IN, 32)) \
    ROW(LOCK,           SYS_flock,           NSGX_POSIX_ZERO,       NSGX_V) \
    /* Descriptor; command, type and whence in 16 bits each; start; length. Databases do this very often. */ \
    ROW(LOCK_RECORD,    NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(TEST_RECORD,    SYS_fcntl,           NSGX_POSIX_ZERO,       NSGX_V, NSGX_V, NSGX_ONE(IN_OUT, 32)) \
    ROW(CONTROL,        SYS_fcntl,           NSGX_POSIX_NUMBER,     NSGX_V) \
    ROW(DEVICE_GET,     SYS_ioctl,           NSGX_POSIX_ZERO,       NSGX_V, NSGX_V, NSGX_BYTES(OUT, 3)) \
    ROW(DEVICE_SET,     SYS_ioctl,           NSGX_POSIX_ZERO,       NSGX_V, NSGX_V, NSGX_BYTES(IN, 3)) \
    ROW(LIST,           SYS_getdents64,      2,                     NSGX_V, NSGX_BYTES(FILLED, 2)) \
    ROW(OPEN,           SYS_openat,          NSGX_POSIX_DESCRIPTOR, NSGX_PATH) \
    ROW(PATH_STATUS,    SYS_newfstatat,      NSGX_POSIX_ZERO,       NSGX_PATH, NSGX_ONE(OUT, 144)) \
    ROW(PATH_ACCESS,    NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_PATH) \
    ROW(PATH_MODE,      NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_PATH) \
    ROW(PATH_TIMES,     SYS_utimensat,       NSGX_POSIX_ZERO,       NSGX_PATH, NSGX_ONE(IN, 32)) \
    ROW(MAKE_DIRECTORY, SYS_mkdirat,         NSGX_POSIX_ZERO,       NSGX_PATH) \
    ROW(REMOVE,         SYS_unlinkat,        NSGX_POSIX_ZERO,       NSGX_PATH) \
    ROW(RENAME,         SYS_renameat2,       NSGX_POSIX_ZERO,       NSGX_PATH, NSGX_PATH) \
    ROW(LINK,           SYS_linkat,          NSGX_POSIX_ZERO,       NSGX_PATH, NSGX_PATH) \
    ROW(MAKE_LINK,      SYS_symlinkat,       NSGX_POSIX_ZERO,       NSGX_TEXT, NSGX_PATH) \
    ROW(READ_LINK,      SYS_readlinkat,      3,                     NSGX_PATH, NSGX_BYTES(FILLED, 3)) \
    ROW(DIRECTORY,      SYS_getcwd,          1,                     NSGX_BYTES(FILLED, 1)) \
    ROW(PIPE,           SYS_pipe2,           NSGX_POSIX_ZERO,       NSGX_ONE(OUT, 8)) \
    ROW(EVENT,          SYS_eventfd2,        NSGX_POSIX_DESCRIPTOR, NSGX_V) \
    ROW(TIMER,          SYS_timerfd_create,  NSGX_POSIX_DESCRIPTOR, NSGX_V) \
    ROW(TIMER_SET,      SYS_timerfd_settime, NSGX_POSIX_ZERO,       NSGX_V, NSGX_V, NSGX_ONE(IN, 32), \
                                                                    NSGX_ONE(OUT, 32)) \
    ROW(TIMER_GET,      SYS_timerfd_gettime, NSGX_POSIX_ZERO,       NSGX_V, NSGX_ONE(OUT, 32)) \
    ROW(SOCKET,         SYS_socket,          NSGX_POSIX_DESCRIPTOR, NSGX_V) \
    ROW(SOCKET_PAIR,    SYS_socketpair,      NSGX_POSIX_ZERO,       NSGX_V, NSGX_V, NSGX_V, NSGX_ONE(OUT, 8)) \
    ROW(BIND,           SYS_bind,            NSGX_POSIX_ZERO,       NSGX_V, NSGX_BYTES(IN, 2)) \
    ROW(LISTEN,         SYS_listen,          NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(CONNECT,        SYS_connect,         NSGX_POSIX_ZERO,       NSGX_V, NSGX_BYTES(IN, 2)) \
    ROW(ACCEPT,         SYS_accept4,         NSGX_POSIX_DESCRIPTOR, NSGX_V, NSGX_WITH_LENGTH(2)) \
    ROW(OWN_ADDRESS,    SYS_getsockname,     NSGX_POSIX_ZERO,       NSGX_V, NSGX_WITH_LENGTH(2)) \
    ROW(PEER_ADDRESS,   SYS_getpeername,     NSGX_POSIX_ZERO,       NSGX_V, NSGX_WITH_LENGTH(2)) \
    ROW(SET_OPTION,     SYS_setsockopt,      NSGX_POSIX_ZERO,       NSGX_V, NSGX_V, NSGX_V, NSGX_BYTES(IN, 4)) \
    ROW(GET_OPTION,     SYS_getsockopt,      NSGX_POSIX_ZERO,       NSGX_V, NSGX_V, NSGX_V, NSGX_WITH_LENGTH(4)) \
    ROW(SHUT_DOWN,      SYS_shutdown,        NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(SEND,           SYS_sendto,          2,                     NSGX_V, NSGX_BYTES(GATHER, 2), NSGX_V, NSGX_V, \
                                                                    NSGX_BYTES(IN, 5)) \
    ROW(RECEIVE,        SYS_recvfrom,        2,                     NSGX_V, NSGX_BYTES(SCATTER, 2), NSGX_V, NSGX_V, \
                                                                    NSGX_WITH_LENGTH(5)) \
    /* With MSG_TRUNC, whose result is the length of the whole datagram. */ \
    ROW(RECEIVE_WHOLE,  SYS_recvfrom,        NSGX_POSIX_NUMBER,     NSGX_V, NSGX_BYTES(SCATTER, 2), NSGX_V, NSGX_V, \
                                                                    NSGX_WITH_LENGTH(5)) \
    ROW(POLL,           SYS_ppoll,           1,                     NSGX_MANY(IN_OUT, 1, 8), NSGX_V, \
                                                                    NSGX_ONE(COUNTDOWN, 16)) \
    ROW(EPOLL,          SYS_epoll_create1,   NSGX_POSIX_DESCRIPTOR, NSGX_V) \
    ROW(EPOLL_CONTROL,  SYS_epoll_ctl,       NSGX_POSIX_ZERO,       NSGX_V, NSGX_V, NSGX_V, NSGX_ONE(IN, 12)) \
    ROW(EPOLL_WAIT,     SYS_epoll_wait,      2,                     NSGX_V, NSGX_MANY(FILLED, 2, 12)) \
    ROW(CLOCK,          NSGX_POSIX_SERVICE,  NSGX_POSIX_NUMBER,     NSGX_V) /* in nanoseconds */ \
    ROW(SLEEP_UNTIL,    SYS_clock_nanosleep, NSGX_POSIX_ZERO,       NSGX_V, NSGX_V, NSGX_ONE(IN, 16)) \
    ROW(LOG,            NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_TEXT) \
    /* nsgx_posix_strings, end to end. The result is their size; they are there only if they fit. */ \
    ROW(STRINGS,        NSGX_POSIX_SERVICE,  NSGX_POSIX_NUMBER,     NSGX_V, NSGX_BYTES(FILLED, 2)) \
    /* The rest is EPERM unless the app has given its process. Signal n is bit n - 1 of a set. */ \
    ROW(START,          NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_ONE(OUT, 16)) /* ignored signals, umask */ \
    ROW(UMASK,          NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(EXIT,           NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_V) /* status */ \
    ROW(DEFAULT_ACTION, NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_V) /* signal */ \
    ROW(CRASHING,       NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_V) /* signal */ \
    ROW(DISPOSITIONS,   NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_V) /* to forward, to ignore */ \
    /* For that many milliseconds, or for ever if 0. The result is a signal, or 0. */ \
    ROW(AWAIT_SIGNAL,   NSGX_POSIX_SERVICE,  NSGX_POSIX_NUMBER,     NSGX_V) \
    ROW(END_AWAITING,   NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_V) \
    ROW(INTERRUPT,      NSGX_POSIX_SERVICE,  NSGX_POSIX_ZERO,       NSGX_V) /* that thread's call, by EINTR */ \
    ROW(ALARM_SET,      SYS_setitimer,       NSGX_POSIX_ZERO,       NSGX_V, NSGX_ONE(IN, 32), NSGX_ONE(OUT, 32)) \
    ROW(ALARM_GET,      SYS_getitimer,       NSGX_POSIX_ZERO,       NSGX_V, NSGX_ONE(OUT, 32))

#define NSGX_POSIX_NUMBER_OF(name, ...) NSGX_HOST_##name,
#define NSGX_POSIX_DESCRIPTION_OF(name, kernel_call, result, ...) {#name, kernel_call, result, {__VA_ARGS__}},
/* clang-format on */

enum nsgx_host_call {
    NSGX_POSIX_CALLS(NSGX_POSIX_NUMBER_OF) NSGX_HOST_CALL_COUNT
};

#endif
