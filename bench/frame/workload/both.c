#include "workload.h"

#include <stdlib.h>

void *workload_memory(void *old, size_t count, size_t size) {
    free(old);
    void *memory = calloc(count, size);
    check(memory != NULL, "there is not enough memory");
    return memory;
}

uint64_t workload_step(size_t index, size_t size, uint64_t seed) {
    if (seed != 0)
        return workloads[index].slice(size, seed);
    if (workloads[index].prepare)
        workloads[index].prepare(size);
    return 0;
}
