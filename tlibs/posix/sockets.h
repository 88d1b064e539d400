/* Sockets, and the policy's rules for addresses. */
#pragma once

#include "tlibs/posix/host.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

/* An address as the host gets it: made here from what the rules judged, and from nothing else. */
struct address {
    union {
        sa_family_t family;
        struct sockaddr_in version4;
        struct sockaddr_in6 version6;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
    socklen_t size;
};

struct socket_file {
    struct nsgx_file file;
    int family;
    int type;
    bool is_version6_only;
    bool may_listen;              /* the rules have allowed the address that it is bound to */
    struct sockaddr_in6 unjudged; /* else that address, with port 0; it may be the shorter kind */
};

/* Null for any other file. */
struct socket_file *nsgx_as_socket(struct nsgx_file *file);

/* ---- messages.c ---- */

/* read and write. */
long nsgx_socket_transfer(struct socket_file *socket, const struct iovec *parts, size_t count, bool writes);

/* A host call that must keep its order with the batched ones. `may_send` is false only for a read. */
long nsgx_socket_call(enum nsgx_host_call call, const long arguments[6], bool may_send);

/* ---- addresses.c ---- */

/* Takes the program's address, which another of its threads could change, into `address`. */
long nsgx_take_address(struct address *address, const void *given, socklen_t size);

/* For NSGX_RULE_LISTEN or NSGX_RULE_CONNECT: 0 if the policy allows it. It may respell the address. */
long nsgx_judge_address(const struct socket_file *socket, enum nsgx_rule_kind kind, struct address *address);

/* Checks an address from the host, and gives the program as much of it as there is room for. */
void nsgx_give_address(enum nsgx_host_call call, const struct socket_file *socket,
                       const struct address *address, void *buffer, socklen_t *size);
