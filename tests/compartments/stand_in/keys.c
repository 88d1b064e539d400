#include "tlibs/compartments/core/internal.h"

bool compartments_are_enforced(void) {
    return true;
}

bool compartments_give_key(uint64_t start, uint64_t end, uint64_t key) {
    return start < end && key < NSGX_KEY_COUNT;
}
