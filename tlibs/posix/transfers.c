/* Reading, writing, seeking and listing. A host file's position is the host's; the others' is kept here. */
#include "tlibs/libc/sync/lock.h"
#include "tlibs/posix/calls.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/host.h"
#include "tlibs/posix/signals.h"
#include "tlibs/posix/sockets.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define AT_POSITION (-1)
#define SENDFILE_STEP (256UL << 10)

long nsgx_vector_size(const struct iovec *parts, long count) {
    if ((unsigned long)count > IOV_MAX)
        return -EINVAL;
    long size = 0;
    for (long index = 0; index < count; index++) {
        if (!parts || (!parts[index].iov_base && parts[index].iov_len != 0))
            return -EFAULT;
        if (__builtin_add_overflow(size, parts[index].iov_len, &size))
            return -EINVAL;
    }
    return size;
}

static long transfer_inside(struct nsgx_file *file, const struct iovec *parts, long count, int64_t offset,
                            bool writes) {
    long done = 0;
    for (const struct iovec *part = parts; part < parts + count; part++) {
        if (part->iov_len == 0)
            continue;
        if (part->iov_len > (size_t)(INT64_MAX - offset - done))
            return done ?: -EINVAL;
        const long result = writes
                                ? file->operations->write(file, part->iov_base, part->iov_len, offset + done)
                                : file->operations->read(file, part->iov_base, part->iov_len, offset + done);
        if (result < 0)
            return done ?: result;
        done += result;
        if ((size_t)result < part->iov_len)
            break;
    }
    return done;
}

static long size_of(struct nsgx_file *file) {
    struct stat status;
    return nsgx_file_status(file, &status) ?: status.st_size;
}

static long transfer_at_position(struct nsgx_file *file, const struct iovec *parts, long count, bool writes) {
    /* Two descriptions may be of one file, so all appends take turns. */
    static volatile uint32_t append_lock;
    const bool appends = writes && (file->flags & O_APPEND);
    lock_acquire(&file->position_lock);
    if (appends)
        lock_acquire(&append_lock);
    const long start = appends ? size_of(file) : file->position;
    const long result = start < 0 ? start : transfer_inside(file, parts, count, start, writes);
    if (result > 0)
        file->position = start + result;
    if (appends)
        lock_release(&append_lock);
    lock_release(&file->position_lock);
    return result;
}

static long transfer_outside(struct nsgx_file *file, const struct iovec *parts, size_t size, int64_t offset,
                             bool writes) {
    if (offset != AT_POSITION)
        return nsgx_host_transfer(writes ? NSGX_HOST_WRITE_AT : NSGX_HOST_READ_AT, file, parts, size, offset);
    const long result = nsgx_host_transfer(writes ? NSGX_HOST_WRITE : NSGX_HOST_READ, file, parts, size, 0);
    if (writes && result == -EPIPE)
        nsgx_signal_self(SIGPIPE);
    return result;
}

static long transfer(struct nsgx_file *file, const struct iovec *parts, long count, int64_t offset,
                     bool writes) {
    const long size = nsgx_vector_size(parts, count);
    if (size < 0)
        return size;
    if ((file->flags & O_ACCMODE) == (writes ? O_RDONLY : O_WRONLY))
        return -EBADF;
    if (offset == AT_POSITION && nsgx_as_socket(file))
        return nsgx_socket_transfer(nsgx_as_socket(file), parts, count, writes);
    if (file->host >= 0)
        return transfer_outside(file, parts, size, offset, writes);
    if (writes ? !file->operations->write : !file->operations->read)
        return file->operations->next_entry ? -EISDIR : -EINVAL;
    return offset == AT_POSITION ? transfer_at_position(file, parts, count, writes)
                                 : transfer_inside(file, parts, count, offset, writes);
}

static long read_vector(struct nsgx_file *file, const struct iovec *parts, int count) {
    return transfer(file, parts, count, AT_POSITION, false);
}

static long write_vector(struct nsgx_file *file, const struct iovec *parts, int count) {
    return transfer(file, parts, count, AT_POSITION, true);
}

static long read_vector_at(struct nsgx_file *file, const struct iovec *parts, int count, int64_t offset) {
    return offset < 0 ? -EINVAL : transfer(file, parts, count, offset, false);
}

static long write_vector_at(struct nsgx_file *file, const struct iovec *parts, int count, int64_t offset) {
    return offset < 0 ? -EINVAL : transfer(file, parts, count, offset, true);
}

static long read_bytes(struct nsgx_file *file, void *buffer, size_t size) {
    return read_vector(file, &(struct iovec){buffer, size}, 1);
}

static long write_bytes(struct nsgx_file *file, void *buffer, size_t size) {
    return write_vector(file, &(struct iovec){buffer, size}, 1);
}

static long read_bytes_at(struct nsgx_file *file, void *buffer, size_t size, int64_t offset) {
    return read_vector_at(file, &(struct iovec){buffer, size}, 1, offset);
}

