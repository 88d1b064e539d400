#include "workloads.h"
#include "workloads_t.h"

void ecall_run_workload(int workload, size_t size, size_t count) {
    if (size <= LARGEST_STRING)
        run_workload((enum workload)workload, size, count);
}
