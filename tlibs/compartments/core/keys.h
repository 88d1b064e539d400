/* What the core asks of the cell for its compartments. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* A loader that adds the pages itself, or an older monitor, would run the enclave with none of the rules. */
bool compartments_are_enforced(void);

bool compartments_give_key(uint64_t start, uint64_t end, uint64_t key);

#pragma GCC visibility pop
