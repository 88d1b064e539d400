/* The cell's part in cloning: see abi/cloning.h. */
#pragma once

#include "abi/cloning.h"
#include "cell/cell.h"

#pragma GCC visibility push(hidden)

/* hold.c. A cloneable enclave's threads pass the first two at each entry from the app, and each exit to it.
 */
void cell_admit(cell_thread *thread);
void cell_note_exit(cell_thread *thread);
uint64_t cell_hold(cell_thread *thread);

/* snapshot.c: the leaf, and a copy's first act. */
uint64_t cell_take_snapshot(cell_thread *thread, nsgx_range untouched);
void cell_become_copy(cell_process *process);

#pragma GCC visibility pop
