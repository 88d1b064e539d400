/* What the core asks of the cell for its compartments. */
#include "tlibs/compartments/core/internal.h"

/* A loader that adds the pages itself, or an older monitor, would run the enclave with none of the rules. */
bool compartments_are_enforced(void) {
    return trts_leaf(NSGX_LEAF_CONFINES, 0, 0, 0) == NSGX_LEAF_OK;
}

bool compartments_give_key(uint64_t start, uint64_t end, uint64_t key) {
    return trts_leaf(NSGX_LEAF_SET_KEY, start, end - start, key) == NSGX_LEAF_OK;
}
