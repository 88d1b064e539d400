/* String and heap work that is compiled twice: into an enclave, and into the app against glibc. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum workload {
    WORK_MEMCPY,
    WORK_MEMMOVE,
    WORK_MEMSET,
    WORK_MEMCMP,
    WORK_MEMCHR,
    WORK_STRLEN,
    WORK_STRCHR,
    WORK_STRRCHR,
    WORK_STRCMP,
    WORK_STRNCMP,
    WORK_STRCPY,
    WORK_STRSTR,
    WORK_STRCSPN,
    WORK_HEAP_PAIR,   /* frees each block at once */
    WORK_HEAP_MIXED,  /* keeps 1,000 blocks of random sizes, and replaces one at random */
    WORK_HEAP_GROWTH, /* takes 10,000 blocks, then frees them all */
};

#define LARGEST_STRING ((size_t)1 << 20)

/* Does the work `count` times on `size` bytes. Several threads may do heap work at once. */
void run_workload(enum workload workload, size_t size, size_t count);

#ifdef __cplusplus
}
#endif
