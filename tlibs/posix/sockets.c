/* Making, naming and configuring sockets: TCP, UDP and Unix ones. Any other would get around the rules. */
#include "tlibs/posix/sockets.h"

#include "tlibs/hot/hot.h"
#include "tlibs/posix/calls.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/policy.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>

#define CREATION_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define LARGEST_OPTION 512

static long close_socket(struct nsgx_file *file) {
    if (policy_has(NSGX_POLICY_SOCKET_BATCHING))
        nsgx_batch_forget(file->host);
    return nsgx_host_file_close(file);
}

static const struct nsgx_file_operations operations = {.status = nsgx_host_file_status,
                                                       .close = close_socket};

struct socket_file *nsgx_as_socket(struct nsgx_file *file) {
    return file->operations == &operations ? (struct socket_file *)file : NULL;
}

static struct nsgx_file *adopt(long host, int family, int type) {
    struct socket_file *socket =
        nsgx_host_file_create(sizeof *socket, &operations, O_RDWR | (type & SOCK_NONBLOCK), host);
    if (!socket)
        return NULL;
    socket->family = family;
    socket->type = type & ~CREATION_FLAGS;
    socket->unjudged.sin6_family = family;
    return &socket->file;
}

static long check_kind(int family, int type, int protocol) {
    type &= ~CREATION_FLAGS;
    if (family != AF_UNIX && family != AF_INET && family != AF_INET6)
        return nsgx_unsupported("socket family", family, EAFNOSUPPORT);
    if (type != SOCK_STREAM && type != SOCK_DGRAM && (type != SOCK_SEQPACKET || family != AF_UNIX))
        return nsgx_unsupported("socket type", type, EACCES);
    if (protocol != 0 && protocol != (type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP))
        return nsgx_unsupported("socket protocol", protocol, EPROTONOSUPPORT);
    return 0;
}

static long make_socket(int family, int type, int protocol) {
    const long host =
        check_kind(family, type, protocol) ?: HOST(SOCKET, family, type | SOCK_CLOEXEC, protocol);
    return host < 0 ? host : nsgx_install(adopt(host, family, type), type);
}

static long make_pair(int family, int type, int protocol, int descriptors[2]) {
    int hosts[2];
    const long result = !descriptors ? -EFAULT
                                     : check_kind(family, type, protocol)
                                           ?: HOST(SOCKET_PAIR, family, type | SOCK_CLOEXEC, protocol, hosts);
    if (result < 0)
        return result;
    nsgx_host_claim(NSGX_HOST_SOCKET_PAIR, hosts[0]);
    nsgx_host_claim(NSGX_HOST_SOCKET_PAIR, hosts[1]);
    return nsgx_install_pair(adopt(hosts[0], family, type), adopt(hosts[1], family, type), type, descriptors);
}

/* Linux's default is a setting of the host's, so an IPv6 socket counts as both kinds unless it said not. */
static long bind_socket(struct nsgx_file *file, const void *given, socklen_t size) {
    struct socket_file *socket = nsgx_as_socket(file);
    struct address address;
    long result = socket ? nsgx_take_address(&address, given, size) : -ENOTSOCK;
    if (result < 0)
        return result;
    /* Clients bind to any port, as the kernel would for them. It takes a rule only to listen there. */
    const bool is_any_port =
        address.family == socket->family && address.family != AF_UNIX && address.version4.sin_port == 0;
    result = is_any_port ? 0 : nsgx_judge_address(socket, NSGX_RULE_LISTEN, &address);
    result = result ?: HOST(BIND, file->host, &address, address.size);
    if (result == 0 && is_any_port)
        socket->unjudged = address.version6;
    else if (result == 0)
        socket->may_listen = true;
    return result;
}

