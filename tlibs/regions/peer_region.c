/* nsgx_peer_region.h. */
#include "abi/leaves.h"
#include "abi/regions.h"
#include "trts/runtime.h"

#include <nsgx_clone.h>
#include <stdlib.h>
#include <string.h>

/* About 20 µs: a sleep and its waking cost both sides more than that. */
#define SPIN_TICKS 50000

_Static_assert(NSGX_NOTE_PEER_REGIONS == 0x201, "as below");
__asm__(".pushsection .note.nestedsgx, \"a\", @note\n"
        ".balign 4\n"
        ".long 10, 0, 0x201\n"
        ".asciz \"NestedSGX\"\n"
        ".balign 4\n"
        ".popsection");

/* In private memory: the peer can write all of the region. */
struct nsgx_peer_region {
    nsgx_region_head *head;
    size_t size;
    uint32_t *own_word, *peer_word;
};

static sgx_status_t refuse(uint64_t leaf_status) {
    if (leaf_status == NSGX_LEAF_NO_MEMORY)
        return SGX_ERROR_OUT_OF_EPC;
    if (leaf_status != NSGX_LEAF_BAD_OPERAND)
        return SGX_ERROR_UNEXPECTED;
    nsgx_debug_log("a peer region needs an enclave with a process of its own: NSGX_MODE=isolated");
    return SGX_ERROR_FEATURE_NOT_SUPPORTED;
}

sgx_status_t nsgx_peer_region_open(const char *name, size_t size, const nsgx_peer_t *peer,
                                   nsgx_peer_region_t **region) {
    const size_t name_length = name ? strnlen(name, NSGX_PEER_REGION_NAME_LIMIT + 1) : 0;
    if (name_length == 0 || name_length > NSGX_PEER_REGION_NAME_LIMIT || size == 0 || !peer || !region ||
        (peer->kind != NSGX_PEER_MRENCLAVE && peer->kind != NSGX_PEER_MRSIGNER))
        return SGX_ERROR_INVALID_PARAMETER;
    if (size > get_heap_size())
        return SGX_ERROR_OUT_OF_MEMORY;

    nsgx_region_terms terms = {.size = (size + 2 * NSGX_PAGE_SIZE - 1) & -NSGX_PAGE_SIZE, .peer = *peer};
    memcpy(terms.name, name, name_length);
    nsgx_peer_region_t *made = malloc(sizeof *made);
    nsgx_region_head *head = memalign(NSGX_PAGE_SIZE, terms.size);
    terms.address = (uint64_t)head;
    sgx_status_t status = SGX_ERROR_OUT_OF_MEMORY;
    if (made && head) {
        const uint64_t result = nsgx_leaf(NSGX_LEAF_OPEN_REGION, (uint64_t)&terms, 0, 0);
        const int side = result == NSGX_LEAF_JOINED;
        status = side || result == NSGX_LEAF_OK ? SGX_SUCCESS : refuse(result);
        *made = (nsgx_peer_region_t){head, terms.size, &head->sides[side].word, &head->sides[!side].word};
    }
    if (status != SGX_SUCCESS) {
        free(made);
        free(head);
        return status;
    }
    /* A copy would be a third party, which the peer never agreed to. */
    nsgx_forbid_cloning();
    *region = made;
    return SGX_SUCCESS;
}

void *nsgx_peer_region_data(const nsgx_peer_region_t *region) {
    return (char *)region->head + NSGX_PAGE_SIZE;
}

enum nsgx_peer_state nsgx_peer_region_state(const nsgx_peer_region_t *region) {
    const uint32_t word = __atomic_load_n(region->own_word, __ATOMIC_ACQUIRE);
    return word & NSGX_REGION_LEFT     ? NSGX_PEER_GONE
           : word & NSGX_REGION_JOINED ? NSGX_PEER_PRESENT
                                       : NSGX_PEER_AWAITED;
}

void nsgx_peer_region_notify(nsgx_peer_region_t *region) {
    if (__atomic_fetch_or(region->peer_word, NSGX_REGION_NOTIFIED, __ATOMIC_SEQ_CST) & NSGX_REGION_ASLEEP) {
        __atomic_fetch_and(region->peer_word, ~NSGX_REGION_ASLEEP, __ATOMIC_SEQ_CST);
        nsgx_leaf(NSGX_LEAF_WAKE_SHARED, (uint64_t)region->peer_word, INT32_MAX, 0);
    }
}

sgx_status_t nsgx_peer_region_wait(nsgx_peer_region_t *region, uint64_t timeout_ns) {
    const uint32_t news = NSGX_REGION_NOTIFIED | NSGX_REGION_LEFT;
    uint32_t *word = region->own_word;
    for (const uint64_t start = __builtin_ia32_rdtsc();
         !(__atomic_load_n(word, __ATOMIC_RELAXED) & news) && __builtin_ia32_rdtsc() - start < SPIN_TICKS;)
        __builtin_ia32_pause();

    for (bool has_timed_out = false;;) {
        uint32_t seen = __atomic_fetch_and(word, ~NSGX_REGION_NOTIFIED, __ATOMIC_SEQ_CST);
        if (seen & news)
            return seen & NSGX_REGION_NOTIFIED ? SGX_SUCCESS : SGX_ERROR_ENCLAVE_LOST;
        if (has_timed_out)
            return SGX_ERROR_SERVICE_TIMEOUT;
        const uint32_t asleep = seen | NSGX_REGION_ASLEEP;
        if (__atomic_compare_exchange_n(word, &seen, asleep, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
            has_timed_out =
                nsgx_leaf(NSGX_LEAF_WAIT_SHARED, (uint64_t)word, asleep, timeout_ns) == NSGX_LEAF_TIMED_OUT;
    }
}

void nsgx_peer_region_close(nsgx_peer_region_t *region) {
    if (!region)
        return;
    /* The heap must never get back pages that the peer can still reach. */
    if (!nsgx_discard_pages(region->head, region->size))
        nsgx_abort("a peer region cannot be closed, since its pages were protected or removed");
    nsgx_leaf(NSGX_LEAF_CLOSE_REGION, (uint64_t)region->head, 0, 0);
    free(region->head);
    free(region);
    nsgx_permit_cloning();
}
