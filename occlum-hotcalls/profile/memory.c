/* Occlum's untrusted allocations come from the shared pool: no OCALL, and no page to lend. */
#include "tlibs/hot/hot.h"

#include <sgx_error.h>

#define PAGE_SIZE 4096U

sgx_status_t nsgx_occlum_memalign(sgx_status_t (*real)(void **, size_t, size_t), void **result,
                                  size_t alignment, size_t size) {
    void *memory = alignment <= PAGE_SIZE ? nsgx_pool_allocate(size > alignment ? size : alignment) : NULL;
    if (!memory)
        return real(result, alignment, size);
    *result = memory;
    return SGX_SUCCESS;
}

sgx_status_t nsgx_occlum_malloc(sgx_status_t (*real)(void **, int *, size_t), void **result, int *error,
                                size_t size) {
    void *memory = nsgx_pool_allocate(size);
    if (!memory)
        return real(result, error, size);
    *result = memory;
    *error = 0;
    return SGX_SUCCESS;
}

sgx_status_t nsgx_occlum_free(sgx_status_t (*real)(void *), void *memory) {
    return nsgx_pool_free(memory) ? SGX_SUCCESS : real(memory);
}