static long listen_on(struct nsgx_file *file, int backlog) {
    const struct socket_file *socket = nsgx_as_socket(file);
    if (!socket)
        return -ENOTSOCK;
    struct address address = {.version6 = socket->unjudged};
    if (!socket->may_listen && socket->family == AF_UNIX)
        return -EINVAL;
    return (socket->may_listen ? 0 : nsgx_judge_address(socket, NSGX_RULE_LISTEN, &address))
               ?: HOST(LISTEN, file->host, backlog);
}

static long connect_socket(struct nsgx_file *file, const void *given, socklen_t size) {
    const struct socket_file *socket = nsgx_as_socket(file);
    struct address address;
    long result = socket ? nsgx_take_address(&address, given, size) : -ENOTSOCK;
    if (result == 0 && address.family != AF_UNSPEC) /* which disconnects */
        result = nsgx_judge_address(socket, NSGX_RULE_CONNECT, &address);
    if (result == 0 && policy_has(NSGX_POLICY_SOCKET_BATCHING))
        nsgx_batch_forget(file->host);
    return result ?: HOST(CONNECT, file->host, &address, address.size);
}

static long accept_with_flags(struct nsgx_file *file, void *peer, socklen_t *size, int flags) {
    const struct socket_file *socket = nsgx_as_socket(file);
    if (!socket || (flags & ~CREATION_FLAGS) || (peer && !size))
        return !socket ? -ENOTSOCK : peer && !size ? -EFAULT : -EINVAL;
    struct address address = {.size = sizeof address.storage};
    const long host = HOST(ACCEPT, file->host, &address, &address.size, flags | SOCK_CLOEXEC);
    if (host < 0)
        return host;
    if (peer)
        nsgx_give_address(NSGX_HOST_ACCEPT, socket, &address, peer, size);
    return nsgx_install(adopt(host, socket->family, socket->type | flags), flags);
}

static long accept_plainly(struct nsgx_file *file, void *peer, socklen_t *size) {
    return accept_with_flags(file, peer, size, 0);
}

static long get_address(enum nsgx_host_call call, struct nsgx_file *file, void *buffer, socklen_t *size) {
    const struct socket_file *socket = nsgx_as_socket(file);
    if (!socket || !size || (!buffer && *size != 0))
        return socket ? -EFAULT : -ENOTSOCK;
    struct address address = {.size = sizeof address.storage};
    const long result = nsgx_host_call(call, EXPANDED_LONGS(file->host, &address, &address.size));
    if (result == 0)
        nsgx_give_address(call, socket, &address, buffer ?: &address, size);
    return result;
}

static long own_address(struct nsgx_file *file, void *buffer, socklen_t *size) {
    return get_address(NSGX_HOST_OWN_ADDRESS, file, buffer, size);
}

static long peer_address(struct nsgx_file *file, void *buffer, socklen_t *size) {
    return get_address(NSGX_HOST_PEER_ADDRESS, file, buffer, size);
}

/* Those that hold no pointer or descriptor, and do not change where packets go or come from. */
static long check_option(int level, int name) {
    static const uint8_t options[][20] = {
        {SOL_SOCKET,   SO_REUSEADDR, SO_TYPE,     SO_ERROR,      SO_BROADCAST, SO_SNDBUF,   SO_RCVBUF,
         SO_KEEPALIVE, SO_OOBINLINE, SO_PRIORITY, SO_LINGER,     SO_REUSEPORT, SO_PEERCRED, SO_RCVLOWAT,
         SO_SNDLOWAT,  SO_RCVTIMEO,  SO_SNDTIMEO, SO_ACCEPTCONN, SO_PROTOCOL,  SO_DOMAIN},
        {IPPROTO_TCP, TCP_NODELAY, TCP_MAXSEG, TCP_CORK, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT, TCP_SYNCNT,
         TCP_LINGER2, TCP_DEFER_ACCEPT, TCP_WINDOW_CLAMP, TCP_INFO, TCP_QUICKACK, TCP_CONGESTION,
         TCP_USER_TIMEOUT, TCP_FASTOPEN, TCP_NOTSENT_LOWAT},
        {IPPROTO_IP, IP_TOS, IP_TTL, IP_MTU_DISCOVER, IP_RECVERR, IP_MTU, IP_BIND_ADDRESS_NO_PORT,
         IP_MULTICAST_TTL, IP_MULTICAST_LOOP},
        {IPPROTO_IPV6, IPV6_V6ONLY, IPV6_UNICAST_HOPS, IPV6_TCLASS, IPV6_MTU_DISCOVER, IPV6_MTU, IPV6_RECVERR,
         IPV6_MULTICAST_HOPS, IPV6_MULTICAST_LOOP},
    };
    for (size_t row = 0; row < sizeof options / sizeof *options; row++)
        if (options[row][0] == level && name > 0 && name <= UINT8_MAX &&
            memchr(options[row] + 1, name, sizeof *options - 1))
            return 0;
    nsgx_posix_log("socket option %d of level %d is not supported", name, level);
    return -ENOPROTOOPT;
}

