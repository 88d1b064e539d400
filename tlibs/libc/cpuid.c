#include "trts/runtime.h"

#include <sgx_cpuid.h>

sgx_status_t sgx_cpuidex(int cpuinfo[4], int leaf, int subleaf) {
    if (!cpuinfo)
        return SGX_ERROR_INVALID_PARAMETER;
    nsgx_cpuid((uint32_t)leaf, (uint32_t)subleaf, (uint32_t *)cpuinfo);
    return SGX_SUCCESS;
}

sgx_status_t sgx_cpuid(int cpuinfo[4], int leaf) {
    return sgx_cpuidex(cpuinfo, leaf, 0);
}
