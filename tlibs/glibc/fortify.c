/* The checked forms that only code with files and sockets calls. tlibs/libc/compat has the others. */
#include "tlibs/libc/compat/fortify.h"
#include "tlibs/libc/compat/variadic.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <syslog.h>
#include <unistd.h>

ssize_t __pread_chk(int descriptor, void *buffer, size_t size, off_t offset, size_t room) {
    REQUIRE_ROOM(size, room);
    return pread(descriptor, buffer, size, offset);
}
extern __typeof__(__pread_chk) __pread64_chk __attribute__((alias("__pread_chk")));

ssize_t __recv_chk(int descriptor, void *buffer, size_t size, size_t room, int flags) {
    REQUIRE_ROOM(size, room);
    return recv(descriptor, buffer, size, flags);
}

ssize_t __recvfrom_chk(int descriptor, void *buffer, size_t size, size_t room, int flags,
                       struct sockaddr *address, socklen_t *address_size) {
    REQUIRE_ROOM(size, room);
    return recvfrom(descriptor, buffer, size, flags, address, address_size);
}

ssize_t __readlinkat_chk(int folder, const char *path, char *buffer, size_t size, size_t room) {
    REQUIRE_ROOM(size, room);
    return readlinkat(folder, path, buffer, size);
}

int __gethostname_chk(char *buffer, size_t size, size_t room) {
    REQUIRE_ROOM(size, room);
    return gethostname(buffer, size);
}

int __ppoll_chk(struct pollfd *descriptors, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t room) {
    REQUIRE_ROOM(count, room / sizeof *descriptors);
    return ppoll(descriptors, count, timeout, mask);
}

size_t __fread_unlocked_chk(void *buffer, size_t room, size_t size, size_t count, FILE *stream) {
    REQUIRE_ROOM(size ? count : 0, size ? room / size : 0);
    return fread_unlocked(buffer, size, count, stream);
}

char *__fgets_unlocked_chk(char *buffer, size_t room, int size, FILE *stream) {
    REQUIRE_ROOM(size > 0 ? size : 0, room);
    return fgets_unlocked(buffer, size, stream);
}

size_t __mbstowcs_chk(wchar_t *buffer, const char *text, size_t count, size_t room) {
    REQUIRE_ROOM(count, room);
    return mbstowcs(buffer, text, count);
}

size_t __wcstombs_chk(char *buffer, const wchar_t *text, size_t size, size_t room) {
    REQUIRE_ROOM(size, room);
    return wcstombs(buffer, text, size);
}

int __vdprintf_chk(int descriptor, int level, const char *format, va_list arguments) {
    (void)level;
    return vdprintf(descriptor, format, arguments);
}

int __dprintf_chk(int descriptor, int level, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(__vdprintf_chk(descriptor, level, format, arguments));
}

void __vsyslog_chk(int priority, int level, const char *format, va_list arguments) {
    (void)level;
    vsyslog(priority, format, arguments);
}
