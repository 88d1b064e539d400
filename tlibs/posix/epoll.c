/* epoll. A program's event data is often a pointer, so it never leaves: the host gets a token, made of the
 * descriptor and a serial number, and can do no more with it than report an event that is still asked for. */
#include "tlibs/hot/hot.h"
#include "tlibs/libc/sync/lock.h"
#include "tlibs/posix/calls.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/heap.h"
#include "tlibs/posix/host.h"
#include "tlibs/posix/policy.h"
#include "tlibs/posix/signals.h"

#include <fcntl.h>
#include <sys/epoll.h>

/* A reply lies on the stack until it is checked. */
#define MOST_EVENTS 1024

struct interest {
    uint64_t data;
    uint32_t events;
    uint32_t serial;        /* of the latest registration of this descriptor; 0 before the first */
    struct nsgx_file *file; /* held, but not kept open; null once it is withdrawn */
    uint64_t last_reply;    /* that named it */
    bool is_spent;          /* under EPOLLONESHOT */
};

struct epoll_file {
    struct nsgx_file file;
    volatile uint32_t lock;
    struct interest *interests; /* by descriptor */
    size_t capacity;
    uint64_t reply_count;
};

static long close_epoll(struct nsgx_file *file) {
    const struct epoll_file *epoll = (struct epoll_file *)file;
    for (size_t descriptor = 0; descriptor < epoll->capacity; descriptor++)
        nsgx_file_let_go(epoll->interests[descriptor].file);
    nsgx_posix_free(epoll->interests);
    return nsgx_host_file_close(file);
}

static const struct nsgx_file_operations operations = {.status = nsgx_host_file_status, .close = close_epoll};

static long make_epoll(int flags) {
    const long host = flags & ~O_CLOEXEC ? -EINVAL : HOST(EPOLL, O_CLOEXEC);
    return host < 0 ? host
                    : nsgx_install(
                          nsgx_host_file_create(sizeof(struct epoll_file), &operations, O_RDWR, host), flags);
}

static long make_epoll_of_size(int size) {
    return size > 0 ? make_epoll(0) : -EINVAL;
}

static long check_change(const struct epoll_file *epoll, int operation, int descriptor,
                         const struct nsgx_file *watched, const struct epoll_event *event) {
    const bool is_there =
        (size_t)descriptor < epoll->capacity && epoll->interests[descriptor].file == watched;
    if (operation == EPOLL_CTL_ADD)
        return is_there ? -EEXIST : 0;
    if ((operation != EPOLL_CTL_MOD && operation != EPOLL_CTL_DEL) || watched == &epoll->file)
        return -EINVAL;
    if (!is_there)
        return -ENOENT;
    return operation == EPOLL_CTL_MOD &&
                   ((event->events | epoll->interests[descriptor].events) & EPOLLEXCLUSIVE)
               ? -EINVAL
               : 0;
}

/* The lock is held across the host's call, so that a waiter never judges a token before its entry exists. */
static long change_interest(struct epoll_file *epoll, int operation, int descriptor,
                            struct nsgx_file *watched, const struct epoll_event *event) {
    struct interest *grown =
        nsgx_posix_grow(epoll->interests, &epoll->capacity, descriptor + 1, sizeof *grown);
    if (!grown)
        return -ENOMEM;
    epoll->interests = grown;
    /* That drops an event on its way, but the kernel looks at the file afresh after a change. */
    struct interest next = {.serial = grown[descriptor].serial + 1 ?: 1};
    if (operation != EPOLL_CTL_DEL)
        next = (struct interest){
            .data = event->data.u64, .events = event->events, .serial = next.serial, .file = watched};
    const struct epoll_event token = {next.events, {.u64 = (uint64_t)next.serial << 32 | descriptor}};
    const long result = HOST(EPOLL_CONTROL, epoll->file.host, operation, watched->host, &token);
    /* Linux refuses no other change that has come this far, so programs free the old data without a look. */
    if (result < 0 && operation == EPOLL_CTL_ADD)
        return result;
    if (next.file)
        __atomic_add_fetch(&watched->holds, 1, __ATOMIC_RELAXED);
    nsgx_file_let_go(grown[descriptor].file);
    grown[descriptor] = next;
    return 0;
}

