/* Calls to the host, which is believed in nothing. */
#pragma once

#include "abi/posix_calls.h"
#include "tlibs/posix/file.h"

#include <errno.h>
#include <sys/uio.h>

/* The most data that one call carries. */
#define LARGEST_TRANSFER ((size_t)1 << 20)

/* What a GATHER or SCATTER argument points at: the bytes of `parts`, from `skipped` on. */
struct vector {
    const struct iovec *parts;
    size_t skipped;
};

/* Copies the arguments out as abi/posix_calls.h describes them, and the reply in. Lengths, descriptors and
 * error numbers have then been checked; what a structure holds is for the caller to check. A failure
 * changes no buffer but a COUNTDOWN. The result is -EINTR only from a call that can wait, with a signal due.
 */
long nsgx_host_call(enum nsgx_host_call call, const long arguments[6]);

#define SIX_LONGS(a, b, c, d, e, f, ...)                                                                     \
    (const long[6]) {                                                                                        \
        (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)                                     \
    }
#define EXPANDED_LONGS(...) SIX_LONGS(__VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define HOST(call, ...) nsgx_host_call(NSGX_HOST_##call, EXPANDED_LONGS(__VA_ARGS__))

/* Ends the enclave. No kernel gives such a reply, and no error number would make a program safe from it. */
__attribute__((noreturn)) void nsgx_host_lied(enum nsgx_host_call call, const char *reply);

/* Notes a descriptor that came in a structure. Each must be given back by nsgx_host_close. */
void nsgx_host_claim(enum nsgx_host_call call, long descriptor);
long nsgx_host_close(int descriptor);

/* A file of `size` bytes that owns the host's descriptor. Closes that and returns null if memory is short. */
void *nsgx_host_file_create(size_t size, const struct nsgx_file_operations *operations, int flags, long host);

/* The operations of a host file, for those kinds that add to them. */
extern const struct nsgx_file_operations nsgx_host_file_operations;
long nsgx_host_file_status(struct nsgx_file *file, struct stat *status);
long nsgx_host_file_close(struct nsgx_file *file);

/* READ, WRITE or their _AT forms, of any size. */
long nsgx_host_transfer(enum nsgx_host_call call, const struct nsgx_file *file, const struct iovec *parts,
                        size_t size, int64_t offset);

/* replies.c: each ends the enclave unless a kernel could have said this. */
void nsgx_check_status(enum nsgx_host_call call, const struct stat *status);
void nsgx_check_time(enum nsgx_host_call call, long seconds, long fraction, long fractions_in_second);
void nsgx_check_entries(const char *entries, size_t size);
