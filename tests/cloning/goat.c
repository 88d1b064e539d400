/* An enclave that may not be cloned. */
#include "sheep_t.h"

#include <stdlib.h>

#define ABSENT(name) __asm__(".globl " #name "\n" #name ": jmp abort")
ABSENT(make_table);
ABSENT(set_bytes);
ABSENT(sum_table);
ABSENT(run_scenario);
ABSENT(add_to);
ABSENT(hot_sum);
ABSENT(spin);
ABSENT(draw);
