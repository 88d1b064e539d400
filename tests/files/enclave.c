#include "files_t.h"

#include <sgx_tprotected_fs.h>
#include <sgx_utils.h>

#include <errno.h>

#define STREAM(number) ((SGX_FILE *)(uintptr_t)(number))

enum {
    WORD_COUNT = 1000
};

static int reason(int result) {
    return result == 0 ? 0 : errno;
}

int open_stream(const char *path, const char *mode, const uint8_t *key, uint64_t cache_size,
                uint64_t *stream) {
    const sgx_key_128bit_t *user_key = (const sgx_key_128bit_t *)key;
    SGX_FILE *file;
    if (cache_size != 0)
        file = sgx_fopen_ex(path, mode, user_key, cache_size);
    else
        file = key ? sgx_fopen(path, mode, user_key) : sgx_fopen_auto_key(path, mode);
    *stream = (uintptr_t)file;
    return reason(file == NULL);
}

int close_stream(uint64_t stream) {
    return reason(sgx_fclose(STREAM(stream)));
}

int clear_stream_cache(uint64_t stream) {
    return reason(sgx_fclear_cache(STREAM(stream)));
}

int remove_file(const char *path) {
    return reason(sgx_remove(path));
}

int export_key(const char *path, uint8_t key[16]) {
    return reason(sgx_fexport_auto_key(path, (sgx_key_128bit_t *)key));
}

int import_key(const char *path, uint8_t key[16]) {
    return reason(sgx_fimport_auto_key(path, (const sgx_key_128bit_t *)key));
}

size_t write_stream(uint64_t stream, const void *items, size_t size, size_t count) {
    return sgx_fwrite(items, size, count, STREAM(stream));
}

size_t read_stream(uint64_t stream, void *items, size_t size, size_t count) {
    return sgx_fread(items, size, count, STREAM(stream));
}

int64_t tell_stream(uint64_t stream) {
    return sgx_ftell(STREAM(stream));
}

int seek_stream(uint64_t stream, int64_t offset, int origin) {
    return sgx_fseek(STREAM(stream), offset, origin);
}

int flush_stream(uint64_t stream) {
    return sgx_fflush(STREAM(stream));
}

int stream_error(uint64_t stream) {
    return sgx_ferror(STREAM(stream));
}

int stream_at_end(uint64_t stream) {
    return sgx_feof(STREAM(stream));
}

void clear_stream_error(uint64_t stream) {
    sgx_clearerr(STREAM(stream));
}

size_t read_unchecked(uint64_t stream, void *items, size_t size, size_t count) {
    uint8_t inside[16];
    return sgx_fread(items ? items : inside, size, count, STREAM(stream));
}

uint64_t write_indices(uint64_t stream, uint64_t count) {
    uint64_t words[WORD_COUNT];
    uint64_t done = 0;
    for (size_t written = WORD_COUNT; written == WORD_COUNT; done += written) {
        for (size_t i = 0; i < WORD_COUNT; i++)
            words[i] = done + i;
        written = sgx_fwrite(words, sizeof *words, count - done < WORD_COUNT ? count - done : WORD_COUNT,
                             STREAM(stream));
    }
    return done;
}

uint64_t read_indices(uint64_t stream) {
    uint64_t words[WORD_COUNT];
    uint64_t done = 0;
    for (size_t count; (count = sgx_fread(words, sizeof *words, WORD_COUNT, STREAM(stream))) > 0;) {
        for (size_t i = 0; i < count; i++, done++) {
            if (words[i] != done)
                return done;
        }
    }
    return done;
}

sgx_status_t derive_key(const sgx_key_request_t *request, uint8_t key[16]) {
    return sgx_get_key(request, (sgx_key_128bit_t *)key);
}
