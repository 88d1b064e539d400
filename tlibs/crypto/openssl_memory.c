/* OpenSSL's allocator. Every block is wiped when freed, since OpenSSL clears only those it thinks secret. */
#include "openssl_support.h"
#include "secret.h"
#include "tlibs/libc/own_memory.h"

#include <openssl/crypto.h>

typedef struct {
    _Alignas(16) size_t size;
} block_header;

static _Thread_local bool allocation_failed;

bool nsgx_take_allocation_failure(void) {
    const bool failed = allocation_failed;
    allocation_failed = false;
    return failed;
}

void *CRYPTO_malloc(size_t size, const char *file, int line) {
    block_header *header = size < SIZE_MAX / 2 ? own_allocate(sizeof *header + size) : NULL;
    if (header == NULL) {
        allocation_failed = true;
        return NULL;
    }
    header->size = size;
    return header + 1;
}

void *CRYPTO_zalloc(size_t size, const char *file, int line) {
    void *object = CRYPTO_malloc(size, file, line);
    return object == NULL ? NULL : memset(object, 0, size);
}

void CRYPTO_free(void *object, const char *file, int line) {
    if (object == NULL)
        return;
    block_header *header = (block_header *)object - 1;
    nsgx_wipe(header, sizeof *header + header->size);
    own_free(header);
}

void CRYPTO_clear_free(void *object, size_t size, const char *file, int line) {
    CRYPTO_free(object, file, line);
}

/* The whole enclave is the secure heap. */
void *CRYPTO_secure_malloc(size_t size, const char *file, int line) __attribute__((alias("CRYPTO_malloc")));
void *CRYPTO_secure_zalloc(size_t size, const char *file, int line) __attribute__((alias("CRYPTO_zalloc")));
void CRYPTO_secure_free(void *object, const char *file, int line) __attribute__((alias("CRYPTO_free")));
void CRYPTO_secure_clear_free(void *object, size_t size, const char *file, int line)
    __attribute__((alias("CRYPTO_clear_free")));

void *nsgx_copy_openssl_object(const void *object) {
    const size_t size = ((const block_header *)object - 1)->size;
    void *copy = OPENSSL_malloc(size);
    return copy == NULL ? NULL : memcpy(copy, object, size);
}
