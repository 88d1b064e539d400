/* The plaintext of an encrypted file: reading, writing and its size. */
#include "tlibs/posix/private/encrypted.h"

#include <errno.h>
#include <string.h>

/* Where a byte lies among those of the protected file, and where that file ends if it has `size` bytes. */
static uint64_t stored_offset(uint64_t offset) {
    return offset < INLINE_SIZE ? offset : offset + INLINE_SIZE;
}

static uint64_t stored_size(uint64_t size) {
    return size == 0 ? 0 : stored_offset(size - 1) + 1;
}

static uint64_t size_of(const struct encrypted_file *file) {
    const uint64_t stored = file->content.summary.size;
    return stored <= INLINE_SIZE ? stored : stored <= 2 * INLINE_SIZE ? INLINE_SIZE : stored - INLINE_SIZE;
}

/* As much of a range as lies on one side of the padding. */
static size_t unbroken_size(uint64_t offset, size_t size) {
    return offset < INLINE_SIZE && size > INLINE_SIZE - offset ? INLINE_SIZE - offset : size;
}

/* After a failure to store, nothing may change until a commit has worked. */
static int make_healthy(struct encrypted_file *file) {
    return file->content.health == HEALTHY ? 0 : nsgx_pfs_commit(&file->content);
}

static int fill_up_to(struct file *content, uint64_t end) {
    static const uint8_t zeros[NODE_SIZE];
    int error = 0;
    for (uint64_t offset = content->summary.size; offset < end && !error;) {
        const size_t to_next_node = NODE_SIZE - (offset + NODE_SIZE - INLINE_SIZE) % NODE_SIZE;
        error = nsgx_pfs_write(content, &offset, zeros,
                               end - offset < to_next_node ? end - offset : to_next_node);
    }
    return error;
}

long nsgx_encrypted_read(struct encrypted_file *file, void *buffer, size_t size, int64_t offset) {
    const uint64_t end = size_of(file), left = (uint64_t)offset < end ? end - offset : 0;
    const size_t total = size < left ? size : left;
    int error = make_healthy(file);
    size_t done = 0;
    while (done < total && !error) {
        uint64_t place = stored_offset(offset + done);
        const size_t part = unbroken_size(offset + done, total - done);
        error = nsgx_pfs_read(&file->content, &place, (uint8_t *)buffer + done, part);
        done += part;
    }
    /* A short count would pass for the end of the file. */
    return error ? nsgx_encrypted_result(file, error) : (long)done;
}

long nsgx_encrypted_write(struct encrypted_file *file, const void *buffer, size_t size, int64_t offset) {
    if (offset > LARGEST_SIZE || size > (uint64_t)(LARGEST_SIZE - offset))
        return -EFBIG;
    int error = make_healthy(file);
    size_t done = 0;
    while (done < size && !error) {
        const uint64_t start = stored_offset(offset + done);
        uint64_t place = start;
        if (!(error = fill_up_to(&file->content, start)))
            error = nsgx_pfs_write(&file->content, &place, (const uint8_t *)buffer + done,
                                   unbroken_size(offset + done, size - done));
        done += place - start;
    }
    return done != 0 ? (long)done : nsgx_encrypted_result(file, error);
}

static long truncate_host(struct encrypted_file *file, uint64_t count) {
    const long error = file->host.data->operations->truncate(file->host.data, (int64_t)(count * NODE_SIZE));
    file->host.is_unsynced = file->host.needs_barrier = true;
    file->status.st_mode = 0;
    return error;
}

/* This works on a file in any state. */
static long make_empty(struct encrypted_file *file) {
    struct file *content = &file->content;
    const long error = truncate_host(file, 0);
    if (error)
        return error;
    nsgx_pfs_forget_nodes(content);
    memset(&content->summary, 0, sizeof content->summary);
    nsgx_encrypted_bind(file, "");
    content->committed_count = node_count(0);
    content->health = HEALTHY;
    content->changed = content->journal_needed = false;
    return 0;
}

static long shorten(struct encrypted_file *file, uint64_t size) {
    struct file *content = &file->content;
    long error = nsgx_encrypted_result(file, nsgx_pfs_commit(content));
    if (error)
        return error;
    nsgx_pfs_forget_nodes(content);
    content->summary.size = size;
    content->changed = true;
    if ((error = nsgx_encrypted_result(file, nsgx_pfs_commit(content))) ||
        (error = nsgx_encrypted_sync(&file->host)))
        return error;
    return truncate_host(file, node_count(size));
}

long nsgx_encrypted_resize(struct encrypted_file *file, int64_t size) {
    if (size > LARGEST_SIZE)
        return -EFBIG;
    if (size == 0)
        return make_empty(file);
    if ((uint64_t)size < size_of(file))
        return shorten(file, stored_size(size));
    const int error = make_healthy(file);
    return nsgx_encrypted_result(file, error ? error : fill_up_to(&file->content, stored_size(size)));
}

void nsgx_encrypted_describe(struct encrypted_file *file, struct stat *status) {
    if (file->status.st_mode == 0 && file->host.data->operations->status(file->host.data, status) == 0)
        file->status = *status;
    *status = file->status;
    status->st_mode = S_IFREG | (status->st_mode & ~S_IFMT);
    status->st_size = (off_t)size_of(file);
    status->st_blksize = NODE_SIZE;
    status->st_blocks = (status->st_size + 511) / 512;
    status->st_nlink = file->host.has_no_name ? 0 : 1;
}
