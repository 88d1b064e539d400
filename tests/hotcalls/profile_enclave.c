/* Handles sockets as Occlum does: each call's bytes lie in an untrusted allocation of their own. */
#include "profile_t.h"

#include <errno.h>
#include <sgx_thread.h>
#include <sgx_trts.h>
#include <string.h>

static char *allocate(size_t alignment, size_t size) {
    void *memory = NULL;
    occlum_ocall_posix_memalign(&memory, alignment, size);
    return memory;
}

long send_bytes(int socket, const char *bytes, size_t size) {
    char *shared = memcpy(allocate(8, size), bytes, size);
    const struct iovec pieces[] = {{shared, size / 2}, {shared + size / 2, size - size / 2}};
    int64_t result = 0;
    occlum_ocall_sendmsg(&result, socket, NULL, 0, pieces, 2, NULL, 0, MSG_DONTWAIT | MSG_NOSIGNAL);
    result = result < 0 ? -errno : result;
    occlum_ocall_free(shared);
    return result;
}

long receive_bytes(int socket, char *bytes, size_t size) {
    char *shared = allocate(8, size);
    struct iovec pieces[] = {{shared, size / 2}, {shared + size / 2, size - size / 2}};
    int64_t result = 0;
    socklen_t name_size = 0;
    size_t control_size = 0;
    int flags = 0;
    occlum_ocall_recvmsg(&result, socket, NULL, 0, &name_size, pieces, 2, NULL, 0, &control_size, &flags,
                         MSG_DONTWAIT);
    if (result < 0)
        result = -errno;
    else
        memcpy(bytes, shared, result);
    occlum_ocall_free(shared);
    return result;
}

int await_readable(int watcher, struct epoll_event *events, int room) {
    int count = -1, error = 0;
    u_epoll_wait_ocall(&count, &error, watcher, events, room, 0);
    return count;
}

void shrink_buffer(int socket) {
    int result = 0, error = 0, size = 4096;
    u_setsockopt_ocall(&result, &error, socket, SOL_SOCKET, SO_SNDBUF, &size, sizeof size);
}

void end_socket(int socket, int closes) {
    int result = 0, error = 0;
    if (closes)
        u_close_ocall(&result, &error, socket);
    else
        u_shutdown_ocall(&result, &error, socket, SHUT_WR);
}

int send_numbers_in_turn(int socket, uint32_t end) {
    static sgx_thread_mutex_t turn = SGX_THREAD_MUTEX_INITIALIZER;
    static uint32_t next;
    for (long result = 0;;) {
        sgx_thread_mutex_lock(&turn);
        const int is_done = next == end;
        result = is_done ? 0 : send_bytes(socket, (const char *)&next, sizeof next);
        next += result == sizeof next;
        sgx_thread_mutex_unlock(&turn);
        if (result != sizeof next)
            return (int)result;
    }
}

/* In nanoseconds; 0 if it ever went back. Clock -1 is gettimeofday. */
uint64_t read_clock(int clock, uint64_t times) {
    uint64_t latest = 0;
    while (times-- > 0) {
        struct timespec now = {0};
        struct timeval day = {0};
        (void)(clock < 0 ? occlum_ocall_gettimeofday(&day) : occlum_ocall_clock_gettime(clock, &now));
        const uint64_t time = (now.tv_sec + day.tv_sec) * 1000000000UL + now.tv_nsec + day.tv_usec * 1000;
        if (time < latest)
            return 0;
        latest = time;
    }
    return latest;
}

/* More blocks than the pool has of one size, so some come from the app. Returns the failing line, or 0. */
int use_pool(void) {
    static uint32_t *blocks[1500];
    for (int round = 0; round < 2; round++) {
        for (uint32_t index = 0; index < 1500; index++) {
            const size_t alignment = index % 10 ? 8 : 4096;
            blocks[index] = (uint32_t *)allocate(alignment, 40);
            if (!blocks[index] || (size_t)blocks[index] % alignment != 0 ||
                !sgx_is_outside_enclave(blocks[index], 40))
                return __LINE__;
            blocks[index][0] = blocks[index][9] = index;
        }
        for (uint32_t index = 0; index < 1500; index++)
            if (blocks[index][0] != index || blocks[index][9] != index ||
                occlum_ocall_free(blocks[index]) != SGX_SUCCESS)
                return __LINE__;
    }
    void *large = NULL;
    int error = -1;
    u_malloc_ocall(&large, &error, 20 << 20);
    ((volatile char *)large)[(20 << 20) - 1] = 1;
    return error != 0 || u_free_ocall(large) != SGX_SUCCESS ? __LINE__ : 0;
}
