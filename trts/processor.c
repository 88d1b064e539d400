/* What an enclave asks of the processor, or of the monitor in its place. */
#include "trts/internal.h"

#include <cpuid.h>
#include <string.h>

void nsgx_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4]) {
    __cpuid_count(leaf, subleaf, registers[0], registers[1], registers[2], registers[3]);
}

static bool random_word(uint64_t *word) {
    for (int attempt = 0; attempt < 10; attempt++) {
        bool is_ready;
        __asm__ volatile("rdrand %0" : "=r"(*word), "=@ccc"(is_ready));
        /* Some AMD processors report success but give only ones after a suspend. */
        if (is_ready && *word != UINT64_MAX)
            return true;
    }
    return false;
}

sgx_status_t sgx_read_rand(unsigned char *buffer, size_t size) {
    if (!buffer || size == 0 || size > UINT32_MAX ||
        !(sgx_is_within_enclave(buffer, size) || sgx_is_outside_enclave(buffer, size)))
        return SGX_ERROR_INVALID_PARAMETER;
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word;
        if (!random_word(&word))
            return SGX_ERROR_UNEXPECTED;
        memcpy(buffer + done, &word, size - done < sizeof word ? size - done : sizeof word);
    }
    return SGX_SUCCESS;
}

int sgx_rdpkru(uint32_t *value) {
    if (!(trts_xfrm & SGX_XFRM_PKRU))
        return 0;
    __asm__ volatile("rdpkru" : "=a"(*value) : "c"(0) : "rdx");
    return 1;
}

int sgx_wrpkru(uint32_t value) {
    if (!(trts_xfrm & SGX_XFRM_PKRU))
        return 0;
    __asm__ volatile("wrpkru" : : "a"(value), "c"(0), "d"(0) : "memory");
    return 1;
}

uint64_t nsgx_leaf(uint64_t leaf, uint64_t first, uint64_t second, uint64_t third) {
    return trts_leaf(leaf, first, second, third);
}

void nsgx_ereport(const sgx_target_info_t *target, const sgx_report_data_t *data, sgx_report_t *report) {
    if (trts_leaf(NSGX_LEAF_EREPORT, (uint64_t)target, (uint64_t)data, (uint64_t)report) != NSGX_LEAF_OK)
        nsgx_abort("EREPORT was given memory that is not the enclave's");
}

sgx_status_t nsgx_egetkey(const sgx_key_request_t *request, sgx_key_128bit_t key) {
    switch (trts_leaf(NSGX_LEAF_EGETKEY, (uint64_t)request, (uint64_t)key, 0)) {
    case NSGX_LEAF_OK:
        return SGX_SUCCESS;
    case NSGX_LEAF_INVALID_ATTRIBUTE:
        return SGX_ERROR_INVALID_ATTRIBUTE;
    case NSGX_LEAF_INVALID_CPUSVN:
        return SGX_ERROR_INVALID_CPUSVN;
    case NSGX_LEAF_INVALID_ISVSVN:
        return SGX_ERROR_INVALID_ISVSVN;
    case NSGX_LEAF_INVALID_KEYNAME:
        return SGX_ERROR_INVALID_KEYNAME;
    case NSGX_LEAF_NO_ROOT_KEY:
        return SGX_ERROR_SERVICE_UNAVAILABLE;
    default:
        return SGX_ERROR_INVALID_PARAMETER;
    }
}