static long set_option(struct nsgx_file *file, int level, int name, const void *given, socklen_t size) {
    struct socket_file *socket = nsgx_as_socket(file);
    int value[LARGEST_OPTION / sizeof(int)] = {0};
    if (!socket || size > sizeof value || !given)
        return !socket ? -ENOTSOCK : given ? -EINVAL : -EFAULT;
    memcpy(value, given, size);
    if (policy_has(NSGX_POLICY_SOCKET_BATCHING))
        nsgx_batch_note_option(file->host, level, name);
    const long result = check_option(level, name) ?: HOST(SET_OPTION, file->host, level, name, value, size);
    if (result == 0 && level == IPPROTO_IPV6 && name == IPV6_V6ONLY)
        socket->is_version6_only = value[0] != 0;
    return result;
}

static long get_option(struct nsgx_file *file, int level, int name, void *value, socklen_t *size) {
    if (!nsgx_as_socket(file) || !value || !size)
        return nsgx_as_socket(file) ? -EFAULT : -ENOTSOCK;
    const socklen_t room = *size < LARGEST_OPTION ? *size : LARGEST_OPTION;
    socklen_t length = room;
    unsigned reply[LARGEST_OPTION / sizeof(unsigned)] = {0};
    const long result =
        check_option(level, name) ?: HOST(GET_OPTION, file->host, level, name, reply, &length);
    if (result < 0)
        return result;
    /* No option is shorter than an int, and programs use one without a look at its length. */
    if (length < sizeof(int) && room >= sizeof(int))
        nsgx_host_lied(NSGX_HOST_GET_OPTION, "part of a value");
    if (level == SOL_SOCKET && name == SO_ERROR && reply[0] > EHWPOISON)
        nsgx_host_lied(NSGX_HOST_GET_OPTION, "an error number that does not exist");
    memcpy(value, reply, length);
    *size = length;
    return 0;
}

static long shut_down(struct nsgx_file *file, int how) {
    if (!nsgx_as_socket(file))
        return -ENOTSOCK;
    return nsgx_socket_call(NSGX_HOST_SHUT_DOWN, EXPANDED_LONGS(file->host, how), true);
}

const struct system_call nsgx_socket_calls[] = {
    CALL(socket, make_socket, 0),
    CALL(socketpair, make_pair, 0),
    CALL(bind, bind_socket, ON_FILE),
    CALL(listen, listen_on, ON_FILE),
    CALL(connect, connect_socket, ON_FILE),
    CALL(accept4, accept_with_flags, ON_FILE),
    CALL(accept, accept_plainly, ON_FILE),
    CALL(getsockname, own_address, ON_FILE),
    CALL(getpeername, peer_address, ON_FILE),
    CALL(setsockopt, set_option, ON_FILE),
    CALL(getsockopt, get_option, ON_FILE),
    CALL(shutdown, shut_down, ON_FILE),
    END_OF_CALLS,
};
