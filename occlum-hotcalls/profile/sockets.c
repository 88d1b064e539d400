/* Occlum's TCP sockets are batched. All of its processes share one app descriptor for each socket, and every
 * call that reads, writes, shuts down or closes one passes through here. */
#include "tlibs/hot/hot.h"

#include <errno.h>
#include <sgx_error.h>
#include <sys/epoll.h>
#include <sys/socket.h>

/* The proxy clears and copies the whole array, and Redis asks for 10,000 events. The rest come next time. */
#define MOST_EVENTS 256

typedef sgx_status_t real_send(int64_t *, int, const void *, socklen_t, const struct iovec *, size_t,
                               const void *, size_t, int);
typedef sgx_status_t real_receive(int64_t *, int, void *, socklen_t, socklen_t *, struct iovec *, size_t,
                                  void *, size_t, size_t *, int *, int);

sgx_status_t nsgx_occlum_sendmsg(real_send *real, int64_t *result, int descriptor, const void *name,
                                 socklen_t name_size, const struct iovec *pieces, size_t count,
                                 const void *control, size_t control_size, int flags) {
    *result =
        name_size || control_size ? NSGX_BATCH_DECLINED : nsgx_batch_send(descriptor, pieces, count, flags);
    if (*result != NSGX_BATCH_DECLINED)
        return SGX_SUCCESS;
    nsgx_batch_begin_direct(descriptor, true);
    const sgx_status_t status =
        real(result, descriptor, name, name_size, pieces, count, control, control_size, flags);
    nsgx_batch_end_direct(descriptor);
    return status;
}

sgx_status_t nsgx_occlum_recvmsg(real_receive *real, int64_t *result, int descriptor, void *name,
                                 socklen_t name_room, socklen_t *name_size, struct iovec *pieces,
                                 size_t count, void *control, size_t control_room, size_t *control_size,
                                 int *message_flags, int flags) {
    *result = control_room ? NSGX_BATCH_DECLINED : nsgx_batch_receive(descriptor, pieces, count, flags);
    if (*result != NSGX_BATCH_DECLINED) {
        /* TCP names no sender. */
        *name_size = 0;
        *control_size = 0;
        *message_flags = 0;
        return SGX_SUCCESS;
    }
    nsgx_batch_begin_direct(descriptor, false);
    const sgx_status_t status = real(result, descriptor, name, name_room, name_size, pieces, count, control,
                                     control_room, control_size, message_flags, flags);
    nsgx_batch_end_direct(descriptor);
    const int error = status == SGX_SUCCESS && *result == 0 ? nsgx_batch_hidden_error(descriptor) : 0;
    if (error != 0) {
        errno = error;
        *result = -1;
    }
    return status;
}

sgx_status_t nsgx_occlum_shutdown(sgx_status_t (*real)(int *, int *, int, int), int *result, int *error,
                                  int descriptor, int how) {
    nsgx_batch_begin_direct(descriptor, true);
    const sgx_status_t status = real(result, error, descriptor, how);
    nsgx_batch_end_direct(descriptor);
    return status;
}

sgx_status_t nsgx_occlum_setsockopt(sgx_status_t (*real)(int *, int *, int, int, int, const void *,
                                                         socklen_t),
                                    int *result, int *error, int descriptor, int level, int name,
                                    const void *value, socklen_t size) {
    nsgx_batch_note_option(descriptor, level, name);
    return real(result, error, descriptor, level, name, value, size);
}

sgx_status_t nsgx_occlum_close(sgx_status_t (*real)(int *, int *, int), int *result, int *error,
                               int descriptor) {
    nsgx_batch_forget(descriptor);
    return real(result, error, descriptor);
}

/* Occlum keeps the app's descriptor as each event's data. */
sgx_status_t nsgx_occlum_epoll_wait(sgx_status_t (*real)(int *, int *, int, struct epoll_event *, int, int),
                                    int *result, int *error, int descriptor, struct epoll_event *events,
                                    int room, int timeout) {
    room = room < MOST_EVENTS ? room : MOST_EVENTS;
    const sgx_status_t status = real(result, error, descriptor, events, room, timeout);
    nsgx_batch_start_round();
    for (int index = 0; status == SGX_SUCCESS && index < *result && index < room; index++)
        if (events[index].events & EPOLLIN)
            nsgx_batch_note_readable((int)events[index].data.u64);
    return status;
}
