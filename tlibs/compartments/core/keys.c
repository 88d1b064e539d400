#include "tlibs/compartments/core/keys.h"

#include "abi/compartments.h"
#include "trts/internal.h"

bool compartments_are_enforced(void) {
    return trts_leaf(NSGX_LEAF_CONFINES, 0, 0, 0) == NSGX_LEAF_OK;
}

bool compartments_give_key(uint64_t start, uint64_t end, uint64_t key) {
    return trts_leaf(NSGX_LEAF_SET_KEY, start, end - start, key) == NSGX_LEAF_OK;
}
