#include WORKLOAD_BRIDGES
#include "workload.h"

#include <stdlib.h>

uint64_t take_step(size_t index, size_t size, uint64_t seed) {
    return workload_step(index, size, seed);
}

void workload_fail(const char *what) {
    report_failure(what);
    abort();
}
