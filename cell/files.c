/* Files that the monitor sends to a running cell, if its enclave has asked for that at build time. */
#include "cell/files.h"

#include <sys/socket.h>

#define MONITOR NSGX_CELL_FD(NSGX_FILE_MONITOR)

int cell_ask_for_files(cell_process *process, const nsgx_cell_request *request, nsgx_cell_reply *reply) {
    union {
        struct cmsghdr head;
        char room[CMSG_SPACE(CELL_SENT_FILE_LIMIT * sizeof(int))];
    } rights = {0};
    struct iovec content = {reply, sizeof *reply};
    struct msghdr message = {
        .msg_iov = &content, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};

    cell_lock(&process->monitor_lock);
    cell_transfer(__NR_write, request, sizeof *request);
    long size;
    do
        size = NSGX_SYSTEM(__NR_recvmsg, MONITOR, &message);
    while (size == -EINTR);
    cell_unlock(&process->monitor_lock);

    if (size != sizeof *reply || (message.msg_flags & MSG_CTRUNC))
        NSGX_SYSTEM(__NR_exit_group, 1);
    return message.msg_controllen == 0 ? 0 : (int)((rights.head.cmsg_len - CMSG_LEN(0)) / sizeof(int));
}

void cell_close_files(int count) {
    for (int file = 0; file < count; file++)
        NSGX_SYSTEM(__NR_close, file);
}
