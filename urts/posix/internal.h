/* What the parts of libnsgx_uposix share. Results are the kernel's kind: a value, or -errno. */
#pragma once

#include "abi/posix_calls.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

static inline long kernel_result(long result) {
    return result < 0 ? -errno : result;
}

/* paths.c: opens the directory that holds the last component of `*path`, following no link after its first
 * `root_length` bytes, and moves `*path` on to that component. Where there is no link to meet, it sets
 * *directory to AT_FDCWD and leaves the path whole. */
long nsgx_posix_open_parent(char **path, size_t root_length, long *directory);

/* process.c */
char *const *nsgx_posix_arguments(void); /* null unless the process has been given */
void nsgx_posix_note_thread(size_t index);
long nsgx_posix_serve_process(enum nsgx_host_call call, const long arguments[6]);
long nsgx_posix_close_stream(int descriptor);
