/* Marshalling by the table. The host can change shared memory at any time, so each part of a reply is read
 * once, into the enclave, and judged there. */
#include "nsgx_posix_t.h"
#include "tlibs/posix/clock.h"
#include "tlibs/posix/host.h"
#include "tlibs/posix/signals.h"
#include "trts/runtime.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#define CACHE_LINE 64UL
#define LARGEST_ERROR EHWPOISON
#define LARGEST_ARGUMENT (1UL << 30)

static const nsgx_posix_call calls[] = {NSGX_POSIX_CALLS(NSGX_POSIX_DESCRIPTION_OF)};

void nsgx_host_lied(enum nsgx_host_call call, const char *reply) {
    /* The host may lie about the log line too. */
    static bool is_ending;
    if (!__atomic_exchange_n(&is_ending, true, __ATOMIC_RELAXED))
        nsgx_posix_log("the host answered %s with %s, so the enclave ends", calls[call].name, reply);
    nsgx_abort("the host gave an impossible answer to a system call");
}

static size_t size_of(nsgx_posix_argument argument, long value, const long arguments[6]) {
    if (argument.kind == NSGX_POSIX_TEXT || argument.kind == NSGX_POSIX_PATH)
        return strlen((const char *)value) + 1;
    if (argument.kind == NSGX_POSIX_SIZED)
        return *(const uint32_t *)arguments[argument.link];
    const size_t count = argument.link == NSGX_POSIX_ONE ? 1 : (size_t)arguments[argument.link];
    return count <= LARGEST_ARGUMENT ? count * argument.size : SIZE_MAX;
}

static void copy_vector(const struct vector *vector, char *shared, size_t size, bool outward) {
    size_t skipped = vector->skipped;
    for (const struct iovec *part = vector->parts; size > 0; part++) {
        if (skipped >= part->iov_len) {
            skipped -= part->iov_len;
            continue;
        }
        char *private = (char *)part->iov_base + skipped;
        const size_t length = part->iov_len - skipped < size ? part->iov_len - skipped : size;
        memcpy(outward ? shared : private, outward ? private : shared, length);
        shared += length;
        size -= length;
        skipped = 0;
    }
}

static void copy_out(nsgx_posix_argument argument, long value, char *shared, size_t size) {
    if (argument.kind == NSGX_POSIX_GATHER)
        copy_vector((const struct vector *)value, shared, size, true);
    else if (argument.kind == NSGX_POSIX_IN || argument.kind == NSGX_POSIX_IN_OUT ||
             argument.kind == NSGX_POSIX_TEXT || argument.kind == NSGX_POSIX_PATH ||
             argument.kind == NSGX_POSIX_COUNTDOWN)
        memcpy(shared, (const void *)value, size);
}

struct message {
    long wire[6];
    size_t sizes[6];
    unsigned buffers; /* a bit for each argument that has one */
};

static void count_down(enum nsgx_host_call call, struct timespec *left,
                       const volatile struct timespec *shared) {
    const struct timespec said = {shared->tv_sec, shared->tv_nsec};
    nsgx_check_time(call, said.tv_sec, said.tv_nsec, SECOND);
    if (said.tv_sec < left->tv_sec || (said.tv_sec == left->tv_sec && said.tv_nsec < left->tv_nsec))
        *left = said;
}

/* From last to first, so that a length is private by the time that its buffer is copied. A failure leaves the
 * buffers alone, since they may be the arguments of a second attempt. */
static void copy_in(enum nsgx_host_call call, const long arguments[6], const struct message *message,
                    long result) {
    for (unsigned rest = message->buffers; rest != 0;) {
        const int index = 31 - __builtin_clz(rest);
        rest ^= 1U << index;
        const nsgx_posix_argument argument = calls[call].arguments[index];
        void *private = (void *)arguments[index];
        char *shared = (char *)message->wire[index];
        size_t size = message->sizes[index];
        if (argument.kind == NSGX_POSIX_COUNTDOWN && (result >= 0 || result == -EINTR))
            count_down(call, private, (const struct timespec *)shared);
        if (result < 0)
            continue;
        if (argument.kind == NSGX_POSIX_OUT || argument.kind == NSGX_POSIX_IN_OUT) {
            memcpy(private, shared, size);
        } else if (argument.kind == NSGX_POSIX_SIZED) {
            const uint32_t length = *(const uint32_t *)arguments[argument.link];
            if (length > size)
                nsgx_host_lied(call, "a length beyond the buffer");
            __builtin_ia32_lfence();
            memcpy(private, shared, length);
        } else if (argument.kind == NSGX_POSIX_FILLED || argument.kind == NSGX_POSIX_SCATTER) {
            size = result < arguments[argument.link] ? (size_t)result * argument.size : size;
            __builtin_ia32_lfence();
            if (argument.kind == NSGX_POSIX_FILLED)
                memcpy(private, shared, size);
            else
                copy_vector(private, shared, size, false);
        }
    }
    __asm__ volatile("" : : : "memory");
}

