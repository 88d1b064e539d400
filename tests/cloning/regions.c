/* One peer region. */
#include "sheep_t.h"

#include <sgx_utils.h>
#include <string.h>

static nsgx_peer_region_t *region;

void identify(sgx_report_body_t *body) {
    sgx_report_t report;
    sgx_create_report(NULL, NULL, &report);
    *body = report.body;
}

sgx_status_t open_region(const char *name, size_t size, const nsgx_peer_t *peer) {
    return nsgx_peer_region_open(name, size, peer, &region);
}

void close_region(void) {
    nsgx_peer_region_close(region);
}

uint64_t region_address(void) {
    return (uint64_t)nsgx_peer_region_data(region);
}

int region_state(void) {
    return nsgx_peer_region_state(region);
}

void put_word(size_t index, uint64_t value) {
    ((uint64_t *)nsgx_peer_region_data(region))[index] = value;
    nsgx_peer_region_notify(region);
}

uint64_t get_word(size_t index) {
    return ((volatile uint64_t *)nsgx_peer_region_data(region))[index];
}

sgx_status_t await_notice(uint64_t timeout_ns) {
    return nsgx_peer_region_wait(region, timeout_ns);
}

sgx_status_t count_in_turns(uint64_t parity, uint64_t end) {
    for (uint64_t next = parity; next < end; next += 2) {
        while (get_word(0) != next) {
            const sgx_status_t status = nsgx_peer_region_wait(region, 0);
            if (status != SGX_SUCCESS)
                return status;
        }
        put_word(0, next + 1);
    }
    return SGX_SUCCESS;
}
