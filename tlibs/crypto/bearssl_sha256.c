#include "bearssl_sha256.h"

#include <openssl/sha.h>

typedef struct {
    const br_hash_class *vtable;
    SHA256_CTX hash;
} adapter;

_Static_assert(sizeof(adapter) <= sizeof(br_hash_compat_context), "BearSSL reserves only this much");

static void start(const br_hash_class **context) {
    *context = &nsgx_bearssl_sha256;
    SHA256_Init(&((adapter *)context)->hash);
}

static void update(const br_hash_class **context, const void *data, size_t size) {
    SHA256_Update(&((adapter *)context)->hash, data, size);
}

static void digest_so_far(const br_hash_class *const *context, void *digest) {
    SHA256_CTX copy = ((const adapter *)context)->hash;
    SHA256_Final(digest, &copy);
}

/* A saved state is only ever handed back to `restore`, so it keeps OpenSSL's byte order. */
static uint64_t save(const br_hash_class *const *context, void *saved) {
    const SHA256_CTX *hash = &((const adapter *)context)->hash;
    memcpy(saved, hash->h, sizeof hash->h);
    return ((uint64_t)hash->Nh << 32 | hash->Nl) / 8;
}

static void restore(const br_hash_class **context, const void *saved, uint64_t size) {
    start(context);
    SHA256_CTX *hash = &((adapter *)context)->hash;
    memcpy(hash->h, saved, sizeof hash->h);
    hash->Nl = (uint32_t)(size * 8);
    hash->Nh = (uint32_t)(size * 8 >> 32);
}

const br_hash_class nsgx_bearssl_sha256 = {
    .context_size = sizeof(adapter),
    .desc = BR_HASHDESC_ID(br_sha256_ID) | BR_HASHDESC_OUT(SHA256_DIGEST_LENGTH) |
            BR_HASHDESC_STATE(SHA256_DIGEST_LENGTH) | BR_HASHDESC_LBLEN(6),
    .init = start,
    .update = update,
    .out = digest_so_far,
    .state = save,
    .set_state = restore,
};
