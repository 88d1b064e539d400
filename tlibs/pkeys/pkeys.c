/* The cell holds every key from its start, so allocation is only book-keeping here. */
#include "trts/internal.h"

#include <errno.h>
#include <nsgx_pkeys.h>

#define ALL_RIGHTS (PKEY_DISABLE_ACCESS | PKEY_DISABLE_WRITE)

static uint32_t lock;
static bool is_enabled;
static uint32_t allocated; /* a bit for each key. Never that of key 0, which the runtime needs */

static int result_of(int error) {
    if (error != 0)
        errno = error;
    return error != 0 ? -1 : 0;
}

static bool is_allocated(int key) {
    return key > 0 && key < NSGX_KEY_COUNT && (__atomic_load_n(&allocated, __ATOMIC_RELAXED) >> key & 1);
}

static bool set_key(uint64_t address, uint64_t size, int key) {
    return trts_leaf(NSGX_LEAF_SET_KEY, address, size, key) == NSGX_LEAF_OK;
}

int nsgx_pkeys_enable(void) {
    if (!set_key(0, 0, 0))
        return result_of(ENOTSUP);
    trts_lock(&lock);
    is_enabled = true;
    trts_unlock(&lock);
    return 0;
}

int nsgx_pkeys_disable(void) {
    trts_lock(&lock);
    const bool is_done = !is_enabled || set_key(trts_base(), trts_global_data.enclave_size, 0);
    if (is_done) {
        is_enabled = false;
        __atomic_store_n(&allocated, 0, __ATOMIC_RELAXED);
    }
    trts_unlock(&lock);
    return result_of(is_done ? 0 : ENOMEM);
}

int pkey_alloc(unsigned int flags, unsigned int rights) {
    if (flags != 0 || (rights & ~ALL_RIGHTS))
        return result_of(EINVAL);
    trts_lock(&lock);
    const int key = is_enabled ? __builtin_ctz(~(allocated | 1)) : NSGX_KEY_COUNT;
    if (key < NSGX_KEY_COUNT) {
        __atomic_store_n(&allocated, allocated | 1U << key, __ATOMIC_RELAXED);
        pkey_set(key, rights);
    }
    trts_unlock(&lock);
    return key < NSGX_KEY_COUNT ? key : result_of(ENOSPC);
}

int pkey_free(int key) {
    trts_lock(&lock);
    const bool was_allocated = is_allocated(key);
    if (was_allocated)
        __atomic_store_n(&allocated, allocated & ~(1U << key), __ATOMIC_RELAXED);
    trts_unlock(&lock);
    return result_of(was_allocated ? 0 : EINVAL);
}

int pkey_set(int key, unsigned int rights) {
    uint32_t all = 0;
    if (!is_allocated(key) || (rights & ~ALL_RIGHTS) || !sgx_rdpkru(&all))
        return result_of(EINVAL);
    sgx_wrpkru((all & ~((uint32_t)ALL_RIGHTS << 2 * key)) | rights << 2 * key);
    return 0;
}

int pkey_get(int key) {
    uint32_t all = 0;
    return is_allocated(key) && sgx_rdpkru(&all) ? (int)(all >> 2 * key & ALL_RIGHTS) : result_of(EINVAL);
}

int pkey_mprotect(void *address, size_t size, int protection, int key) {
    if ((uint64_t)address % NSGX_PAGE_SIZE != 0 || (protection & ~(PROT_READ | PROT_WRITE | PROT_EXEC)) ||
        (key != -1 && key != 0 && !is_allocated(key)))
        return result_of(EINVAL);
    if (size == 0)
        return 0;
    if (!sgx_is_within_enclave(address, size))
        return result_of(ENOMEM);
    size = (size + NSGX_PAGE_SIZE - 1) & ~(NSGX_PAGE_SIZE - 1);

    /* The key comes first, so that the old one never has the new permissions. Without keys, all is key 0. */
    const bool changes_key = key > 0 || (key == 0 && set_key(0, 0, 0));
    const bool is_done =
        (!changes_key || set_key((uint64_t)address, size, key)) &&
        nsgx_protect_pages(address, size, protection & PROT_WRITE ? protection | PROT_READ : protection);
    return result_of(is_done ? 0 : ENOMEM);
}
