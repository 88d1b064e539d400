/* The public functions: modes, the position, the error and end-of-file marks, and the lock. */
#include "tlibs/files/file.h"

#include <sgx_thread.h>
#include <sgx_tprotected_fs.h>
#include <sgx_trts.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_CACHE_SIZE = 48 * NODE_SIZE
};

struct mode {
    enum opening opening;
    bool reads, writes, appends;
};

struct stream {
    sgx_thread_mutex_t lock;
    struct mode mode;
    uint64_t position;
    bool at_end;
    int error;
    struct file file;
};

/* As in Intel's library, the letters may come in any order, each at most once. */
static bool parse_mode(const char *text, struct mode *mode) {
    char access = 0;
    bool both = false, binary = false;
    for (; *text; text++) {
        if (*text == '+' && !both)
            both = true;
        else if (*text == 'b' && !binary)
            binary = true;
        else if (strchr("rwa", *text) && !access)
            access = *text;
        else
            return false;
    }
    mode->opening = access == 'r' ? OPEN_EXISTING : access == 'w' ? OPEN_AFRESH : OPEN_OR_CREATE;
    mode->reads = both || access == 'r';
    mode->writes = both || access != 'r';
    mode->appends = access == 'a';
    return access != 0;
}

/* The result of the functions that give 0, or 1 with errno set. */
static int32_t report(int error) {
    if (error)
        errno = error;
    return error != 0;
}

/* Frees the stream, and gives `error` unless there was none before. */
static int destroy(struct stream *stream, int error) {
    int close_error = nsgx_pfs_close(&stream->file);
    sgx_thread_mutex_destroy(&stream->lock);
    free(stream);
    return error ? error : close_error;
}

static struct stream *open_stream(const char *path, const char *mode_text, enum key_kind key_kind,
                                  const sgx_key_128bit_t *key, uint64_t cache_size) {
    struct mode mode;
    if (!path || !mode_text || !parse_mode(mode_text, &mode) || cache_size < DEFAULT_CACHE_SIZE ||
        cache_size % NODE_SIZE != 0 || cache_size / NODE_SIZE > UINT32_MAX) {
        errno = EINVAL;
        return NULL;
    }
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        errno = ENOMEM;
        return NULL;
    }
    sgx_thread_mutex_init(&stream->lock, NULL);
    stream->mode = mode;
    stream->file.writable = mode.writes;
    stream->file.cache.limit = cache_size / NODE_SIZE;
    stream->file.key_source.kind = key_kind;
    if (key)
        memcpy(stream->file.key_source.key, *key, sizeof *key);

    int error = nsgx_pfs_open(&stream->file, path, mode.opening);
    if (error) {
        errno = destroy(stream, error);
        return NULL;
    }
    if (mode.appends && !mode.reads)
        stream->position = stream->file.summary.size;
    return stream;
}

SGX_FILE *sgx_fopen_ex(const char *path, const char *mode, const sgx_key_128bit_t *key,
                       const uint64_t cache_size) {
    return open_stream(path, mode, key ? KEY_USER : KEY_SEALING, key, cache_size);
}

SGX_FILE *sgx_fopen(const char *path, const char *mode, const sgx_key_128bit_t *key) {
    return sgx_fopen_ex(path, mode, key, DEFAULT_CACHE_SIZE);
}

SGX_FILE *sgx_fopen_auto_key(const char *path, const char *mode) {
    return sgx_fopen_ex(path, mode, NULL, DEFAULT_CACHE_SIZE);
}

SGX_FILE *sgx_fopen_integrity_only(const char *path, const char *mode) {
    return open_stream(path, mode, KEY_NONE, NULL, DEFAULT_CACHE_SIZE);
}

/* Locks the stream, and gives an error unless it is fit for use. Always pair it with leave(). */
static int enter(struct stream *stream) {
    sgx_thread_mutex_lock(&stream->lock);
    return stream->file.health == HEALTHY ? 0 : SGX_ERROR_FILE_BAD_STATUS;
}

/* Records and returns `error`. A refusal does not hide the error that made the stream unfit. */
static int leave(struct stream *stream, int error) {
    if (error && error != SGX_ERROR_FILE_BAD_STATUS)
        stream->error = error;
    sgx_thread_mutex_unlock(&stream->lock);
    return error;
}

/* The app could watch or change a buffer of its own. */
static bool measure_buffer(const void *buffer, size_t size, size_t count, size_t *total) {
    return !__builtin_mul_overflow(size, count, total) && sgx_is_within_enclave(buffer, *total);
}

size_t sgx_fwrite(const void *buffer, size_t size, size_t count, SGX_FILE *handle) {
    struct stream *stream = handle;
    if (!stream || !buffer || size == 0 || count == 0)
        return 0;
    size_t total = 0, done = 0;
    int error = enter(stream);
    if (!error && !measure_buffer(buffer, size, count, &total))
        error = EINVAL;
    if (!error && !stream->mode.writes)
        error = EACCES;
    if (!error) {
        if (stream->mode.appends)
            stream->position = stream->file.summary.size;
        uint64_t start = stream->position;
        error = nsgx_pfs_write(&stream->file, &stream->position, buffer, total);
        done = stream->position - start;
    }
    leave(stream, error);
    return done / size;
}

