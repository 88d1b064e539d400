/* Sending and receiving. Control messages do not cross: they can carry descriptors, and change routes. */
#include "tlibs/hot/hot.h"
#include "tlibs/posix/calls.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/policy.h"
#include "tlibs/posix/signals.h"
#include "tlibs/posix/sockets.h"

#define SEND_FLAGS (MSG_OOB | MSG_DONTWAIT | MSG_EOR | MSG_CONFIRM | MSG_NOSIGNAL | MSG_MORE)
#define RECEIVE_FLAGS (MSG_OOB | MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT | MSG_WAITALL)

long nsgx_socket_call(enum nsgx_host_call call, const long arguments[6], bool may_send) {
    if (!policy_has(NSGX_POLICY_SOCKET_BATCHING))
        return nsgx_host_call(call, arguments);
    nsgx_batch_begin_direct((int)arguments[0], may_send);
    const long result = nsgx_host_call(call, arguments);
    nsgx_batch_end_direct((int)arguments[0]);
    return result;
}

static bool is_batched(const struct socket_file *socket) {
    return policy_has(NSGX_POLICY_SOCKET_BATCHING) && socket->type == SOCK_STREAM &&
           socket->family != AF_UNIX;
}

static size_t next_step(const struct vector *vector, size_t size) {
    return size - vector->skipped < LARGEST_TRANSFER ? size - vector->skipped : LARGEST_TRANSFER;
}

static long send_in_steps(const struct socket_file *socket, const struct iovec *parts, size_t size, int flags,
                          const struct address *to) {
    if (socket->type != SOCK_STREAM && size > LARGEST_TRANSFER)
        return -EMSGSIZE;
    for (struct vector vector = {parts, 0};;) {
        const size_t step = next_step(&vector, size);
        const long result = nsgx_socket_call(
            NSGX_HOST_SEND, EXPANDED_LONGS(socket->file.host, &vector, step, flags, to, to ? to->size : 0),
            true);
        if (result < 0)
            return (long)vector.skipped ?: result;
        vector.skipped += result;
        if ((size_t)result < step || vector.skipped == size)
            return (long)vector.skipped;
    }
}

static long send_parts(struct socket_file *socket, const struct iovec *parts, size_t count, int flags,
                       const void *destination, socklen_t destination_size) {
    const long size = socket ? nsgx_vector_size(parts, (long)count) : -ENOTSOCK;
    if (size < 0 || (flags & MSG_FASTOPEN))
        return size < 0 ? size : -EOPNOTSUPP;
    /* TCP ignores a destination. */
    const bool has_destination = destination && destination_size != 0 && socket->type == SOCK_DGRAM;
    struct address to;
    long result = !has_destination ? 0
                                   : nsgx_take_address(&to, destination, destination_size)
                                         ?: nsgx_judge_address(socket, NSGX_RULE_CONNECT, &to);
    if (result < 0)
        return result;
    flags &= SEND_FLAGS;
    if (is_batched(socket) && (result = nsgx_batch_send(socket->file.host, parts, count, flags)) >= 0)
        return result;
    result = send_in_steps(socket, parts, size, flags | MSG_NOSIGNAL, has_destination ? &to : NULL);
    if (result == -EPIPE && !(flags & MSG_NOSIGNAL))
        nsgx_signal_self(SIGPIPE);
    return result;
}

