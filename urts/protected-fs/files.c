/* libsgx_uprotected_fs: the app's half of protected files. sgx_tprotected_fs.edl has the contracts.
 * It is C and needs only libc, because it is linked into apps as an archive. Nothing is buffered, so a
 * write that has returned outlives the process. */
#define _GNU_SOURCE

#include "sgx_tprotected_fs_u.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct handle {
    int descriptor;
    bool is_journal;
    off_t journal_size;
};

/* These give 0 or an errno value. */
static int read_at(int descriptor, uint8_t *bytes, size_t size, off_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t moved =
            TEMP_FAILURE_RETRY(pread(descriptor, bytes + done, size - done, offset + (off_t)done));
        if (moved <= 0)
            return moved < 0 ? errno : ENODATA;
        done += (size_t)moved;
    }
    return 0;
}

static int write_at(int descriptor, const uint8_t *bytes, size_t size, off_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t moved =
            TEMP_FAILURE_RETRY(pwrite(descriptor, bytes + done, size - done, offset + (off_t)done));
        if (moved <= 0)
            return moved < 0 ? errno : EIO;
        done += (size_t)moved;
    }
    return 0;
}

/* Opens a regular file, or gives -1 with errno set. O_NONBLOCK keeps a FIFO from hanging the call. */
static int open_regular(const char *path, int flags) {
    if (!path) {
        errno = EINVAL;
        return -1;
    }
    int descriptor = TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666));
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || S_ISREG(status.st_mode))
        return descriptor;
    close(descriptor);
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return -1;
}

static struct handle *open_handle(const char *path, int flags) {
    int descriptor = open_regular(path, flags);
    if (descriptor < 0)
        return NULL;
    struct handle *handle = calloc(1, sizeof *handle);
    if (!handle) {
        close(descriptor);
        errno = ENOMEM;
        return NULL;
    }
    handle->descriptor = descriptor;
    return handle;
}

