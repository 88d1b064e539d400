/* The cell's part in peer regions: see abi/regions.h. Both return an nsgx_leaf_status. */
#pragma once

#include "abi/regions.h"
#include "cell/cell.h"

#pragma GCC visibility push(hidden)

uint64_t cell_open_region(cell_thread *thread, uint64_t terms_address);
uint64_t cell_close_region(cell_thread *thread, uint64_t address);

#pragma GCC visibility pop
