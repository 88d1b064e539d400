#pragma once

#include <sgx_defs.h>
#include <stddef.h>
#include <stdint.h>

NSGX_BEGIN_C

typedef struct file_pass {
    size_t block_size;
    size_t block_count;
    uint64_t scatter_within; /* Blocks go to random places below this offset, or in order if it is 0. */
    int writes;
    int flushes_each;
} file_pass;

/* On a plain file. Like run_pass, it opens, moves the blocks and closes, and gives 0 or an error code. */
int run_pass_natively(const char *path, const char *mode, file_pass pass);

NSGX_END_C