static void check_result(enum nsgx_host_call call, const long arguments[6], long result) {
    const unsigned expected = calls[call].result;
    if (result < -LARGEST_ERROR)
        nsgx_host_lied(call, "an error number that does not exist");
    if (result > 0 && expected == NSGX_POSIX_ZERO)
        nsgx_host_lied(call, "a result that it never has");
    if (expected < 6 && result > arguments[expected])
        nsgx_host_lied(call, "more than was asked for");
    if (result >= 0 && expected == NSGX_POSIX_DESCRIPTOR)
        nsgx_host_claim(call, result);
}

/* Small arguments share cache lines, since each line is one more trip between processors. */
static size_t room_for(size_t size) {
    return (size + 15) & ~15UL;
}

static long measure(enum nsgx_host_call call, const long arguments[6], struct message *message) {
    size_t total = 0;
    message->buffers = 0;
    for (int index = 0; index < 6; index++) {
        const nsgx_posix_argument argument = calls[call].arguments[index];
        message->wire[index] = arguments[index];
        if (argument.kind == NSGX_POSIX_VALUE || arguments[index] == 0)
            continue;
        message->buffers |= 1U << index;
        message->sizes[index] = size_of(argument, arguments[index], arguments);
        if (message->sizes[index] > LARGEST_ARGUMENT)
            return -EINVAL;
        total += room_for(message->sizes[index]);
    }
    return (long)total;
}

static long call_once(enum nsgx_host_call call, const long arguments[6]) {
    struct message message;
    const long measured = measure(call, arguments, &message);
    if (measured < 0)
        return measured;
    const bool spills = (arguments[4] | arguments[5]) != 0;
    char *shared = NULL;
    if (message.buffers != 0 || spills) {
        shared = sgx_ocalloc(measured + sizeof message.wire + CACHE_LINE);
        if (!shared)
            return -ENOMEM;
        shared += -(uintptr_t)shared % CACHE_LINE;
    }
    for (unsigned rest = message.buffers; rest != 0; rest &= rest - 1) {
        const int index = __builtin_ctz(rest);
        message.wire[index] = (long)shared;
        copy_out(calls[call].arguments[index], arguments[index], shared, message.sizes[index]);
        shared += room_for(message.sizes[index]);
    }

    const long *wire = message.wire;
    const long head = call | (long)nsgx_thread_index() << NSGX_POSIX_THREAD_SHIFT;
    long result = 0;
    /* The proxy releases the buffers, but nothing reuses them before this thread's next OCALL. */
    const sgx_status_t status =
        spills ? nsgx_posix_serve(&result, head | NSGX_POSIX_SPILLED,
                                  (long)memcpy(shared, wire, sizeof message.wire), 0, 0, 0)
               : nsgx_posix_serve(&result, head, wire[0], wire[1], wire[2], wire[3]);
    if (status != SGX_SUCCESS)
        return -EIO;
    check_result(call, arguments, result);
    copy_in(call, arguments, &message, result);
    return result;
}

/* EINTR makes the whole system call start again. So only a call that can wait for ever may give it; the rest
 * are often one step of many, and those before must not be repeated. */
static bool is_interruptible(enum nsgx_host_call call, const long arguments[6]) {
    switch (call) {
    case NSGX_HOST_OPEN:
        return !(arguments[2] & (O_NONBLOCK | O_DIRECTORY));
    case NSGX_HOST_LOCK:
        return !(arguments[1] & LOCK_NB);
    case NSGX_HOST_READ:
    case NSGX_HOST_WRITE:
    case NSGX_HOST_LOCK_RECORD:
    case NSGX_HOST_DEVICE_SET:
    case NSGX_HOST_CONNECT:
    case NSGX_HOST_ACCEPT:
    case NSGX_HOST_SEND:
    case NSGX_HOST_RECEIVE:
    case NSGX_HOST_RECEIVE_WHOLE:
    case NSGX_HOST_POLL:
    case NSGX_HOST_EPOLL_WAIT:
    case NSGX_HOST_SLEEP_UNTIL:
        return true;
    default:
        return false;
    }
}

long nsgx_host_call(enum nsgx_host_call call, const long arguments[6]) {
    for (;;) {
        const long result = call_once(call, arguments);
        if (result != -EINTR)
            return result;
        /* The descriptor is gone all the same, and its number may be another's by now. */
        if (call == NSGX_HOST_CLOSE)
            return 0;
        if (is_interruptible(call, arguments) && nsgx_signal_is_due())
            return result;
    }
}