static long control_epoll(struct nsgx_file *file, int operation, int descriptor,
                          const struct epoll_event *event) {
    if (file->operations != &operations || (!event && operation != EPOLL_CTL_DEL))
        return file->operations != &operations ? -EINVAL : -EFAULT;
    struct epoll_file *epoll = (struct epoll_file *)file;
    struct nsgx_file *watched = nsgx_file_at(descriptor);
    if (!watched)
        return -EBADF;
    lock_acquire(&epoll->lock);
    const long result =
        watched->host < 0 ? -EPERM : check_change(epoll, operation, descriptor, watched, event) ?: change_interest(epoll, operation, descriptor, watched, event);
    lock_release(&epoll->lock);
    nsgx_file_release(watched);
    return result;
}

/* Turns tokens into the program's data, and returns how many events are left. One that has been withdrawn or
 * closed is dropped, since the program may have freed what its data points at. */
static long translate(struct epoll_file *epoll, const struct epoll_event *reply, long count,
                      struct epoll_event *events) {
    const bool batches = policy_has(NSGX_POLICY_SOCKET_BATCHING);
    if (batches)
        nsgx_batch_start_round();
    long kept = 0;
    lock_acquire(&epoll->lock);
    epoll->reply_count++;
    for (long index = 0; index < count; index++) {
        const uint32_t descriptor = (uint32_t)reply[index].data.u64, serial = reply[index].data.u64 >> 32;
        if (descriptor >= epoll->capacity || epoll->interests[descriptor].serial == 0)
            nsgx_host_lied(NSGX_HOST_EPOLL_WAIT, "an event that was never asked for");

        struct interest *interest = &epoll->interests[descriptor];
        if (interest->serial != serial)
            continue;
        /* The program may free the data while it handles the first. */
        if (interest->last_reply == epoll->reply_count)
            nsgx_host_lied(NSGX_HOST_EPOLL_WAIT, "the same event twice");
        interest->last_reply = epoll->reply_count;

        const uint32_t happened = reply[index].events & (interest->events | EPOLLERR | EPOLLHUP);
        if (!interest->file || __atomic_load_n(&interest->file->references, __ATOMIC_RELAXED) == 0 ||
            interest->is_spent || happened == 0)
            continue;
        interest->is_spent = (interest->events & EPOLLONESHOT) != 0;
        events[kept++] = (struct epoll_event){happened, {.u64 = interest->data}};
        if (batches && (happened & EPOLLIN))
            nsgx_batch_note_readable(interest->file->host);
    }
    lock_release(&epoll->lock);
    return kept;
}

static long wait_with_mask(struct nsgx_file *file, struct epoll_event *events, int room, int milliseconds,
                           const uint64_t *mask) {
    if (file->operations != &operations || room <= 0 || !events)
        return events ? -EINVAL : -EFAULT;
    if (mask && nsgx_mask_while_waiting(*mask))
        return -EINTR;
    room = room < MOST_EVENTS ? room : MOST_EVENTS;
    struct epoll_event reply[room];
    long result;
    do {
        result = HOST(EPOLL_WAIT, file->host, reply, room, milliseconds);
        if (result > 0)
            result = translate((struct epoll_file *)file, reply, result, events);
    } while (result == 0 && milliseconds < 0);
    return result;
}

static long wait_plainly(struct nsgx_file *file, struct epoll_event *events, int room, int milliseconds) {
    return wait_with_mask(file, events, room, milliseconds, NULL);
}

const struct system_call nsgx_epoll_calls[] = {
    CALL(epoll_create1, make_epoll, 0),
    CALL(epoll_create, make_epoll_of_size, 0),
    CALL(epoll_ctl, control_epoll, ON_FILE),
    CALL(epoll_pwait, wait_with_mask, ON_FILE | NOT_RESTARTED),
    CALL(epoll_wait, wait_plainly, ON_FILE | NOT_RESTARTED),
    END_OF_CALLS,
};
