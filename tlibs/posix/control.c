/* What a program can ask of an open file, beside its content. */
#include "tlibs/posix/calls.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/host.h"
#include "tlibs/posix/places.h"
#include "tlibs/posix/regions.h"
#include "trts/runtime.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <termios.h>
#include <unistd.h>

#define CHANGEABLE_FLAGS (O_APPEND | O_NONBLOCK | O_NOATIME)
#define KERNEL_TERMIOS_SIZE 36

long nsgx_file_status(struct nsgx_file *file, struct stat *status) {
    if (!status)
        return -EFAULT;
    *status = (struct stat){0};
    const long result = file->operations->status(file, status);
    nsgx_adopt_owner(status);
    return result;
}

static bool is_writable(const struct nsgx_file *file) {
    return (file->flags & O_ACCMODE) != O_RDONLY;
}

long nsgx_file_truncate(struct nsgx_file *file, int64_t size) {
    return size < 0 || !is_writable(file) || !file->operations->truncate
               ? -EINVAL
               : file->operations->truncate(file, size);
}

static long allocate(struct nsgx_file *file, int mode, int64_t offset, int64_t size) {
    if (file->host >= 0)
        return HOST(ALLOCATE, file->host, mode, offset, size);
    if (offset < 0 || size <= 0 || size > INT64_MAX - offset)
        return -EINVAL;
    struct stat status;
    const long result = mode != 0            ? -EOPNOTSUPP
                        : !is_writable(file) ? -EBADF
                                             : nsgx_file_status(file, &status);
    return result < 0 || status.st_size >= offset + size ? result : nsgx_file_truncate(file, offset + size);
}

/* Any mapping may be of this file, through another descriptor. */
static long sync_all(struct nsgx_file *file) {
    if (!file->operations->sync)
        return 0;
    const long written = file->host < 0 ? nsgx_write_back_mappings() : 0;
    return file->operations->sync(file) ?: written;
}

long nsgx_file_sync_data(struct nsgx_file *file) {
    return file->host >= 0 ? HOST(SYNC_DATA, file->host) : sync_all(file);
}

/* It promises nothing about what is stored, so there is nothing to do for a private file. */
static long sync_range(struct nsgx_file *file, int64_t offset, int64_t size, unsigned flags) {
    return file->host >= 0 ? HOST(SYNC_RANGE, file->host, offset, size, flags) : 0;
}

static long take_advice(void) {
    return 0;
}

/* The kernel lets an owner do these through a descriptor that is only for reading. */
static long set_mode(struct nsgx_file *file, mode_t mode) {
    return nsgx_may_alter(file)
               ?: file->operations->set_mode ? file->operations->set_mode(file, mode & 01777)
                                             : -EPERM;
}

static long set_owner(struct nsgx_file *file, uid_t user, gid_t group) {
    (void)file;
    return nsgx_keep_owner(user, group);
}

long nsgx_settle_times(const struct timespec *times, struct timespec settled[2]) {
    for (int index = 0; index < 2; index++) {
        const long fraction = times ? times[index].tv_nsec : UTIME_NOW;
        const bool is_special = fraction == UTIME_NOW || fraction == UTIME_OMIT;
        if (!is_special && (unsigned long)fraction >= 1000000000)
            return -EINVAL;
        settled[index] = (struct timespec){is_special ? 0 : times[index].tv_sec, fraction};
    }
    return 0;
}

long nsgx_file_volume(struct nsgx_file *file, struct statfs *volume) {
    if (!volume)
        return -EFAULT;
    if (file->host < 0) {
        const size_t pages = get_heap_size() / NSGX_PAGE_SIZE;
        *volume = (struct statfs){.f_bsize = NSGX_PAGE_SIZE,
                                  .f_frsize = NSGX_PAGE_SIZE,
                                  .f_blocks = pages,
                                  .f_bfree = pages,
                                  .f_bavail = pages,
                                  .f_namelen = NAME_MAX};
        return 0;
    }
    const long result = HOST(VOLUME, file->host, volume);
    if (result == 0 && (volume->f_bsize == 0 || volume->f_bsize > INT_MAX || volume->f_frsize > INT_MAX))
        nsgx_host_lied(NSGX_HOST_VOLUME, "an impossible size");
    return result;
}

long nsgx_file_lock(struct nsgx_file *file, int operation) {
    return file->host >= 0 ? HOST(LOCK, file->host, operation) : 0;
}

