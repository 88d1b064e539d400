/* Remembers faultless endorsements. An entry is keyed by every byte that went into it, and what else it
 * rests on (the time, the policy's roots, whether a CRL is required) is checked again at each use. */
#include "quote-verify/core/crypto.h"
#include "quote-verify/core/endorsement.h"

#include <string.h>

enum {
    CAPACITY = 128,
    KEY_SIZE = 32
};

struct nsgx_evidence_cache {
    CRYPTO_RWLOCK *lock;
    size_t added; /* the oldest entry gives way */
    uint8_t keys[CAPACITY][KEY_SIZE];
    struct endorsement entries[CAPACITY];
};

nsgx_evidence_cache_t *nsgx_evidence_cache_create(void) {
    nsgx_evidence_cache_t *cache = OPENSSL_zalloc(sizeof *cache);
    if (cache == NULL)
        return NULL;
    cache->lock = CRYPTO_THREAD_lock_new();
    if (cache->lock == NULL) {
        OPENSSL_free(cache);
        return NULL;
    }
    return cache;
}

void nsgx_evidence_cache_free(nsgx_evidence_cache_t *cache) {
    if (cache != NULL)
        CRYPTO_THREAD_lock_free(cache->lock);
    OPENSSL_free(cache);
}

static bool absorb(EVP_MD_CTX *context, const nsgx_bytes_t *items, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (!EVP_DigestUpdate(context, &items[index].size, sizeof items[index].size) ||
            (items[index].data != NULL && !EVP_DigestUpdate(context, items[index].data, items[index].size)))
            return false;
    }
    return true;
}

static bool make_key(const nsgx_policy_t *policy, const struct snp_evidence *evidence, uint8_t *key) {
    OWNED(EVP_MD_CTX) context = EVP_MD_CTX_new();
    return context != NULL && EVP_DigestInit(context, EVP_sha256()) &&
           EVP_DigestUpdate(context, evidence->report, sizeof *evidence->report) &&
           absorb(context, evidence->certificates, NSGX_CARRIED_CERTIFICATES) &&
           absorb(context, policy->collateral, policy->collateral_count) &&
           EVP_DigestFinal(context, key, NULL);
}

/* CAPACITY if absent. The caller holds the lock. */
static size_t find_slot(const nsgx_evidence_cache_t *cache, const uint8_t *key) {
    for (size_t slot = 0; slot < cache->added && slot < CAPACITY; slot++) {
        if (memcmp(cache->keys[slot], key, KEY_SIZE) == 0)
            return slot;
    }
    return CAPACITY;
}

static bool recall(nsgx_evidence_cache_t *cache, const uint8_t *key, struct endorsement *endorsement) {
    if (!CRYPTO_THREAD_read_lock(cache->lock))
        return false;
    const size_t slot = find_slot(cache, key);
    if (slot < CAPACITY)
        *endorsement = cache->entries[slot];
    CRYPTO_THREAD_unlock(cache->lock);
    return slot < CAPACITY;
}

static void remember(nsgx_evidence_cache_t *cache, const uint8_t *key,
                     const struct endorsement *endorsement) {
    if (!CRYPTO_THREAD_write_lock(cache->lock))
        return;
    size_t slot = find_slot(cache, key);
    if (slot == CAPACITY)
        slot = cache->added++ % CAPACITY;
    memcpy(cache->keys[slot], key, KEY_SIZE);
    cache->entries[slot] = *endorsement;
    CRYPTO_THREAD_unlock(cache->lock);
}

static bool still_holds(const struct endorsement *endorsement, const nsgx_policy_t *policy, int64_t time) {
    bool test_root = false;
    const bool had_crl = endorsement->revocation.outcome == NSGX_PASSED;
    return nsgx_trusted_root(policy, endorsement->root_key_hash, &test_root) == endorsement->product &&
           period_holds(endorsement->certificates, time) &&
           (had_crl ? period_holds(endorsement->crl, time) : !policy->require_crl);
}

void nsgx_endorse_cached(nsgx_evidence_cache_t *cache, const nsgx_policy_t *policy,
                         const struct snp_evidence *evidence, int64_t time, struct endorsement *endorsement) {
    uint8_t key[KEY_SIZE];
    const bool keyed = cache != NULL && make_key(policy, evidence, key);
    if (keyed && recall(cache, key, endorsement) && still_holds(endorsement, policy, time))
        return;
    if (nsgx_endorse(policy, evidence, time, endorsement) && keyed)
        remember(cache, key, endorsement);
}
