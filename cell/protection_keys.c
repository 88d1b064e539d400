/* Protection keys. The cell takes them all before its sandbox closes, and the enclave shares them out. */
#include "cell/cell.h"

long cell_take_protection_keys(cell_process *process) {
    /* Later threads inherit these rights. The core of an enclave with compartments has them all. */
    const long rights = cell_has(NSGX_PLAN_COMPARTMENTS) ? 0 : PKEY_DISABLE_ACCESS;
    for (long key = 1; key < NSGX_KEY_COUNT; key++) {
        const long result = NSGX_SYSTEM(__NR_pkey_alloc, 0, rights);
        if (result != key)
            return result < 0 ? result : -ENOSPC;
    }
    process->has_protection_keys = true;
    return 0;
}