void *u_sgxprotectedfs_exclusive_file_open(const char *filename, uint8_t read_only, int64_t *file_size,
                                           int32_t *error_code) {
    struct handle *handle = open_handle(filename, read_only ? O_RDONLY : O_RDWR | O_CREAT);
    if (handle && flock(handle->descriptor, (read_only ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
        *file_size = lseek(handle->descriptor, 0, SEEK_END);
        if (*file_size >= 0)
            return handle;
    }
    *error_code = errno;
    u_sgxprotectedfs_fclose(handle);
    return NULL;
}

/* When in doubt it says yes, so that opening the file gives the real reason. */
uint8_t u_sgxprotectedfs_check_if_file_exists(const char *filename) {
    struct stat status;
    return !filename || stat(filename, &status) == 0 || errno != ENOENT;
}

static bool offset_of(uint64_t node_number, uint32_t node_size, off_t *offset) {
    off_t end;
    return !__builtin_mul_overflow(node_number, node_size, offset) &&
           !__builtin_add_overflow(*offset, node_size, &end);
}

int32_t u_sgxprotectedfs_fread_node(void *f, uint64_t node_number, uint8_t *buffer, uint32_t node_size) {
    const struct handle *handle = f;
    off_t offset;
    if (!handle || !offset_of(node_number, node_size, &offset))
        return EINVAL;
    return read_at(handle->descriptor, buffer, node_size, offset);
}

/* A full disk can leave part of a node at the end. Ours ignores it, but Intel's library refuses the file. */
static bool trim_partial_node(int descriptor) {
    const off_t node_size = 4096;
    off_t size = lseek(descriptor, 0, SEEK_END);
    return size > 0 && size % node_size != 0 && ftruncate(descriptor, size - size % node_size) == 0;
}

int32_t u_sgxprotectedfs_fwrite_node(void *f, uint64_t node_number, uint8_t *buffer, uint32_t node_size) {
    const struct handle *handle = f;
    off_t offset;
    if (!handle || !offset_of(node_number, node_size, &offset))
        return EINVAL;
    int error = write_at(handle->descriptor, buffer, node_size, offset);
    if (error)
        trim_partial_node(handle->descriptor);
    return error;
}

int32_t u_sgxprotectedfs_fclose(void *f) {
    struct handle *handle = f;
    if (!handle)
        return EINVAL;
    int error = 0;
    if (!handle->is_journal)
        flock(handle->descriptor, LOCK_UN); /* A forked child would keep the lock alive. */
    else if (TEMP_FAILURE_RETRY(ftruncate(handle->descriptor, handle->journal_size)) != 0)
        error = errno;
    if (close(handle->descriptor) != 0 && errno != EINTR && !error)
        error = errno;
    free(handle);
    return error;
}

uint8_t u_sgxprotectedfs_fflush(void *f) {
    return f == NULL;
}

int32_t u_sgxprotectedfs_remove(const char *filename) {
    if (!filename)
        return EINVAL;
    return remove(filename) == 0 ? 0 : errno;
}

/* The last journal is overwritten, and cut to size on closing. Emptying it here would free its pages each
 * time, and would make ext4 write the new ones to disk at once. */
void *u_sgxprotectedfs_recovery_file_open(const char *filename) {
    struct handle *handle = open_handle(filename, O_WRONLY | O_CREAT | O_NOFOLLOW);
    if (handle)
        handle->is_journal = true;
    return handle;
}

uint8_t u_sgxprotectedfs_fwrite_recovery_node(void *f, uint8_t *data, uint32_t data_length) {
    struct handle *handle = f;
    if (!handle || write_at(handle->descriptor, data, data_length, handle->journal_size) != 0)
        return 1;
    handle->journal_size += data_length;
    return 0;
}

/* A journal is a row of records: a 64-bit node number, then the node. It is whole if every node lies in
 * the file and the header, node 0, comes last. */
static int check_journal(int journal, off_t journal_size, int file, uint32_t node_size) {
    off_t record_size = (off_t)sizeof(uint64_t) + node_size;
    off_t file_size = lseek(file, 0, SEEK_END);
    if (node_size == 0 || file_size < 0 || journal_size <= 0 || journal_size % record_size != 0)
        return EBADMSG;
    for (off_t offset = 0; offset < journal_size; offset += record_size) {
        uint64_t number;
        int error = read_at(journal, (uint8_t *)&number, sizeof number, offset);
        if (error)
            return error;
        bool is_last = offset + record_size == journal_size;
        if (number >= (uint64_t)file_size / node_size || (number == 0) != is_last)
            return EBADMSG;
    }
    return 0;
}

static int play_journal(int journal, int file, uint32_t node_size) {
    off_t journal_size = lseek(journal, 0, SEEK_END);
    int error = check_journal(journal, journal_size, file, node_size);
    if (error)
        return error;
    uint64_t number;
    size_t record_size = sizeof number + node_size;
    uint8_t *record = malloc(record_size);
    if (!record)
        return ENOMEM;
    for (off_t offset = 0; offset < journal_size && !error; offset += (off_t)record_size) {
        error = read_at(journal, record, record_size, offset);
        if (!error) {
            memcpy(&number, record, sizeof number);
            error = write_at(file, record + sizeof number, node_size, (off_t)(number * node_size));
        }
    }
    free(record);
    return error;
}

/* Takes no lock: our enclave library calls it with the file locked. */
int32_t u_sgxprotectedfs_do_file_recovery(const char *filename, const char *recovery_filename,
                                          uint32_t node_size) {
    int journal = open_regular(recovery_filename, O_RDONLY);
    if (journal < 0)
        return errno;
    int file = open_regular(filename, O_WRONLY);
    int error = file < 0 ? errno : play_journal(journal, file, node_size);
    if (file >= 0 && close(file) != 0 && !error)
        error = errno;
    close(journal);
    if (!error)
        unlink(recovery_filename);
    return error;
}
