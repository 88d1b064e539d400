/* Replaces the allocator with one that only constructors may call, and uses the parts of the layer that need
 * memory. */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>
#include <unistd.h>

static bool is_in_main;

void *malloc(size_t size) {
    static _Alignas(16) char room[1024];
    static char *next = room;
    if (is_in_main || size > 64 || next == room + sizeof room)
        __builtin_trap();
    return (next += 64) - 64;
}

void *calloc(size_t count, size_t size) {
    __builtin_trap();
}

void *aligned_alloc(size_t alignment, size_t size) {
    __builtin_trap();
}

void free(void *memory) {
    __builtin_trap();
}

int main(void) {
    static char bytes[20000];
    int ends[2];
    is_in_main = true;
    const int file = open("vault/a", O_RDWR | O_CREAT, 0600);
    return signal(SIGTERM, _exit) == SIG_ERR || write(file, bytes, sizeof bytes) != sizeof bytes ||
           close(file) != 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 ||
           write(ends[0], bytes, 1) != 1;
}
