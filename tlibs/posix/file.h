/* Open files and file systems: what a private place implements, and what it may use.
 *
 * Every result is the kernel's kind: a value, or -errno. A null operation fails as it would on a file system
 * that lacks it. Operations run on any thread at once, and no signal handler runs on a thread that is inside
 * one. They must not call the C library's I/O, nor malloc, which a program may replace with one that does. */
#pragma once

#include "abi/posix_policy.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

/* Zeroed memory from the enclave's heap, or null. */
void *nsgx_posix_allocate(size_t size);
void nsgx_posix_free(void *memory);

/* Shows one line to the user, once however often it is repeated. The host reads it. */
__attribute__((format(printf, 1, 2))) void nsgx_posix_log(const char *format, ...);

/* The host's clock, checked. */
long nsgx_posix_clock(clockid_t clock, struct timespec *now);

/* ---- Open files ---- */

struct nsgx_file;

struct nsgx_entry {
    uint64_t inode;
    unsigned char type; /* DT_REG and so on */
    char name[256];
};

/* The layer keeps the position, and sees to the access mode, O_APPEND, vectors and negative offsets.
 * Record locks and flock always succeed, since there is only one process. */
struct nsgx_file_operations {
    long (*read)(struct nsgx_file *file, void *buffer, size_t size, int64_t offset);
    long (*write)(struct nsgx_file *file, const void *buffer, size_t size, int64_t offset);
    long (*status)(struct nsgx_file *file, struct stat *status); /* required; `status` is zero at first */
    long (*truncate)(struct nsgx_file *file, int64_t size);
    long (*sync)(struct nsgx_file *file); /* null succeeds */
    long (*set_mode)(struct nsgx_file *file, mode_t mode);
    long (*set_times)(struct nsgx_file *file, const struct timespec times[2]); /* as futimens; never null */
    /* Gives the first entry at or after *position (0 at first), moves that past it, and returns 1; 0 at the
     * end. The layer may ask for the same position again. */
    long (*next_entry)(struct nsgx_file *file, int64_t *position, struct nsgx_entry *entry);
    /* When the last reference goes. The layer then frees the file. */
    long (*close)(struct nsgx_file *file);
};

/* An open file description. An implementation makes this the first member of its own structure. */
struct nsgx_file {
    const struct nsgx_file_operations *operations;
    int flags; /* O_ACCMODE, O_APPEND, O_NONBLOCK... */

    /* The rest is the layer's. */
    int host; /* the host's descriptor, or -1 */
    uint32_t references;
    uint32_t holds; /* on its memory: one for all the references, and one for each epoll that watches it */
    uint32_t position_lock;
    int64_t position;
    char *path; /* if it was opened by name */
};

/* `size` zeroed bytes that start with a file that has one reference, or null. */
void *nsgx_file_create(size_t size, const struct nsgx_file_operations *operations, int flags);
/* Drops a reference. For the last one, the result is that of closing. */
long nsgx_file_release(struct nsgx_file *file);

/* getdents64, for any directory. What the host lists has been checked. */
long nsgx_file_list(struct nsgx_file *file, void *buffer, size_t size);
/* fdatasync, for any file. */
long nsgx_file_sync_data(struct nsgx_file *file);
/* flock, for any file. On a host file it keeps other processes out. */
long nsgx_file_lock(struct nsgx_file *file, int operation);

/* ---- File systems ---- */

/* A name that the policy has let through. */
struct nsgx_place {
    const char *path;      /* absolute, with no empty, `.` or `..` component and no slash at the end */
    size_t root_length;    /* path + root_length is "" for the root of the rule or of /tmp, else "/..." */
    const nsgx_rule *rule; /* null in /tmp */
};

/* No operation follows a symbolic link below the root. One that meets a link before the last component gives
 * -ELOOP; so do open, access and set_mode for a link in last place, and set_times if it cannot set a link's
 * own. The layer then reads the link and asks the policy again. Both places of `rename` and `link` are in
 * this file system. */
struct nsgx_file_system {
    /* Sees to O_CREAT, O_EXCL, O_TRUNC and O_DIRECTORY. The umask has been applied to each mode. */
    long (*open)(const struct nsgx_place *place, int flags, mode_t mode, struct nsgx_file **file);
    long (*status)(const struct nsgx_place *place, struct stat *status); /* required; as lstat */
    long (*access)(const struct nsgx_place *place, int mode); /* null: whatever exists may be used */
    long (*make_directory)(const struct nsgx_place *place, mode_t mode);
    long (*remove)(const struct nsgx_place *place, int flags); /* 0 or AT_REMOVEDIR */
    long (*rename)(const struct nsgx_place *from, const struct nsgx_place *to, unsigned flags);
    long (*link)(const struct nsgx_place *from, const struct nsgx_place *to);
    long (*make_link)(const struct nsgx_place *place, const char *target);
    long (*read_link)(const struct nsgx_place *place, char *target, size_t size);
    long (*set_mode)(const struct nsgx_place *place, mode_t mode);
    long (*set_times)(const struct nsgx_place *place, const struct timespec times[2]);
    /* The program is ending, by exit or by a signal, perhaps with files open and other threads running. */
    void (*finish)(void);
};

/* The host's files, with no policy in the way. An encrypted folder keeps its own here: it passes on its
 * place, or a copy with a longer path, and uses the file through `operations`. It may hand a directory that
 * it opened here straight to the program. */
extern const struct nsgx_file_system nsgx_host_file_system;

/* The private places. */
extern const struct nsgx_file_system nsgx_tmp_file_system;
extern const struct nsgx_file_system nsgx_encrypted_file_system;
