#include "tlibs/legacy/exchanges.h"

#include "tlibs/crypto/secret.h"

#include <sgx_spinlock.h>

struct entry {
    struct entry *next;
    sgx_ra_context_t context;
    struct exchange exchange;
};

static sgx_spinlock_t lock = SGX_SPINLOCK_INITIALIZER;
static struct entry *entries;

/* Numbers are not reused at once, so that a late step cannot land in a newer exchange. They stay below
 * INT32_MAX, which programs use for "no context". */
static sgx_ra_context_t next_context;

/* The link to that entry, or the null one at the end. */
static struct entry **find(sgx_ra_context_t context) {
    struct entry **link = &entries;
    while (*link && (*link)->context != context)
        link = &(*link)->next;
    return link;
}

static sgx_status_t check(const struct entry *entry, enum stage stage) {
    if (!entry)
        return SGX_ERROR_INVALID_PARAMETER;
    return entry->exchange.stage == stage ? SGX_SUCCESS : SGX_ERROR_INVALID_STATE;
}

sgx_status_t nsgx_exchange_add(const struct exchange *exchange, sgx_ra_context_t *context) {
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return SGX_ERROR_OUT_OF_MEMORY;
    entry->exchange = *exchange;

    sgx_spin_lock(&lock);
    sgx_ra_context_t number;
    do {
        number = next_context;
        next_context = (next_context + 1) % INT32_MAX;
    } while (*find(number));
    entry->context = number;
    entry->next = entries;
    entries = entry;
    sgx_spin_unlock(&lock);

    *context = number;
    return SGX_SUCCESS;
}

sgx_status_t nsgx_exchange_load(sgx_ra_context_t context, enum stage stage, struct exchange *copy) {
    sgx_spin_lock(&lock);
    const struct entry *entry = *find(context);
    sgx_status_t status = check(entry, stage);
    if (status == SGX_SUCCESS)
        *copy = entry->exchange;
    sgx_spin_unlock(&lock);
    return status;
}

sgx_status_t nsgx_exchange_store(sgx_ra_context_t context, enum stage stage, const struct exchange *copy) {
    sgx_spin_lock(&lock);
    struct entry *entry = *find(context);
    sgx_status_t status = check(entry, stage);
    if (status == SGX_SUCCESS)
        entry->exchange = *copy;
    sgx_spin_unlock(&lock);
    return status;
}

sgx_status_t sgx_ra_close(sgx_ra_context_t context) {
    sgx_spin_lock(&lock);
    struct entry **link = find(context);
    struct entry *entry = *link;
    if (entry)
        *link = entry->next;
    sgx_spin_unlock(&lock);

    if (!entry)
        return SGX_ERROR_INVALID_PARAMETER;
    nsgx_wipe_and_free(entry, sizeof *entry);
    return SGX_SUCCESS;
}