static long receive_in_steps(const struct socket_file *socket, const struct iovec *parts, size_t size,
                             int flags, struct address *from) {
    const enum nsgx_host_call call = flags & MSG_TRUNC ? NSGX_HOST_RECEIVE_WHOLE : NSGX_HOST_RECEIVE;
    const bool takes_all = (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && socket->type == SOCK_STREAM;
    for (struct vector vector = {parts, 0};;) {
        const size_t step = next_step(&vector, size);
        const long result = nsgx_socket_call(
            call, EXPANDED_LONGS(socket->file.host, &vector, step, flags, from, from ? &from->size : NULL),
            false);
        if (result < 0)
            return (long)vector.skipped ?: result;
        if ((size_t)result > (socket->type == SOCK_STREAM ? step : INT32_MAX))
            nsgx_host_lied(call, "more than was asked for");
        vector.skipped += result;
        if (!takes_all || (size_t)result < step || vector.skipped == size)
            return (long)vector.skipped;
    }
}

static long receive_parts(struct socket_file *socket, const struct iovec *parts, size_t count, int flags,
                          void *source, socklen_t *source_size) {
    const long size = socket ? nsgx_vector_size(parts, (long)count) : -ENOTSOCK;
    if (size < 0 || (source && !source_size) || (flags & MSG_ERRQUEUE))
        return size < 0 ? size : flags & MSG_ERRQUEUE ? -EAGAIN : -EFAULT;
    flags &= RECEIVE_FLAGS;
    struct address from;
    from.size = 0;
    long result = is_batched(socket) ? nsgx_batch_receive(socket->file.host, parts, count, flags) : -1;
    if (result < 0) {
        from.size = sizeof from.storage;
        result = receive_in_steps(socket, parts, size, flags, source ? &from : NULL);
        if (result == 0 && is_batched(socket))
            result = -nsgx_batch_hidden_error(socket->file.host);
    }
    if (result >= 0 && source)
        nsgx_give_address(NSGX_HOST_RECEIVE, socket, &from, source, source_size);
    return result;
}

long nsgx_socket_transfer(struct socket_file *socket, const struct iovec *parts, size_t count, bool writes) {
    if (writes)
        return send_parts(socket, parts, count, 0, NULL, 0);
    return nsgx_vector_size(parts, (long)count) == 0 ? 0 : receive_parts(socket, parts, count, 0, NULL, NULL);
}

static long send_to(struct nsgx_file *file, void *buffer, size_t size, int flags, const void *destination,
                    socklen_t destination_size) {
    return send_parts(nsgx_as_socket(file), &(struct iovec){buffer, size}, 1, flags, destination,
                      destination_size);
}

static long receive_from(struct nsgx_file *file, void *buffer, size_t size, int flags, void *source,
                         socklen_t *source_size) {
    return receive_parts(nsgx_as_socket(file), &(struct iovec){buffer, size}, 1, flags, source, source_size);
}

static long send_message(struct nsgx_file *file, const struct msghdr *message, int flags) {
    if (!message)
        return -EFAULT;
    if (message->msg_controllen != 0) {
        nsgx_posix_log("control messages on sockets are not supported");
        return -EOPNOTSUPP;
    }
    return send_parts(nsgx_as_socket(file), message->msg_iov, message->msg_iovlen, flags, message->msg_name,
                      message->msg_namelen);
}

static long receive_message(struct nsgx_file *file, struct msghdr *message, int flags) {
    struct socket_file *socket = nsgx_as_socket(file);
    if (!socket || !message)
        return socket ? -EFAULT : -ENOTSOCK;
    /* Its whole length tells whether a datagram was cut short. */
    const long result = receive_parts(socket, message->msg_iov, message->msg_iovlen,
                                      socket->type == SOCK_STREAM ? flags : flags | MSG_TRUNC,
                                      message->msg_name, &message->msg_namelen);
    if (result < 0)
        return result;
    const long room = nsgx_vector_size(message->msg_iov, message->msg_iovlen);
    message->msg_controllen = 0;
    message->msg_flags = result > room ? MSG_TRUNC : 0;
    return result > room && !(flags & MSG_TRUNC) ? room : result;
}

const struct system_call nsgx_message_calls[] = {
    CALL(sendto, send_to, ON_FILE),
    CALL(recvfrom, receive_from, ON_FILE),
    CALL(sendmsg, send_message, ON_FILE),
    CALL(recvmsg, receive_message, ON_FILE),
    END_OF_CALLS,
};
