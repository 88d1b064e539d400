#pragma once

#include "abi/monitor.h"
#include "cell/cell.h"

#pragma GCC visibility push(hidden)

/* Returns how many files came with the reply. They are descriptors 0 and up, so the caller holds pages_lock
 * until it has closed them. */
int cell_ask_for_files(cell_process *process, const nsgx_cell_request *request, nsgx_cell_reply *reply);
void cell_close_files(int count);

#pragma GCC visibility pop