static long write_bytes_at(struct nsgx_file *file, void *buffer, size_t size, int64_t offset) {
    return write_vector_at(file, &(struct iovec){buffer, size}, 1, offset);
}

/* Newer versions of musl make pwrite this way, and fall back if the flags are refused. */
static long write_with_flags(struct nsgx_file *file, const struct iovec *parts, int count, int64_t offset,
                             long high, int flags) {
    (void)high;
    return flags ? -EOPNOTSUPP : offset < AT_POSITION ? -EINVAL : transfer(file, parts, count, offset, true);
}

static long seek_inside(struct nsgx_file *file, int64_t offset, int whence) {
    const long base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->position : size_of(file);
    if (base < 0)
        return base;
    if (whence == SEEK_DATA || whence == SEEK_HOLE)
        return offset < 0 || offset >= base ? -ENXIO : whence == SEEK_DATA ? offset : base;
    return __builtin_add_overflow(base, offset, &offset) || offset < 0 ? -EINVAL : offset;
}

static long seek(struct nsgx_file *file, int64_t offset, int whence) {
    if ((unsigned)whence > SEEK_HOLE)
        return -EINVAL;
    if (file->host >= 0) {
        const long result = HOST(SEEK, file->host, offset, whence);
        /* Some devices stay at 0. */
        if (result > 0 && whence == SEEK_SET && result != offset)
            nsgx_host_lied(NSGX_HOST_SEEK, "another position than was asked for");
        return result;
    }
    lock_acquire(&file->position_lock);
    const long result = seek_inside(file, offset, whence);
    if (result >= 0)
        file->position = result;
    lock_release(&file->position_lock);
    return result;
}

static long list_inside(struct nsgx_file *file, char *buffer, size_t size) {
    for (size_t used = 0;;) {
        struct nsgx_entry entry;
        int64_t next = file->position;
        const long found = file->operations->next_entry(file, &next, &entry);
        if (found <= 0)
            return (long)used ?: found;
        struct dirent record = {.d_ino = entry.inode, .d_off = next, .d_type = entry.type};
        const size_t name_size = strlen(entry.name) + 1;
        record.d_reclen = (offsetof(struct dirent, d_name) + name_size + 7) & ~7UL;
        if (record.d_reclen > size - used)
            return (long)used ?: -EINVAL;
        memcpy(record.d_name, entry.name, name_size);
        memcpy(buffer + used, &record, record.d_reclen);
        used += record.d_reclen;
        file->position = next;
    }
}

long nsgx_file_list(struct nsgx_file *file, void *buffer, size_t size) {
    size = size < LARGEST_TRANSFER ? size : LARGEST_TRANSFER;
    if (!buffer)
        return -EFAULT;
    if (file->host >= 0) {
        const long result = HOST(LIST, file->host, buffer, size);
        if (result > 0)
            nsgx_check_entries(buffer, result);
        return result;
    }
    if (!file->operations->next_entry)
        return -ENOTDIR;
    lock_acquire(&file->position_lock);
    const long result = list_inside(file, buffer, size);
    lock_release(&file->position_lock);
    return result;
}

/* One step at a time, as the call may. The data passes through the enclave, since either end may be private.
 */
static long send_file(struct nsgx_file *to, int source, int64_t *offset, size_t size) {
    struct nsgx_file *from = nsgx_file_at(source);
    if (!from)
        return -EBADF;
    size = size < SENDFILE_STEP ? size : SENDFILE_STEP;
    void *buffer = nsgx_posix_allocate(size);
    const long start = offset ? *offset : seek(from, 0, SEEK_CUR);
    long result = !buffer ? -ENOMEM : start < 0 ? -EINVAL : read_bytes_at(from, buffer, size, start);
    if (result > 0)
        result = write_bytes(to, buffer, result);
    if (result > 0 && offset)
        *offset += result;
    else if (result > 0)
        seek(from, start + result, SEEK_SET);
    nsgx_posix_free(buffer);
    nsgx_file_release(from);
    return result;
}

const struct system_call nsgx_transfer_calls[] = {
    CALL(read, read_bytes, ON_FILE),
    CALL(write, write_bytes, ON_FILE),
    CALL(readv, read_vector, ON_FILE),
    CALL(writev, write_vector, ON_FILE),
    CALL(pread64, read_bytes_at, ON_FILE),
    CALL(pwrite64, write_bytes_at, ON_FILE),
    CALL(preadv, read_vector_at, ON_FILE),
    CALL(pwritev, write_vector_at, ON_FILE),
    CALL(pwritev2, write_with_flags, ON_FILE),
    CALL(lseek, seek, ON_FILE),
    CALL(getdents64, nsgx_file_list, ON_FILE),
    CALL(sendfile, send_file, ON_FILE),
    END_OF_CALLS,
};
