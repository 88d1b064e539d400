/* poll and select. A file that is inside the enclave is always ready, as a regular file is. */
#include "tlibs/posix/calls.h"
#include "tlibs/posix/clock.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/host.h"
#include "tlibs/posix/signals.h"

#include <poll.h>
#include <string.h>
#include <sys/select.h>

#define ON_STACK 32
#define ALWAYS_READY (POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM)
#define ALWAYS_REPORTED (POLLERR | POLLHUP | POLLNVAL)
#define WORD_BITS 64

/* Holds each file, so that the host cannot be given a descriptor that has since come to mean another. */
static long poll_with(struct pollfd *entries, size_t count, struct timespec *timeout, struct pollfd *asked,
                      struct nsgx_file **files) {
    long ready = 0;
    for (size_t index = 0; index < count; index++) {
        struct pollfd *entry = &entries[index];
        const struct nsgx_file *file = files[index] = nsgx_file_at(entry->fd);
        asked[index] = (struct pollfd){file ? file->host : -1, entry->events, 0};
        entry->revents = (short)(entry->fd < 0    ? 0
                                 : !file          ? POLLNVAL
                                 : file->host < 0 ? entry->events & ALWAYS_READY
                                                  : 0);
        ready += entry->revents != 0;
    }
    const long result = HOST(POLL, asked, count, ready ? &(struct timespec){0} : timeout);
    for (size_t index = 0; index < count; index++) {
        if (files[index] && files[index]->host >= 0 && result > 0) {
            entries[index].revents =
                (short)(asked[index].revents & (entries[index].events | ALWAYS_REPORTED));
            ready += entries[index].revents != 0;
        }
        if (files[index])
            nsgx_file_release(files[index]);
    }
    if (ready == 0 && result >= 0 && (result > 0 || !timeout))
        nsgx_host_lied(NSGX_HOST_POLL, "an end to the wait that has no cause");
    return ready ?: result;
}

/* Leaves the time that remains in `timeout`. */
static long poll_entries(struct pollfd *entries, size_t count, struct timespec *timeout,
                         const uint64_t *mask) {
    if (count > MOST_DESCRIPTORS || (timeout && !is_duration(timeout)) || (!entries && count != 0))
        return !entries && count != 0 ? -EFAULT : -EINVAL;
    if (mask && nsgx_mask_while_waiting(*mask))
        return -EINTR;
    if (count <= ON_STACK) {
        struct pollfd asked[ON_STACK];
        struct nsgx_file *files[ON_STACK];
        return poll_with(entries, count, timeout, asked, files);
    }
    struct pollfd *asked = nsgx_posix_allocate(count * (sizeof *asked + sizeof(struct nsgx_file *)));
    const long result =
        asked ? poll_with(entries, count, timeout, asked, (struct nsgx_file **)(asked + count)) : -ENOMEM;
    nsgx_posix_free(asked);
    return result;
}

static long poll_for(struct pollfd *entries, size_t count, int milliseconds) {
    struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    return poll_entries(entries, count, milliseconds < 0 ? NULL : &timeout, NULL);
}

static const short asked_by_set[3] = {POLLIN, POLLOUT, POLLPRI};
static const short reported_in_set[3] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};

static size_t list_sets(int limit, uint64_t *const sets[3], struct pollfd *entries) {
    size_t count = 0;
    for (int descriptor = 0; descriptor < limit; descriptor++) {
        int events = 0;
        for (int set = 0; set < 3; set++)
            if (sets[set] && (sets[set][descriptor / WORD_BITS] >> descriptor % WORD_BITS & 1))
                events |= asked_by_set[set];
        if (events)
            entries[count++] = (struct pollfd){descriptor, (short)events, 0};
    }
    return count;
}

static bool is_reported(const struct pollfd *entry, int set) {
    return (entry->events & asked_by_set[set]) && (entry->revents & reported_in_set[set]);
}

/* How many bits select would set. It reports less than poll, so an entry that only poll would report is
 * dropped. */
static long count_reports(struct pollfd *entries, size_t count) {
    long reports = 0;
    for (struct pollfd *entry = entries; entry < entries + count; entry++) {
        if (entry->revents & POLLNVAL)
            return -EBADF;
        const int bits = is_reported(entry, 0) + is_reported(entry, 1) + is_reported(entry, 2);
        if (entry->revents && bits == 0)
            entry->fd = -1;
        reports += bits;
    }
    return reports;
}

static void fill_sets(int limit, uint64_t *const sets[3], const struct pollfd *entries, size_t count) {
    for (int set = 0; set < 3; set++) {
        if (!sets[set])
            continue;
        memset(sets[set], 0, (limit + WORD_BITS - 1) / WORD_BITS * sizeof(uint64_t));
        for (const struct pollfd *entry = entries; entry < entries + count; entry++)
            if (is_reported(entry, set))
                sets[set][entry->fd / WORD_BITS] |= 1UL << entry->fd % WORD_BITS;
    }
}

static long select_with_mask(int limit, uint64_t *readable, uint64_t *writable, uint64_t *urgent,
                             struct timespec *timeout, const uint64_t *const *mask) {
    if (limit < 0)
        return -EINVAL;
    limit = limit < MOST_DESCRIPTORS ? limit : MOST_DESCRIPTORS;
    struct pollfd *entries = nsgx_posix_allocate(limit * sizeof *entries);
    if (!entries)
        return -ENOMEM;
    uint64_t *const sets[3] = {readable, writable, urgent};
    const size_t count = list_sets(limit, sets, entries);
    long result;
    do {
        result = poll_entries(entries, count, timeout, mask ? *mask : NULL);
    } while (result > 0 && (result = count_reports(entries, count)) == 0);
    if (result >= 0)
        fill_sets(limit, sets, entries, count);
    nsgx_posix_free(entries);
    return result;
}

static long select_plainly(int limit, uint64_t *readable, uint64_t *writable, uint64_t *urgent,
                           struct timeval *timeout) {
    if (timeout && (unsigned long)timeout->tv_usec >= 1000000)
        return -EINVAL;
    struct timespec time = {timeout ? timeout->tv_sec : 0, timeout ? timeout->tv_usec * 1000 : 0};
    const long result = select_with_mask(limit, readable, writable, urgent, timeout ? &time : NULL, NULL);
    if (timeout)
        *timeout = (struct timeval){time.tv_sec, time.tv_nsec / 1000};
    return result;
}

const struct system_call nsgx_poll_calls[] = {
    CALL(ppoll, poll_entries, NOT_RESTARTED),
    CALL(poll, poll_for, NOT_RESTARTED),
    CALL(pselect6, select_with_mask, NOT_RESTARTED),
    CALL(select, select_plainly, NOT_RESTARTED),
    END_OF_CALLS,
};
