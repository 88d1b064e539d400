#include "rsa_cache.h"

#include "secret.h"

#include <sgx_spinlock.h>

enum {
    SLOTS = 4,
    NEWCOMERS = 8,
    /* Once every slot has been used, this many slow signatures pay for each further factoring. So no order of
     * keys can spend more than about 2% of its time on factors that are then thrown away. */
    PATIENCE = 128
};

typedef struct {
    nsgx_rsa_name name;
    uint64_t last_use; /* 0 if the slot is empty */
    bool has_factors;
    nsgx_rsa_encrypted_factors factors;
    nsgx_rsa_blinding blinding;
} slot;

static sgx_spinlock_t lock = SGX_SPINLOCK_INITIALIZER;
static slot slots[SLOTS];
static nsgx_rsa_name newcomers[NEWCOMERS];
static uint64_t signatures, newcomers_seen, factorings, slow_since_factoring;

static slot *slot_of(const nsgx_rsa_name *name) {
    for (slot *each = slots; each < slots + SLOTS; each++) {
        if (each->last_use != 0 && nsgx_secrets_equal(&each->name, name, sizeof *name))
            return each;
    }
    return NULL;
}

/* Remembers the name if it is new. */
static bool signed_lately(const nsgx_rsa_name *name) {
    for (int i = 0; i < NEWCOMERS; i++) {
        if (nsgx_secrets_equal(&newcomers[i], name, sizeof *name))
            return true;
    }
    newcomers[newcomers_seen++ % NEWCOMERS] = *name;
    return false;
}

static slot *take_oldest_slot(const nsgx_rsa_name *name) {
    slot *oldest = slots;
    for (slot *each = slots; each < slots + SLOTS; each++) {
        if (each->last_use < oldest->last_use)
            oldest = each;
    }
    nsgx_wipe(oldest, sizeof *oldest);
    oldest->name = *name;
    return oldest;
}

nsgx_rsa_plan nsgx_rsa_cache_look_up(const nsgx_rsa_name *name, nsgx_rsa_encrypted_factors *factors) {
    nsgx_rsa_plan plan = NSGX_RSA_NO_FACTORS;
    sgx_spin_lock(&lock);
    slot *own = slot_of(name);
    if (own != NULL && own->has_factors) {
        *factors = own->factors;
        plan = NSGX_RSA_HAS_FACTORS;
    } else if (own == NULL && signed_lately(name) &&
               (factorings < SLOTS || slow_since_factoring >= PATIENCE)) {
        own = take_oldest_slot(name);
        factorings++;
        slow_since_factoring = 0;
        plan = NSGX_RSA_FIND_FACTORS;
    } else {
        slow_since_factoring++;
    }
    if (own != NULL)
        own->last_use = ++signatures;
    sgx_spin_unlock(&lock);
    return plan;
}

void nsgx_rsa_cache_store(const nsgx_rsa_name *name, const nsgx_rsa_encrypted_factors *factors) {
    sgx_spin_lock(&lock);
    slot *own = slot_of(name);
    if (own != NULL) {
        own->factors = *factors;
        own->has_factors = true;
    }
    sgx_spin_unlock(&lock);
}

void nsgx_rsa_cache_forget(const nsgx_rsa_name *name) {
    sgx_spin_lock(&lock);
    slot *own = slot_of(name);
    if (own != NULL)
        nsgx_wipe(own, sizeof *own);
    sgx_spin_unlock(&lock);
}

void nsgx_rsa_cache_swap_blinding(const nsgx_rsa_name *name, nsgx_rsa_blinding *blinding) {
    sgx_spin_lock(&lock);
    slot *own = slot_of(name);
    if (own != NULL) {
        const nsgx_rsa_blinding kept = own->blinding;
        own->blinding = *blinding;
        *blinding = kept;
    }
    sgx_spin_unlock(&lock);
}
