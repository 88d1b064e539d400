#include "scenarios.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <unistd.h>

#define FLOOD_SIZE (3 << 20)
#define CONNECTIONS 3

static int bound(int type, struct sockaddr_in *address) {
    const int made = socket(AF_INET, type, 0);
    socklen_t size = sizeof *address;
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    SHOW(bind(made, (struct sockaddr *)address, size));
    SHOW(getsockname(made, (struct sockaddr *)address, &size));
    return made;
}

static void *flood(void *descriptor) {
    char *bytes = calloc(1, FLOOD_SIZE);
    bytes[FLOOD_SIZE - 1] = 7;
    const long sent = send(*(int *)descriptor, bytes, FLOOD_SIZE, 0);
    free(bytes);
    return (void *)sent;
}

/* Enough rounds over several connections for batching to set in, where the policy has it. */
static void converse(int listener, const struct sockaddr_in *address) {
    int clients[CONNECTIONS];
    const int epoll = epoll_create1(0);
    for (int index = 0; index < CONNECTIONS; index++) {
        clients[index] = socket(AF_INET, SOCK_STREAM, 0);
        SHOW(connect(clients[index], (const struct sockaddr *)address, sizeof *address));
        const int server = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
        SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, server, &(struct epoll_event){EPOLLIN, {.fd = server}}));
    }
    long sum = 0;
    for (int round = 0, value = 0; round < 20; round++) {
        for (int index = 0; index < CONNECTIONS; index++)
            sum += write(clients[index], &(int){round * 10 + index}, sizeof value);
        struct epoll_event events[CONNECTIONS];
        for (int served = 0; served < CONNECTIONS;)
            for (int ready = epoll_wait(epoll, events, CONNECTIONS, -1); ready-- > 0; served++)
                sum +=
                    write(events[ready].data.fd, &value, read(events[ready].data.fd, &value, sizeof value));
        for (int index = 0; index < CONNECTIONS; index++)
            sum += read(clients[index], &value, sizeof value) == sizeof value ? value * (index + 1) : -1;
    }
    SHOW(sum);
}

static void use_tcp(void) {
    struct sockaddr_in address, peer;
    char text[16] = "";
    const int listener = bound(SOCK_STREAM, &address), client = socket(AF_INET, SOCK_STREAM, IPPROTO_TCP);
    SHOW(connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address));
    SHOW(listen(listener, 4));
    SHOW(connect(client, (struct sockaddr *)&address, sizeof address));
    socklen_t size = 4;
    const int server = (int)SHOW(accept(listener, (struct sockaddr *)&peer, &size));
    SHOW(size);
    int option = 1;
    SHOW(setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &option, sizeof option));
    SHOW(getsockopt(client, SOL_SOCKET, SO_TYPE, &option, &size));
    SHOW(size);
    SHOW(option);
    SHOW(recv(server, text, sizeof text, MSG_DONTWAIT));
    SHOW(sendmsg(client, &(struct msghdr){.msg_iov = (struct iovec[]){{"ab", 2}, {"cd", 2}}, .msg_iovlen = 2},
                 0));
    SHOW(recv(server, text, 3, MSG_PEEK));
    SHOW(ioctl(server, FIONREAD, &option));
    SHOW(option);
    SHOW(read(server, text, sizeof text));
    puts(text);

    pthread_t thread;
    void *sent = NULL;
    char *bytes = malloc(FLOOD_SIZE);
    pthread_create(&thread, NULL, flood, (void *)&client);
    SHOW(recv(server, bytes, FLOOD_SIZE, MSG_WAITALL));
    pthread_join(thread, &sent);
    SHOW((long)sent);
    SHOW(bytes[FLOOD_SIZE - 1]);
    free(bytes);
    SHOW(shutdown(client, SHUT_WR));
    SHOW(read(server, text, 1));
    SHOW(send(client, "x", 1, MSG_NOSIGNAL));
    SHOW(lseek(client, 0, SEEK_SET));
    converse(listener, &address);
}

