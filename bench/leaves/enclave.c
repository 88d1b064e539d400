/* Leaves by a real ENCLU, as enclaves that Intel's SDK built ask for them, and those that sgx_mm.h stands
 * for. */
#include "leaves_t.h"

#include <sgx_mm.h>
#include <sgx_utils.h>
#include <stdbool.h>
#include <string.h>

enum {
    PAGE_SIZE = 4096,
    READ = 1,
    WRITE = 2,
    PENDING = 8,
    REGULAR = 0x200
};

static uint64_t cycles;

static uint64_t enclu(uint64_t leaf, const void *rbx, const void *rcx, const void *rdx) {
    const uint64_t start = __builtin_ia32_rdtsc();
    __asm__ volatile(".byte 0x0f, 0x01, 0xd7" : "+a"(leaf) : "b"(rbx), "c"(rcx), "d"(rdx) : "memory", "cc");
    cycles += __builtin_ia32_rdtsc() - start;
    return leaf;
}

static bool report_to_self(uint8_t serial) {
    _Alignas(512) sgx_target_info_t target;
    _Alignas(128) const sgx_report_data_t data = {{serial}};
    _Alignas(512) sgx_report_t report = {0};
    sgx_self_target(&target);
    enclu(EREPORT, &target, &data, &report);
    return report.body.report_data.d[0] == serial && sgx_verify_report(&report) == SGX_SUCCESS;
}

static bool get_key(uint8_t serial) {
    _Alignas(512) const sgx_key_request_t request = {.key_name = SGX_KEYSELECT_SEAL, .key_id = {{serial}}};
    _Alignas(16) sgx_key_128bit_t key = {0}, expected;
    return enclu(EGETKEY, &request, key, NULL) == 0 && sgx_get_key(&request, &expected) == SGX_SUCCESS &&
           memcmp(key, expected, sizeof key) == 0;
}

/* The page is missing at first. A wrong permission ends the enclave. */
static bool change_page(enum leaf leaf, volatile uint8_t *page, uint8_t serial) {
    static _Alignas(PAGE_SIZE) uint8_t source[PAGE_SIZE];
    _Alignas(64) uint64_t secinfo[8] = {REGULAR | READ | WRITE | PENDING};
    if (leaf == EACCEPT)
        return enclu(EACCEPT, secinfo, (void *)page, NULL) == 0 && page[0] == 0;

    const uint64_t before = cycles;
    source[0] = serial;
    secinfo[0] = REGULAR | READ;
    if (enclu(EACCEPTCOPY, secinfo, (void *)page, source) != 0)
        return false;
    if (leaf == EMODPE) {
        cycles = before;
        secinfo[0] = READ | WRITE;
        enclu(EMODPE, secinfo, (void *)page, NULL);
        page[1] = serial;
    }
    return page[0] == serial;
}

double repeat_leaf(enum leaf leaf, size_t count) {
    void *pages = NULL;
    if (leaf >= EACCEPT && sgx_mm_alloc(NULL, count * PAGE_SIZE, SGX_EMA_RESERVE, NULL, NULL, &pages) != 0)
        return 0;
    cycles = 0;
    for (size_t done = 0; done < count; done++) {
        const uint8_t serial = (uint8_t)(done + 1);
        const bool is_right = leaf == EREPORT ? report_to_self(serial)
                              : leaf == EGETKEY
                                  ? get_key(serial)
                                  : change_page(leaf, (uint8_t *)pages + done * PAGE_SIZE, serial);
        if (!is_right)
            return 0;
    }
    return (double)cycles / (double)count;
}

static int apply_change(enum page_change change, uint8_t *page) {
    return change == COMMIT     ? sgx_mm_commit(page, PAGE_SIZE)
           : change == RESTRICT ? sgx_mm_modify_permissions(page, PAGE_SIZE, SGX_EMA_PROT_READ)
                                : sgx_mm_uncommit(page, PAGE_SIZE);
}

double repeat_page_change(enum page_change change, size_t count) {
    void *pages = NULL;
    if (sgx_mm_alloc(NULL, count * PAGE_SIZE, SGX_EMA_COMMIT_ON_DEMAND, NULL, NULL, &pages) != 0)
        return 0;
    uint64_t spent[UNCOMMIT + 1];
    for (enum page_change step = COMMIT; step <= UNCOMMIT; step++) {
        const uint64_t start = __builtin_ia32_rdtsc();
        for (uint8_t *page = pages; page < (uint8_t *)pages + count * PAGE_SIZE; page += PAGE_SIZE) {
            if (apply_change(step, page) != 0)
                return 0;
            /* Only a page that has been written costs any memory. */
            if (step == COMMIT ? ++*page != 1 : step == RESTRICT && *page != 1)
                return 0;
        }
        spent[step] = __builtin_ia32_rdtsc() - start;
    }
    return sgx_mm_dealloc(pages, count * PAGE_SIZE) == 0 ? (double)spent[change] / (double)count : 0;
}
