#include "tlibs/compartments/core/keys.h"

bool compartments_are_enforced(void) {
    return true;
}

bool compartments_give_key(uint64_t start, uint64_t end, uint64_t key) {
    (void)start, (void)end, (void)key;
    return true;
}
