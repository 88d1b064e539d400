/* How a cell that cannot start says why. */
#pragma once

#include "abi/monitor.h"
#include "abi/system.h"

/* Ends the cell if `result` is a negative errno, telling the monitor that it cannot do `action`. */
static inline long nsgx_require(int monitor, long result, const char *action) {
    if (result >= 0)
        return result;
    nsgx_cell_request request = {.kind = NSGX_CELL_FAILED, .error = (uint32_t)-result};
    for (size_t index = 0; action[index] && index < sizeof request.action - 1; index++)
        request.action[index] = action[index];
    NSGX_SYSTEM(__NR_write, monitor, &request, sizeof request);
    for (;;)
        NSGX_SYSTEM(__NR_exit_group, 1);
}
