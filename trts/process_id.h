#pragma once

#include <stdint.h>

/* What getpid gives: 1, or in a copy a number of its own, since random generators take a change for a fork.
 */
extern int32_t nsgx_process_id;