static long lock_record(struct nsgx_file *file, int command, struct flock *wanted) {
    if (!wanted)
        return -EFAULT;
    if (command != F_GETLK && command != F_OFD_GETLK) {
        const long kind =
            (long)(uint16_t)wanted->l_whence << 32 | (long)(uint16_t)wanted->l_type << 16 | command;
        return file->host >= 0 ? HOST(LOCK_RECORD, file->host, kind, wanted->l_start, wanted->l_len) : 0;
    }
    /* Field by field: the padding holds whatever was on the program's stack. */
    struct flock record;
    memset(&record, 0, sizeof record);
    record.l_type = wanted->l_type;
    record.l_whence = wanted->l_whence;
    record.l_start = wanted->l_start;
    record.l_len = wanted->l_len;

    const long result = file->host >= 0 ? HOST(TEST_RECORD, file->host, command, &record) : 0;
    if (result < 0)
        return result;
    if (file->host < 0 || record.l_type == F_UNLCK)
        wanted->l_type = F_UNLCK;
    else if ((record.l_type == F_RDLCK || record.l_type == F_WRLCK) && record.l_whence == SEEK_SET &&
             record.l_start >= 0 && record.l_len >= 0)
        *wanted = record;
    else
        nsgx_host_lied(NSGX_HOST_TEST_RECORD, "an impossible lock");
    return 0;
}

/* Other processes share the standard streams, and may have set their flags. */
static long get_flags(struct nsgx_file *file) {
    if (file->host < 0 || file->host > STDERR_FILENO)
        return file->flags;
    const long flags = HOST(CONTROL, file->host, F_GETFL);
    return flags < 0 ? flags : flags & (O_ACCMODE | CHANGEABLE_FLAGS);
}

static long set_flags(struct nsgx_file *file, long flags) {
    flags &= CHANGEABLE_FLAGS;
    const long result = file->host >= 0 ? HOST(CONTROL, file->host, F_SETFL, flags) : 0;
    if (result >= 0)
        file->flags = (file->flags & ~CHANGEABLE_FLAGS) | (int)flags;
    return result < 0 ? result : 0;
}

long nsgx_file_control(struct nsgx_file *file, int command, long argument) {
    switch (command) {
    case F_GETFL:
        return get_flags(file);
    case F_SETFL:
        return set_flags(file, argument);
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return lock_record(file, command, (struct flock *)argument);
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ: {
        const long size = HOST(CONTROL, file->host, command, command == F_SETPIPE_SZ ? (int)argument : 0);
        return size < INT_MAX ? size : INT_MAX;
    }
    default:
        return nsgx_unsupported("fcntl command", command, EINVAL);
    }
}

long nsgx_device_control(struct nsgx_file *file, unsigned request, void *argument) {
    static const struct {
        uint16_t request;
        uint8_t call;
        uint8_t size;
    } requests[] = {
        {TIOCGWINSZ, NSGX_HOST_DEVICE_GET, sizeof(struct winsize)},
        {TCGETS, NSGX_HOST_DEVICE_GET, KERNEL_TERMIOS_SIZE},
        {TCSETS, NSGX_HOST_DEVICE_SET, KERNEL_TERMIOS_SIZE},
        {TCSETSW, NSGX_HOST_DEVICE_SET, KERNEL_TERMIOS_SIZE},
        {TCSETSF, NSGX_HOST_DEVICE_SET, KERNEL_TERMIOS_SIZE},
        {FIONREAD, NSGX_HOST_DEVICE_GET, sizeof(int)},
        {TIOCOUTQ, NSGX_HOST_DEVICE_GET, sizeof(int)},
    };
    if (request == FIONBIO) {
        const long flags = argument ? get_flags(file) : -EFAULT;
        return flags < 0 ? flags
                         : set_flags(file, *(int *)argument ? flags | O_NONBLOCK : flags & ~O_NONBLOCK);
    }
    if (file->host < 0)
        return -ENOTTY;
    for (size_t index = 0; index < sizeof requests / sizeof *requests; index++) {
        if (requests[index].request != request)
            continue;
        const long result = nsgx_host_call(
            requests[index].call, EXPANDED_LONGS(file->host, request, argument, requests[index].size));
        if (result == 0 && argument && requests[index].size == sizeof(int) && *(int *)argument < 0)
            nsgx_host_lied(NSGX_HOST_DEVICE_GET, "an impossible size");
        return result;
    }
    return nsgx_unsupported("ioctl request", request, ENOTTY);
}

const struct system_call nsgx_control_calls[] = {
    CALL(fstat, nsgx_file_status, ON_FILE | ALSO_ON_PATH),
    CALL(fstatfs, nsgx_file_volume, ON_FILE | ALSO_ON_PATH),
    CALL(ftruncate, nsgx_file_truncate, ON_FILE),
    CALL(fallocate, allocate, ON_FILE),
    CALL(fsync, sync_all, ON_FILE),
    CALL(fdatasync, nsgx_file_sync_data, ON_FILE),
    CALL(sync_file_range, sync_range, ON_FILE),
    CALL(fadvise64, take_advice, ON_FILE),
    CALL(readahead, take_advice, ON_FILE),
    CALL(fchmod, set_mode, ON_FILE),
    CALL(fchown, set_owner, ON_FILE),
    CALL(flock, nsgx_file_lock, ON_FILE),
    END_OF_CALLS,
};
