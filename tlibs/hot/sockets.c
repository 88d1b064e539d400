/* Batching for TCP: see hot.h.
 *
 * Posted calls keep their order only within a thread. So a socket remembers the last thread that posted for
 * it, and any other first waits for those calls to be carried out. */
#include "abi/services.h"
#include "tlibs/hot/hot.h"
#include "tlibs/libc/own_memory.h"
#include "tlibs/libc/sync/lock.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <nsgx_hot.h>
#include <sgx_trts.h>
#include <string.h>
#include <sys/socket.h>

#define SOCKETS_IN_BLOCK 256U
#define BLOCK_COUNT 1024U
#define MOST_NOTED 1024U
#define LARGEST_SEND (24U << 10)

/* A short connection is over before asking about it would pay. */
#define CALLS_BEFORE_ASKING 2

enum kind {
    UNKNOWN,
    TCP,
    OTHER
};

struct worker;

struct socket {
    volatile uint32_t lock;
    uint32_t direct_calls; /* in progress */
    uint64_t version;      /* changes whenever a peek may have gone stale */
    uint8_t kind;
    uint8_t declined_sends;
    uint32_t failures; /* the app's count when it gave the credit */
    uint64_t credit;
    struct worker *poster;
    uint64_t last_post;
    uint32_t noted_at; /* in the list of the thread that noted it last */
};

struct noted {
    int descriptor;
    uint64_t version;
    uint32_t offset, size; /* of what was peeked at and is not yet taken */
};

/* One thread's. */
struct worker {
    uint32_t index;
    uint64_t posts;
    nsgx_peek_area *area;
    uint32_t noted_count;
    uint32_t peeked_from, peeked_end;
    struct noted noted[MOST_NOTED];
};

static void *blocks[BLOCK_COUNT];
static void *workers;
static const uint32_t *app_failures;

