/* What libraries know of cloning, whether or not the enclave has opted in (trts/cloning). */
#include "trts/internal.h"
#include "trts/process_id.h"

#include <nsgx_clone.h>

uint32_t nsgx_clone_depth;
int32_t nsgx_process_id = 1;
uint64_t trts_objections_to_cloning;

void nsgx_forbid_cloning(void) {
    __atomic_fetch_add(&trts_objections_to_cloning, 1, __ATOMIC_RELAXED);
}

void nsgx_permit_cloning(void) {
    if (__atomic_fetch_sub(&trts_objections_to_cloning, 1, __ATOMIC_RELAXED) == 0)
        nsgx_abort("nsgx_permit_cloning was called more often than nsgx_forbid_cloning");
}
