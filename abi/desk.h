/* The desk: a page that a cell shares with the monitor and nobody else. While an enclave's leaves follow each
 * other closely the monitor polls it, which saves both sides a sleep on the socket.
 *
 *   CLOSED -> OPEN -> CLOSED            the monitor; closing is a compare-and-swap
 *   OPEN -> ASKED -> ASKED_ASLEEP       the cell, by compare-and-swap, after writing the request
 *   ASKED or ASKED_ASLEEP -> OPEN       the monitor, after writing the reply
 *
 * A cell that does not find it open uses the socket. The monitor works on a copy of each request, and no
 * value of any field makes it wait. */
#ifndef NSGX_ABI_DESK_H
#define NSGX_ABI_DESK_H

#include "abi/monitor.h"

#include <stdbool.h>

enum nsgx_desk_state {
    NSGX_DESK_CLOSED,
    NSGX_DESK_OPEN,
    NSGX_DESK_ASKED,
    NSGX_DESK_ASKED_ASLEEP /* on `state`, as a futex */
};

typedef struct nsgx_desk {
    uint32_t state;
    uint32_t cell_cpu;
    uint32_t monitor_cpu;
    nsgx_cell_request request;
    nsgx_cell_reply reply;
} nsgx_desk;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_desk) <= NSGX_PAGE_SIZE);

/* It is the last page of the EPCM file. */
static inline uint64_t nsgx_desk_offset(const nsgx_plan *plan) {
    return nsgx_epcm_staging_offset(plan) + plan->image.size;
}

/* The cell maps it as the second page of the control thread's home, so within the enclave's range. */
static inline nsgx_desk *nsgx_desk_in_cell(const nsgx_plan *plan) {
    return (nsgx_desk *)(plan->control_home + NSGX_PAGE_SIZE);
}

static inline bool nsgx_desk_change(nsgx_desk *desk, uint32_t from, uint32_t to) {
    return __atomic_compare_exchange_n(&desk->state, &from, to, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

#endif
