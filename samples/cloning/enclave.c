#include "sieve_t.h"

#include <nsgx_clone.h>
#include <nsgx_peer_region.h>
#include <sgx_trts.h>
#include <sgx_utils.h>
#include <stdlib.h>

#define LIMIT 10000000U

static uint8_t *is_composite;
static uint32_t own_prime;

/* Whatever random state the enclave's own code keeps must be drawn again in each copy. */
static void pick_prime(void) {
    do {
        if (sgx_read_rand((unsigned char *)&own_prime, sizeof own_prime) != SGX_SUCCESS)
            abort();
        own_prime %= LIMIT;
    } while (own_prime < 2 || is_composite[own_prime]);
}

sgx_status_t warm_up(void) {
    is_composite = calloc(LIMIT, 1);
    if (!is_composite)
        return SGX_ERROR_OUT_OF_MEMORY;
    for (uint32_t factor = 2; factor * factor < LIMIT; factor++)
        for (uint32_t multiple = factor * factor; !is_composite[factor] && multiple < LIMIT;
             multiple += factor)
            is_composite[multiple] = 1;
    pick_prime();
    return nsgx_at_clone(pick_prime);
}

/* Copies have their original's MRENCLAVE, so each names its own. */
static sgx_status_t meet_sibling(nsgx_peer_region_t **region) {
    const nsgx_peer_t sibling = {.kind = NSGX_PEER_MRENCLAVE,
                                 .measurement = sgx_self_report()->body.mr_enclave};
    return nsgx_peer_region_open("prime", sizeof own_prime, &sibling, region);
}

sgx_status_t send_prime(uint32_t *last_digits) {
    static nsgx_peer_region_t *region;
    const sgx_status_t status = meet_sibling(&region);
    if (status != SGX_SUCCESS)
        return status;
    *(uint32_t *)nsgx_peer_region_data(region) = own_prime;
    nsgx_peer_region_notify(region);
    *last_digits = own_prime % 1000;
    return SGX_SUCCESS;
}

sgx_status_t receive_prime(uint32_t *last_digits) {
    nsgx_peer_region_t *region = NULL;
    sgx_status_t status = meet_sibling(&region);
    if (status == SGX_SUCCESS)
        status = nsgx_peer_region_wait(region, 1000000000);
    if (status == SGX_SUCCESS) {
        /* Read once, and then checked: the peer can change it at any time. */
        const uint32_t number = *(volatile uint32_t *)nsgx_peer_region_data(region);
        status = number < LIMIT && !is_composite[number] ? SGX_SUCCESS : SGX_ERROR_INVALID_PARAMETER;
        *last_digits = number % 1000;
    }
    nsgx_peer_region_close(region);
    return status;
}
