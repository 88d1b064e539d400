/* The policy's rules for addresses. An address is judged by where the kernel would take it: an IPv4-mapped
 * one as IPv4, an unspecified destination as the loopback, and an unspecified IPv6 listener as both families.
 */
#include "tlibs/posix/log.h"
#include "tlibs/posix/places.h"
#include "tlibs/posix/policy.h"
#include "tlibs/posix/sockets.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#define MAPPED_BITS 96
#define LOCAL_HEAD offsetof(struct sockaddr_un, sun_path)

static const struct in6_addr any_version4 = {.s6_addr = {[10] = 0xff, 0xff}};

long nsgx_take_address(struct address *address, const void *given, socklen_t size) {
    if (size < sizeof(sa_family_t) || size > sizeof address->storage || !given)
        return given ? -EINVAL : -EFAULT;
    memset(address, 0, sizeof *address);
    memcpy(address, given, size);
    if (address->family == AF_INET) {
        address->size = sizeof address->version4;
        memset(address->version4.sin_zero, 0, sizeof address->version4.sin_zero);
        return size < address->size ? -EINVAL : 0;
    }
    if (address->family == AF_INET6) {
        address->size = sizeof address->version6;
        return size < offsetof(struct sockaddr_in6, sin6_scope_id) ? -EINVAL : 0;
    }
    address->size = address->family == AF_UNIX ? size : sizeof(sa_family_t);
    return address->size > sizeof address->local ? -EINVAL : 0;
}

static bool covers(const nsgx_rule *rule, const struct in6_addr *host, unsigned port) {
    const nsgx_address_range *range = &rule->range;
    if ((rule->flags & NSGX_RULE_UNIX) || port < range->first_port || port > range->last_port)
        return false;
    if (rule->flags & NSGX_RULE_ANY_HOST)
        return true;
    const unsigned bytes = range->prefix_bits / 8, bits = range->prefix_bits % 8;
    return (range->prefix_bits >= MAPPED_BITS || !IN6_IS_ADDR_V4MAPPED(host)) &&
           memcmp(range->address, host, bytes) == 0 &&
           (bits == 0 || (range->address[bytes] ^ host->s6_addr[bytes]) >> (8 - bits) == 0);
}

static long refuse(enum nsgx_rule_kind kind, const char *text) {
    return kind == NSGX_RULE_LISTEN ? nsgx_refuse("listen on", text, "listen", text)
                                    : nsgx_refuse("connect to", text, "connect", text);
}

static long judge_host(enum nsgx_rule_kind kind, const struct in6_addr *host, unsigned port) {
    const nsgx_rule *rule = NULL;
    for (uint32_t left = policy_rule_count(); left > 0; left--) {
        rule = policy_rule_after(rule);
        if (rule->kind == kind && covers(rule, host, port))
            return 0;
    }
    char name[INET6_ADDRSTRLEN], text[sizeof name + sizeof "[]:65535"];
    const bool is_version4 = IN6_IS_ADDR_V4MAPPED(host);
    inet_ntop(is_version4 ? AF_INET : AF_INET6, host->s6_addr + (is_version4 ? 12 : 0), name, sizeof name);
    snprintf(text, sizeof text, is_version4 ? "%s:%u" : "[%s]:%u", name, port);
    return refuse(kind, text);
}

static long judge_destination(struct address *address, struct in6_addr host, unsigned port) {
    if (IN6_IS_ADDR_UNSPECIFIED(&host))
        host.s6_addr[15] = 1;
    else if (IN6_ARE_ADDR_EQUAL(&host, &any_version4))
        host.s6_addr32[3] = htonl(INADDR_LOOPBACK);
    if (address->family == AF_INET)
        address->version4.sin_addr.s_addr = host.s6_addr32[3];
    else
        address->version6.sin6_addr = host;
    return judge_host(NSGX_RULE_CONNECT, &host, port);
}

static const nsgx_rule *abstract_rule(enum nsgx_rule_kind kind, const char *name) {
    const nsgx_rule *rule = NULL;
    for (uint32_t left = policy_rule_count(); left > 0; left--) {
        rule = policy_rule_after(rule);
        if (rule->kind == kind && (rule->flags & NSGX_RULE_UNIX) && strcmp(nsgx_rule_text(rule), name) == 0)
            return rule;
    }
    return NULL;
}

static long judge_local(enum nsgx_rule_kind kind, struct address *address) {
    char given[sizeof address->local.sun_path + 1] = {0}, text[PATH_MAX + sizeof "unix:"];
    const size_t length = address->size - LOCAL_HEAD;
    memcpy(given, address->local.sun_path, length);
    if (given[0] == '\0') {
        given[0] = '@';
        if (strlen(given) != length)
            return nsgx_refuse_because("use the socket", given, "no rule can spell that name");
        stpcpy(stpcpy(text, "unix:"), given);
        return abstract_rule(kind, given) ? 0 : refuse(kind, text);
    }
    struct name name;
    const long result = nsgx_name_at(&name, AT_FDCWD, given);
    if (result < 0)
        return result;
    const nsgx_rule *rule = nsgx_socket_rule(kind, name.path);
    if (!rule) {
        const char *spelling = nsgx_rule_spelling(name.path);
        stpcpy(stpcpy(text, spelling[0] == '@' ? "unix:./" : "unix:"), spelling);
        return refuse(kind, text);
    }
    /* The rule's spelling fits, and the host is still in the start directory. */
    address->size = stpcpy(address->local.sun_path, nsgx_rule_text(rule)) - (char *)address;
    return 0;
}

long nsgx_judge_address(const struct socket_file *socket, enum nsgx_rule_kind kind, struct address *address) {
    /* Linux reads some other families as the socket's own. */
    if (address->family != socket->family && (address->family != AF_INET || socket->family != AF_INET6))
        return socket->family == AF_UNIX ? -EINVAL : -EAFNOSUPPORT;
    if (address->family == AF_UNIX)
        return judge_local(kind, address);

    struct in6_addr host = address->family == AF_INET6 ? address->version6.sin6_addr : any_version4;
    if (address->family == AF_INET)
        host.s6_addr32[3] = address->version4.sin_addr.s_addr;
    const unsigned port = ntohs(address->version4.sin_port); /* in the same place for both */
    if (kind == NSGX_RULE_CONNECT)
        return judge_destination(address, host, port);
    const bool is_for_both = IN6_IS_ADDR_UNSPECIFIED(&host) && !socket->is_version6_only;
    return judge_host(kind, &host, port) ?: is_for_both ? judge_host(kind, &any_version4, port) : 0;
}

void nsgx_give_address(enum nsgx_host_call call, const struct socket_file *socket,
                       const struct address *address, void *buffer, socklen_t *size) {
    const size_t usual = socket->family == AF_INET ? sizeof address->version4 : sizeof address->version6;
    /* Linux counts a terminator even where a path leaves no room for one. */
    const bool fits = socket->family == AF_UNIX
                          ? address->size >= LOCAL_HEAD && address->size <= sizeof address->local + 1
                          : address->size == usual;
    if (address->size == 0 ? call != NSGX_HOST_RECEIVE : !fits || address->family != socket->family)
        nsgx_host_lied(call, "an impossible address");
    memcpy(buffer, address, address->size < *size ? address->size : *size);
    *size = address->size;
}
