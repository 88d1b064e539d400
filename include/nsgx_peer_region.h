/* For enclave code: memory that two enclaves of one app share, and that the app cannot reach. */
#ifndef NSGX_PEER_REGION_H
#define NSGX_PEER_REGION_H

#include "sgx_defs.h"
#include "sgx_error.h"
#include "sgx_report.h"

#include <stddef.h>
#include <stdint.h>

NSGX_BEGIN_C

#define NSGX_PEER_REGION_NAME_LIMIT 63

enum nsgx_peer_kind {
    NSGX_PEER_MRENCLAVE = 1,
    NSGX_PEER_MRSIGNER = 2
};

/* Who the other enclave must be. It must also have this one's level and debug setting. */
typedef struct nsgx_peer {
    uint32_t kind; /* nsgx_peer_kind: what `measurement` is */
    sgx_measurement_t measurement;
    sgx_prod_id_t product; /* these two count only with MRSIGNER */
    sgx_isv_svn_t least_svn;
} nsgx_peer_t;

enum nsgx_peer_state {
    NSGX_PEER_AWAITED,
    NSGX_PEER_PRESENT,
    NSGX_PEER_GONE /* it closed the region, or ended. What it wrote stays, and nobody takes its place */
};

typedef struct nsgx_peer_region nsgx_peer_region_t;

/* Joins the region that such a peer has opened for this enclave, with that name and size, or else makes a
 * zeroed one for it to join. It does not wait. The addresses come from the heap.
 *
 * SGX_ERROR_OUT_OF_MEMORY: the heap has no room. SGX_ERROR_OUT_OF_EPC: a limit of the monitor's.
 * SGX_ERROR_FEATURE_NOT_SUPPORTED: the enclave has no process of its own. */
sgx_status_t nsgx_peer_region_open(const char *name, size_t size, const nsgx_peer_t *peer,
                                   nsgx_peer_region_t **region);

/* Page-aligned, inside this enclave's range, and at another address in the peer, which may change it at any
 * time. Atomics work in it; mutexes and condition variables do not. */
void *nsgx_peer_region_data(const nsgx_peer_region_t *region);

enum nsgx_peer_state nsgx_peer_region_state(const nsgx_peer_region_t *region);

/* Ends the peer's wait, or its next one, after which it sees all that this thread wrote before. Notices do
 * not add up. */
void nsgx_peer_region_notify(nsgx_peer_region_t *region);

/* Takes a notice, and sleeps until there is one. SGX_ERROR_ENCLAVE_LOST if there is none and the peer is
 * gone; SGX_ERROR_SERVICE_TIMEOUT after `timeout_ns`, unless that is 0. */
sgx_status_t nsgx_peer_region_wait(nsgx_peer_region_t *region, uint64_t timeout_ns);

/* No other thread may still use it. NULL is ignored. */
void nsgx_peer_region_close(nsgx_peer_region_t *region);

NSGX_END_C

#endif