void use_sockets(void) {
    use_tcp();
    umask(027);
    struct sockaddr_in first, second, source;
    char text[4];
    const int sender = bound(SOCK_DGRAM, &first), receiver = bound(SOCK_DGRAM, &second);
    SHOW(sendto(sender, "datagram", 8, 0, (struct sockaddr *)&second, sizeof second));
    struct msghdr message = {.msg_name = &source,
                             .msg_namelen = sizeof source,
                             .msg_iov = &(struct iovec){text, sizeof text},
                             .msg_iovlen = 1};
    SHOW(recvmsg(receiver, &message, 0));
    SHOW(message.msg_flags == MSG_TRUNC && source.sin_port == first.sin_port);

    const struct sockaddr_un path = {AF_UNIX, "./socket"};
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    SHOW(bind(listener, (const struct sockaddr *)&path, sizeof path));
    SHOW(listen(listener, 1));
    SHOW(connect(client, (const struct sockaddr *)&path, sizeof path));
    SHOW(write(client, "hi", 2));
    SHOW(read(accept(listener, NULL, NULL), text, sizeof text));
    struct stat status;
    SHOW(stat("socket", &status));
    SHOW(status.st_mode);
    SHOW(listen(open("/dev/null", O_RDONLY), 1));
}

static void use_epoll(int readable, int file) {
    const int epoll = epoll_create(1), event = eventfd(0, EFD_NONBLOCK),
              timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct epoll_event got[4], wanted = {EPOLLIN | EPOLLONESHOT, {.u64 = 0x1122334455667788}};
    eventfd_t count = 0;
    SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, file, &wanted));
    SHOW(epoll_ctl(epoll, EPOLL_CTL_MOD, event, &wanted));
    SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, event, &wanted));
    SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, event, &wanted));
    SHOW(epoll_wait(epoll, got, 4, 1));
    SHOW(eventfd_write(event, 5));
    SHOW(epoll_wait(epoll, got, 4, -1));
    SHOW(got[0].data.u64);
    SHOW(got[0].events);
    SHOW(epoll_wait(epoll, got, 4, 0));
    SHOW(epoll_ctl(epoll, EPOLL_CTL_MOD, event, &(struct epoll_event){EPOLLIN, {.u64 = 9}}));
    SHOW(epoll_wait(epoll, got, 4, -1));
    SHOW(got[0].data.u64);
    SHOW(eventfd_read(event, &count));
    SHOW(count);
    SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, readable, &wanted));
    const int twin = dup(readable);
    SHOW(epoll_ctl(epoll, EPOLL_CTL_DEL, twin, NULL));
    SHOW(close(twin));
    SHOW(epoll_ctl(epoll, EPOLL_CTL_MOD, readable, &(struct epoll_event){EPOLLIN | EPOLLEXCLUSIVE, {0}}));
    SHOW(epoll_ctl(epoll, EPOLL_CTL_DEL, readable, NULL));
    SHOW(timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000}}, NULL));
    SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, timer, &wanted));
    SHOW(epoll_wait(epoll, got, 4, -1));
    SHOW(close(timer));
    SHOW(epoll_wait(epoll, got, 4, 0));
}

void use_readiness(void) {
    int ends[2], pair[2];
    SHOW(pipe2(ends, O_NONBLOCK));
    SHOW(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    const int device = open("/dev/zero", O_RDONLY);
    struct pollfd entries[40] = {
        {ends[0], POLLIN, 0}, {ends[1], POLLOUT, 0}, {99, POLLIN, 0}, {device, POLLIN, 0}};
    for (int index = 4; index < 40; index++)
        entries[index] = (struct pollfd){index % 2 ? -1 : pair[0], POLLIN, 1};
    SHOW(poll(entries, 1, 1));
    SHOW(poll(entries, 40, -1));
    for (int index = 0; index < 6; index++)
        SHOW(entries[index].revents);

    fd_set readable, writable;
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    struct timeval timeout = {0, 1000};
    SHOW(select(ends[0] + 1, &readable, NULL, NULL, &timeout));
    SHOW(FD_ISSET(ends[0], &readable));
    SHOW(write(ends[1], "x", 1));
    SHOW(close(ends[1]));
    FD_SET(ends[0], &readable);
    FD_SET(pair[1], &readable);
    writable = readable;
    SHOW(select(pair[1] + 1, &readable, &writable, NULL, NULL));
    SHOW(FD_ISSET(ends[0], &readable));
    SHOW(FD_ISSET(pair[1], &readable));
    SHOW(FD_ISSET(pair[1], &writable));
    FD_SET(ends[1], &readable);
    SHOW(select(pair[1] + 1, &readable, NULL, NULL, NULL));
    SHOW(poll(entries, 1, -1));
    SHOW(entries[0].revents);
    use_epoll(ends[0], device);
}