size_t sgx_fread(void *buffer, size_t size, size_t count, SGX_FILE *handle) {
    struct stream *stream = handle;
    if (!stream || !buffer || size == 0 || count == 0)
        return 0;
    size_t total = 0, done = 0;
    int error = enter(stream);
    if (!error && !measure_buffer(buffer, size, count, &total))
        error = EINVAL;
    if (!error && !stream->mode.reads)
        error = EACCES;
    if (!error) {
        uint64_t start = stream->position;
        uint64_t left = stream->file.summary.size - start;
        error = nsgx_pfs_read(&stream->file, &stream->position, buffer, total < left ? total : left);
        done = stream->position - start;
        if (!error && total > left)
            stream->at_end = true;
    }
    leave(stream, error);
    return done / size;
}

int64_t sgx_ftell(SGX_FILE *handle) {
    struct stream *stream = handle;
    if (!stream) {
        errno = EINVAL;
        return -1;
    }
    int error = enter(stream);
    int64_t position = (int64_t)stream->position;
    return report(leave(stream, error)) ? -1 : position;
}

static int seek(struct stream *stream, int64_t offset, int origin) {
    uint64_t size = stream->file.summary.size;
    if (origin != SEEK_SET && origin != SEEK_CUR && origin != SEEK_END)
        return EINVAL;
    uint64_t base = origin == SEEK_SET ? 0 : origin == SEEK_CUR ? stream->position : size;
    uint64_t position;
    if (__builtin_add_overflow(base, offset, &position) || position > size)
        return EINVAL;
    stream->position = position;
    stream->at_end = false;
    return 0;
}

int32_t sgx_fseek(SGX_FILE *handle, int64_t offset, int origin) {
    struct stream *stream = handle;
    if (!stream)
        return -1;
    int error = enter(stream);
    return leave(stream, error ? error : seek(stream, offset, origin)) ? -1 : 0;
}

int32_t sgx_fflush(SGX_FILE *handle) {
    struct stream *stream = handle;
    if (!stream)
        return EOPNOTSUPP; /* Intel's answer to "flush all streams" */
    int error = enter(stream);
    return leave(stream, error ? error : nsgx_pfs_commit(&stream->file)) ? EOF : 0;
}

int32_t sgx_fget_mac(SGX_FILE *handle, sgx_aes_gcm_128bit_tag_t *mac) {
    struct stream *stream = handle;
    if (!stream || !mac)
        return report(EINVAL);
    int error = enter(stream);
    if (!error)
        error = nsgx_pfs_commit(&stream->file);
    if (!error)
        memcpy(*mac, stream->file.header.tag, sizeof *mac);
    return report(leave(stream, error));
}

int32_t sgx_ferror(SGX_FILE *handle) {
    struct stream *stream = handle;
    if (!stream)
        return -1;
    enter(stream);
    int error = stream->error;
    leave(stream, 0);
    return error;
}

int32_t sgx_feof(SGX_FILE *handle) {
    struct stream *stream = handle;
    if (!stream)
        return -1;
    enter(stream);
    bool at_end = stream->at_end;
    leave(stream, 0);
    return at_end;
}

void sgx_clearerr(SGX_FILE *handle) {
    struct stream *stream = handle;
    if (!stream)
        return;
    int error = enter(stream) ? nsgx_pfs_commit(&stream->file) : 0;
    if (!error) {
        stream->error = 0;
        stream->at_end = false;
    }
    leave(stream, error);
}

int32_t sgx_fclear_cache(SGX_FILE *handle) {
    struct stream *stream = handle;
    if (!stream)
        return report(EINVAL);
    enter(stream);
    int error = nsgx_pfs_commit(&stream->file);
    if (!error)
        nsgx_pfs_forget_nodes(&stream->file);
    return report(leave(stream, error));
}

int32_t sgx_fclose(SGX_FILE *handle) {
    struct stream *stream = handle;
    if (!stream)
        return EOF;
    enter(stream);
    int error = leave(stream, nsgx_pfs_commit(&stream->file));
    return report(destroy(stream, error));
}

int32_t sgx_remove(const char *path) {
    return report(path ? nsgx_pfs_host_remove(path) : EINVAL);
}

int32_t sgx_fexport_auto_key(const char *path, sgx_key_128bit_t *key) {
    if (!key)
        return report(EINVAL);
    struct stream *stream = sgx_fopen_auto_key(path, "r");
    if (!stream)
        return 1;
    return report(destroy(stream, nsgx_pfs_header_key(&stream->file.key_source, &stream->file.header, key)));
}

int32_t sgx_fimport_auto_key(const char *path, const sgx_key_128bit_t *key) {
    if (!key || nsgx_pfs_is_zero(*key, sizeof *key))
        return report(EINVAL);
    struct stream *stream = open_stream(path, "r+", KEY_IMPORTED, key, DEFAULT_CACHE_SIZE);
    if (!stream)
        return 1;
    stream->file.changed = true;
    return sgx_fclose(stream);
}
