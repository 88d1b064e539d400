/* What an enclave does not have. OpenSSL asks for most of it in passing (a configuration file, a loadable
 * provider, kernel TLS) and carries on when refused. No function here reads its arguments. */
#include "system.h"
#include "trts/runtime.h"

#include <errno.h>

PRINT_TO_STDOUT_STDERR_CB nsgx_sgxssl_print;
UnreachableCodePolicy_t nsgx_sgxssl_policy = UNREACH_CODE_ABORT_ENCLAVE;

#define GIVES(result, name)                                                                                  \
    long OPENSSL_CALLS(name)(void) {                                                                         \
        return result;                                                                                       \
    }

#define FAILS(result, error, name)                                                                           \
    long OPENSSL_CALLS(name)(void) {                                                                         \
        errno = error;                                                                                       \
        return result;                                                                                       \
    }

/* Only a call that the enclave's author made can lead here, so the unreachable-code policy applies. */
#define FORBIDDEN(result, name)                                                                              \
    long OPENSSL_CALLS(name)(void) {                                                                         \
        if (nsgx_sgxssl_policy == UNREACH_CODE_ABORT_ENCLAVE)                                                \
            nsgx_abort("OpenSSL called " #name                                                               \
                       ", but an enclave has no network: pass it a socket or a memory BIO");                 \
        errno = EPERM;                                                                                       \
        return result;                                                                                       \
    }

/* clang-format off */

/* The process: one that never exits or has an environment. */
GIVES(0, atexit)          GIVES(0, getauxval)       GIVES(0, getenv)
GIVES(0, secure_getenv)   GIVES(0, sleep)           GIVES(0, usleep)          GIVES(0, openlog)
GIVES(0, closelog)        GIVES(0, syslog)          GIVES(0, __syslog_chk)    GIVES(0, perror)
GIVES(0, nanosleep)
FAILS(-1, ENOSYS, uname)       FAILS(-1, ENOSYS, sysconf)     FAILS(-1, ENOSYS, syscall)
FAILS(-1, ENOSYS, signal)      FAILS(-1, ENOSYS, sigaction)   FAILS(-1, ENOSYS, getcontext)
FAILS(-1, ENOSYS, setcontext)  FAILS(-1, ENOSYS, makecontext) FAILS(-1, ENOSYS, swapcontext)

/* Memory beyond the heap, and loadable modules. */
FAILS(-1, ENOSYS, mmap)        FAILS(-1, ENOSYS, munmap)      FAILS(-1, ENOSYS, mprotect)
FAILS(-1, ENOSYS, madvise)     FAILS(-1, ENOSYS, mlock)       FAILS(-1, ENOSYS, shmget)
FAILS(-1, ENOSYS, shmat)       FAILS(-1, ENOSYS, shmdt)
GIVES(0, dlopen)          GIVES(0, dlsym)           GIVES(0, dladdr)          GIVES(0, dlclose)

const char *OPENSSL_CALLS(dlerror)(void) {
    return "an enclave cannot load modules";
}

/* Files: none exists, and no stream can be read. */
FAILS(0, ENOENT, fopen)        FAILS(0, ENOENT, fopen64)      FAILS(0, ENOENT, opendir)
FAILS(-1, ENOENT, open)        FAILS(-1, ENOENT, stat)        FAILS(-1, ENOENT, lstat)
FAILS(-1, ENOENT, chmod)       FAILS(0, EBADF, fdopen)        FAILS(0, EBADF, readdir)
FAILS(-1, EBADF, closedir)     FAILS(-1, EBADF, fstat)        FAILS(-1, EBADF, lseek)
FAILS(-1, EBADF, fileno)       FAILS(-1, EBADF, fseek)        FAILS(-1, EBADF, ftell)
FAILS(0, EBADF, fread)         FAILS(0, EBADF, fgets)         FAILS(-1, ENOTTY, tcgetattr)
FAILS(-1, ENOTTY, tcsetattr)
GIVES(1, feof)            GIVES(0, ferror)          GIVES(0, clearerr)        GIVES(0, fflush)
GIVES(0, fclose)          GIVES(0, setbuf)

/* Sockets: those of the app can be read, written and closed (app_services.c), and nothing more. */
FAILS(-1, ENOSYS, setsockopt)  FAILS(-1, ENOSYS, getsockopt)  FAILS(-1, ENOSYS, getsockname)
FAILS(-1, ENOSYS, fcntl)       FAILS(-1, ENOSYS, ioctl)       FAILS(-1, ENOSYS, select)
FAILS(-1, ENOSYS, shutdown)    FAILS(-1, ENOSYS, sendfile)    FAILS(0, ENOSYS, __fdelt_chk)
FAILS(-1, ENOSYS, getpeername) FAILS(-1, ENOSYS, poll)        FAILS(-1, ENOSYS, socketpair)
FORBIDDEN(-1, socket)          FORBIDDEN(-1, connect)         FORBIDDEN(-1, bind)
FORBIDDEN(-1, listen)          FORBIDDEN(-1, accept)          FORBIDDEN(-1, sendto)
FORBIDDEN(-1, sendmsg)         FORBIDDEN(-1, recvfrom)        FORBIDDEN(-1, recvmsg)
FORBIDDEN(-1, getaddrinfo)     FORBIDDEN(-1, getnameinfo)     FORBIDDEN(0, gethostbyname)
FORBIDDEN(-1, sendmmsg)        FORBIDDEN(-1, recvmmsg)        GIVES(0, freeaddrinfo)

const char *OPENSSL_CALLS(gai_strerror)(void) {
    return "an enclave cannot resolve names";
}

/* clang-format on */