/* What `slot` points to, made on first use. */
static void *made(void **slot, size_t size) {
    void *present = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    void *fresh = present ? NULL : own_allocate_zeroed(size);
    if (fresh &&
        __atomic_compare_exchange_n(slot, &present, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    own_free(fresh);
    return present;
}

static struct worker *this_worker(void) {
    void **all = made(&workers, nsgx_thread_limit() * sizeof(void *));
    struct worker *self = all ? made(&all[nsgx_thread_index()], sizeof *self) : NULL;
    if (self)
        self->index = nsgx_thread_index();
    return self;
}

/* Returns its record, locked. NULL if there is none, and none was to be made or could be. */
static struct socket *hold(int descriptor, bool makes_it) {
    if ((unsigned)descriptor >= BLOCK_COUNT * SOCKETS_IN_BLOCK)
        return NULL;
    void **slot = &blocks[(unsigned)descriptor / SOCKETS_IN_BLOCK];
    struct socket *block =
        makes_it ? made(slot, SOCKETS_IN_BLOCK * sizeof *block) : __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    struct socket *socket = block ? &block[(unsigned)descriptor % SOCKETS_IN_BLOCK] : NULL;
    if (socket)
        lock_acquire(&socket->lock);
    return socket;
}

static void settle(struct socket *socket) {
    if (!socket->poster || socket->poster->index == nsgx_thread_index())
        return;
    nsgx_settle_service request = {socket->poster->index, socket->last_post};
    nsgx_call_service(NSGX_SERVICE_SETTLE, &request, sizeof request);
    socket->poster = NULL;
}

/* Returns where the call's bytes go, or NULL. end_post must follow. */
static uint8_t *begin_post(const struct worker *self, nsgx_socket_post call, size_t byte_count) {
    nsgx_socket_post *shared = nsgx_post_begin(sizeof call + byte_count);
    if (!shared)
        return NULL;
    call.thread = self->index;
    *shared = call;
    return (uint8_t *)(shared + 1);
}

static void end_post(struct worker *self, struct socket *socket, int service, size_t byte_count) {
    nsgx_post_end(service, sizeof(nsgx_socket_post) + byte_count);
    socket->poster = self;
    socket->last_post = self->posts + 1;
    __atomic_store_n(&self->posts, socket->last_post, __ATOMIC_RELEASE);
}

/* At most one past LARGEST_SEND. */
static size_t size_of(const struct iovec *pieces, size_t count) {
    size_t size = 0;
    for (size_t index = 0; index < count && size <= LARGEST_SEND; index++)
        size += pieces[index].iov_len <= LARGEST_SEND ? pieces[index].iov_len : LARGEST_SEND + 1;
    return size <= LARGEST_SEND ? size : LARGEST_SEND + 1;
}

static uint32_t count_failures(void) {
    const uint32_t *count = __atomic_load_n(&app_failures, __ATOMIC_ACQUIRE);
    return count ? __atomic_load_n(count, __ATOMIC_RELAXED) : 0;
}

static bool has_credit(struct socket *socket, int descriptor, size_t needed) {
    if (socket->credit >= needed && socket->failures == count_failures())
        return true;
    if (socket->credit == 0 && socket->declined_sends++ < CALLS_BEFORE_ASKING)
        return false;
    socket->declined_sends = 0;
    socket->failures = count_failures();
    nsgx_credit_service request = {.descriptor = descriptor};
    const bool is_tcp = nsgx_call_service(NSGX_SERVICE_CREDIT, &request, sizeof request) == SGX_SUCCESS &&
                        request.is_tcp && request.failures % sizeof(uint32_t) == 0 &&
                        sgx_is_outside_enclave((void *)request.failures, sizeof(uint32_t));
    __builtin_ia32_lfence();
    if (is_tcp)
        __atomic_store_n(&app_failures, (const uint32_t *)request.failures, __ATOMIC_RELEASE);
    socket->kind = is_tcp ? TCP : OTHER;
    socket->credit = is_tcp ? request.credit : 0;
    return socket->credit >= needed;
}

static long post_send(struct socket *socket, int descriptor, const struct iovec *pieces, size_t count,
                      int flags) {
    const size_t size = size_of(pieces, count);
    struct worker *self = this_worker();
    if (!self || socket->kind == OTHER || socket->direct_calls != 0 || size == 0 || size > LARGEST_SEND ||
        (flags & ~(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE)))
        return NSGX_BATCH_DECLINED;
    settle(socket);
    uint8_t *bytes =
        has_credit(socket, descriptor, size + NSGX_SEND_OVERHEAD)
            ? begin_post(self, (nsgx_socket_post){descriptor, (uint32_t)size, flags & MSG_MORE, 0}, size)
            : NULL;
    if (!bytes)
        return NSGX_BATCH_DECLINED;
    for (size_t index = 0; index < count; bytes += pieces[index++].iov_len)
        memcpy(bytes, pieces[index].iov_base, pieces[index].iov_len);
    end_post(self, socket, NSGX_SERVICE_SEND, size);
    socket->credit -= size + NSGX_SEND_OVERHEAD;
    return (long)size;
}

long nsgx_batch_send(int descriptor, const struct iovec *pieces, size_t count, int flags) {
    struct socket *socket = hold(descriptor, true);
    if (!socket)
        return NSGX_BATCH_DECLINED;
    const long result = post_send(socket, descriptor, pieces, count, flags);
    lock_release(&socket->lock);
    return result;
}

void nsgx_batch_start_round(void) {
    struct worker *self = this_worker();
    if (self)
        self->noted_count = self->peeked_from = self->peeked_end = 0;
}

void nsgx_batch_note_readable(int descriptor) {
    struct worker *self = this_worker();
    struct socket *socket = hold(descriptor, false);
    if (!socket)
        return;
    /* Another thread's peek may lack the bytes that this wait was about. */
    socket->version++;
    if (self && self->noted_count < MOST_NOTED && socket->kind == TCP && socket->direct_calls == 0 &&
        (!socket->poster || socket->poster == self)) {
        socket->noted_at = self->noted_count++;
        self->noted[socket->noted_at] = (struct noted){descriptor, socket->version, 0, 0};
    }
    lock_release(&socket->lock);
}

/* Peeks at the noted sockets from `first` on, if that saves a call. */
static void peek(struct worker *self, uint32_t first) {
    const uint32_t left = self->noted_count - first, count = left < NSGX_PEEK_COUNT ? left : NSGX_PEEK_COUNT;
    if (count < 2 || (!self->area && !(self->area = nsgx_reserve_shared(sizeof *self->area))))
        return;
    for (uint32_t index = 0; index < count; index++)
        self->area->sockets[index].descriptor = self->noted[first + index].descriptor;
    nsgx_peek_service request = {(uint64_t)self->area, count};
    const bool has_peeked = nsgx_call_service(NSGX_SERVICE_PEEK, &request, sizeof request) == SGX_SUCCESS;

    self->peeked_from = first;
    self->peeked_end = first + count;
    for (uint32_t index = 0, offset = 0; index < count; index++) {
        const uint32_t said = __atomic_load_n(&self->area->sockets[index].size, __ATOMIC_RELAXED);
        const uint32_t size = has_peeked && said <= NSGX_PEEK_SIZE ? said : 0;
        self->noted[first + index].offset = offset;
        /* More may wait behind a full peek, and a short read would tell the program that nothing does. */
        self->noted[first + index].size = size < NSGX_PEEK_SIZE ? size : 0;
        offset += size;
    }
    __builtin_ia32_lfence();
}

static long take_peeked(struct socket *socket, int descriptor, const struct iovec *pieces, size_t count) {
    struct worker *self = this_worker();
    const uint32_t position = socket->noted_at;
    struct noted *noted = self && position < self->noted_count ? &self->noted[position] : NULL;
    if (!noted || noted->descriptor != descriptor || noted->version != socket->version)
        return NSGX_BATCH_DECLINED;
    if (position >= self->peeked_end)
        peek(self, position);

    const size_t room = size_of(pieces, count), size = room < noted->size ? room : noted->size;
    if (position < self->peeked_from || size == 0)
        return NSGX_BATCH_DECLINED;
    settle(socket);
    if (!begin_post(self, (nsgx_socket_post){descriptor, (uint32_t)size, 0, 0}, 0))
        return NSGX_BATCH_DECLINED;
    end_post(self, socket, NSGX_SERVICE_DISCARD, 0);
    for (size_t index = 0, left = size; left > 0; index++) {
        const size_t piece = pieces[index].iov_len < left ? pieces[index].iov_len : left;
        memcpy(pieces[index].iov_base, self->area->bytes + noted->offset, piece);
        noted->offset += piece;
        left -= piece;
    }
    noted->size -= size;
    return (long)size;
}

long nsgx_batch_receive(int descriptor, const struct iovec *pieces, size_t count, int flags) {
    struct socket *socket = flags & ~MSG_DONTWAIT ? NULL : hold(descriptor, false);
    if (!socket)
        return NSGX_BATCH_DECLINED;
    const long result = take_peeked(socket, descriptor, pieces, count);
    lock_release(&socket->lock);
    return result;
}

void nsgx_batch_begin_direct(int descriptor, bool may_send) {
    struct socket *socket = hold(descriptor, true);
    if (!socket)
        return;
    settle(socket);
    socket->direct_calls++;
    socket->version++;
    if (may_send)
        socket->credit = 0;
    lock_release(&socket->lock);
}

void nsgx_batch_end_direct(int descriptor) {
    struct socket *socket = hold(descriptor, false);
    if (!socket)
        return;
    socket->direct_calls -= socket->direct_calls != 0;
    lock_release(&socket->lock);
}

int nsgx_batch_hidden_error(int descriptor) {
    struct socket *socket = count_failures() != 0 ? hold(descriptor, false) : NULL;
    if (!socket)
        return 0;
    nsgx_error_service request = {descriptor, 0};
    if (socket->kind == TCP) {
        settle(socket);
        nsgx_call_service(NSGX_SERVICE_ERROR, &request, sizeof request);
    }
    lock_release(&socket->lock);
    return request.error <= EHWPOISON ? (int)request.error : EIO;
}

void nsgx_batch_note_option(int descriptor, int level, int name) {
    if ((level == SOL_SOCKET && (name == SO_SNDBUF || name == SO_SNDBUFFORCE)) ||
        (level == IPPROTO_TCP && name == TCP_NOTSENT_LOWAT)) {
        nsgx_batch_begin_direct(descriptor, true);
        nsgx_batch_end_direct(descriptor);
    }
}

void nsgx_batch_settle_all(void) {
    void **all = __atomic_load_n(&workers, __ATOMIC_ACQUIRE);
    for (uint32_t index = 0; all && index < nsgx_thread_limit(); index++) {
        const struct worker *worker = __atomic_load_n(&all[index], __ATOMIC_ACQUIRE);
        nsgx_settle_service request = {index, worker ? __atomic_load_n(&worker->posts, __ATOMIC_ACQUIRE) : 0};
        if (request.count != 0)
            nsgx_call_service(NSGX_SERVICE_SETTLE, &request, sizeof request);
    }
}

void nsgx_batch_forget(int descriptor) {
    struct socket *socket = hold(descriptor, false);
    if (!socket)
        return;
    settle(socket);
    socket->version++;
    socket->kind = UNKNOWN;
    socket->declined_sends = 0;
    socket->credit = 0;
    socket->poster = NULL;
    lock_release(&socket->lock);
}
