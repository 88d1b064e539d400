/* The enclave's own descriptor table. The host's numbers never reach the program. */
#pragma once

#include "tlibs/posix/file.h"

#include <sys/statfs.h>
#include <sys/uio.h>

#define MOST_DESCRIPTORS 65536

/* RLIMIT_NOFILE, which is at most that. */
extern volatile size_t nsgx_descriptor_limit;

void nsgx_open_standard_streams(void);

/* The file with a new reference, or null. */
struct nsgx_file *nsgx_file_at(int descriptor);

/* Drops a hold on the file, if there is a file. */
void nsgx_file_let_go(struct nsgx_file *file);

/* Gives the caller's reference the lowest free descriptor, or drops it. Of the flags, O_CLOEXEC counts.
 * A null file is -ENOMEM. */
long nsgx_install(struct nsgx_file *file, int flags);
/* Both or neither. */
long nsgx_install_pair(struct nsgx_file *first, struct nsgx_file *second, int flags, int descriptors[2]);

/* control.c: fcntl and ioctl, but for what concerns the descriptor; fstat, ftruncate and fstatfs. */
long nsgx_file_control(struct nsgx_file *file, int command, long argument);
long nsgx_device_control(struct nsgx_file *file, unsigned request, void *argument);
long nsgx_file_status(struct nsgx_file *file, struct stat *status);
long nsgx_file_truncate(struct nsgx_file *file, int64_t size);
long nsgx_file_volume(struct nsgx_file *file, struct statfs *volume);
/* What utimensat's `times` mean, in a form that is never null. */
long nsgx_settle_times(const struct timespec *times, struct timespec settled[2]);

/* transfers.c: the size of a vector, or -EINVAL. */
long nsgx_vector_size(const struct iovec *parts, long count);
