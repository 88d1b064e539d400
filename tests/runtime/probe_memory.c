#include "probe.h"

#include <errno.h>
#include <setjmp.h>
#include <sgx_mm.h>
#include <sgx_rsrv_mem_mngr.h>
#include <sgx_trts_exception.h>
#include <stdlib.h>
#include <string.h>

#define PAGE 4096UL

/* mov $42, %eax; ret */
static const uint8_t code[] = {0xb8, 42, 0, 0, 0, 0xc3};
static jmp_buf escape;

static int call(const void *address) {
    return ((int (*)(void))(uintptr_t)address)();
}

static int leave_fault(sgx_exception_info_t *info) {
    (void)info;
    longjmp(escape, 1);
}

static int can_write(char *address) {
    void *handle = sgx_register_exception_handler(0, leave_fault);
    volatile int succeeded = 0;
    if (setjmp(escape) == 0) {
        *(volatile char *)address = 1;
        succeeded = 1;
    }
    sgx_unregister_exception_handler(handle);
    return succeeded;
}

__attribute__((noinline)) static int use_stack(int pages) {
    volatile char page[PAGE] = {1};
    return pages == 0 ? 0 : use_stack(pages - 1) + page[0];
}

int check_dynamic_heap_and_stack(void) {
    const size_t size = 16 << 20;
    char *volatile block = malloc(size);
    EXPECT(block);
    block[0] = block[size - 1] = 1;
    free(block);
    block = malloc(1UL << 30);
    EXPECT(!block);
    EXPECT(use_stack(100) == 100);
    return 0;
}

static int load_code(const sgx_pfinfo *fault, void *count) {
    static _Alignas(PAGE) uint8_t page[PAGE];
    memcpy(page, code, sizeof code);
    ++*(int *)count;
    return sgx_mm_commit_data((void *)(fault->maddr & ~(PAGE - 1)), PAGE, page, SGX_EMA_PROT_READ_EXEC) == 0
               ? SGX_MM_EXCEPTION_CONTINUE_EXECUTION
               : SGX_MM_EXCEPTION_CONTINUE_SEARCH;
}

int check_user_region(void) {
    char *now = NULL, *lazy = NULL, *reserved = NULL, *loaded = NULL;
    EXPECT(sgx_mm_alloc(NULL, 4 * PAGE, SGX_EMA_COMMIT_NOW, NULL, NULL, (void **)&now) == 0);
    EXPECT(now[4 * PAGE - 1] == 0 && can_write(now));
    EXPECT(sgx_mm_alloc(now, PAGE, SGX_EMA_COMMIT_NOW | SGX_EMA_FIXED, NULL, NULL, NULL) == EEXIST);
    EXPECT(sgx_mm_modify_permissions(now + PAGE, PAGE, SGX_EMA_PROT_READ) == 0);
    EXPECT(can_write(now) && !can_write(now + PAGE) && can_write(now + 2 * PAGE));
    memcpy(now, code, sizeof code);
    EXPECT(sgx_mm_modify_permissions(now, PAGE, SGX_EMA_PROT_READ_EXEC) == 0 && call(now) == 42);
    EXPECT(sgx_mm_modify_type(now + 3 * PAGE, PAGE, SGX_EMA_PAGE_TYPE_TCS) == 0 &&
           !can_write(now + 3 * PAGE));
    EXPECT(sgx_mm_dealloc(now, 4 * PAGE) == 0 && !can_write(now + 2 * PAGE));
    EXPECT(sgx_mm_dealloc(now, PAGE) == EINVAL);

    EXPECT(sgx_mm_alloc(NULL, 8 * PAGE, SGX_EMA_COMMIT_ON_DEMAND | SGX_EMA_ALIGNMENT_64KB, NULL, NULL,
                        (void **)&lazy) == 0);
    EXPECT((uintptr_t)lazy % 0x10000 == 0 &&
           sgx_mm_modify_permissions(lazy, PAGE, SGX_EMA_PROT_READ) == EINVAL);
    EXPECT(can_write(lazy + 5 * PAGE) && lazy[5 * PAGE] == 1);
    EXPECT(sgx_mm_commit(lazy, 8 * PAGE) == 0 && lazy[5 * PAGE] == 1);
    EXPECT(sgx_mm_uncommit(lazy, 8 * PAGE) == 0 && *(volatile char *)(lazy + 5 * PAGE) == 0);

    EXPECT(sgx_mm_alloc(NULL, 4 * PAGE, SGX_EMA_RESERVE, NULL, NULL, (void **)&reserved) == 0);
    EXPECT(!can_write(reserved) && sgx_mm_commit(reserved, PAGE) == EACCES);
    EXPECT(sgx_mm_alloc(reserved + PAGE, PAGE, SGX_EMA_COMMIT_NOW | SGX_EMA_FIXED, NULL, NULL, NULL) == 0);
    EXPECT(can_write(reserved + PAGE) && !can_write(reserved + 2 * PAGE));

    static int loads;
    EXPECT(sgx_mm_alloc(NULL, PAGE, SGX_EMA_COMMIT_ON_DEMAND, load_code, &loads, (void **)&loaded) == 0);
    EXPECT(call(loaded) == 42 && call(loaded) == 42 && loads == 1);

    EXPECT(sgx_mm_alloc(NULL, 1UL << 32, SGX_EMA_RESERVE, NULL, NULL, NULL) == ENOMEM);
    EXPECT(sgx_mm_alloc(NULL, 100, SGX_EMA_COMMIT_NOW, NULL, NULL, NULL) == EINVAL);
    EXPECT(sgx_mm_alloc((void *)0x10000, PAGE, SGX_EMA_COMMIT_NOW | SGX_EMA_FIXED, NULL, NULL, NULL) ==
           EACCES);
    return 0;
}

int check_reserved_memory(int may_execute) {
    char *start = NULL;
    size_t size = 0;
    EXPECT(sgx_get_rsrv_mem_info((void **)&start, &size) == SGX_SUCCESS && size >= 0x10000);
    char *all = sgx_alloc_rsrv_mem(size);
    EXPECT(all == start && !sgx_alloc_rsrv_mem(PAGE) && errno == ENOMEM);
    memcpy(all + PAGE, code, sizeof code);
    all[size - 1] = 1;

    const sgx_status_t status = sgx_tprotect_rsrv_mem(all + PAGE, PAGE, SGX_PROT_READ | SGX_PROT_EXEC);
    EXPECT(may_execute ? status == SGX_SUCCESS && call(all + PAGE) == 42
                       : status == SGX_ERROR_INVALID_PARAMETER);
    EXPECT(sgx_free_rsrv_mem(all + PAGE, PAGE) == 0);
    EXPECT(sgx_free_rsrv_mem(all + PAGE, PAGE) == -1 && errno == EINVAL);
    EXPECT(sgx_alloc_rsrv_mem_ex(all + PAGE, PAGE) == all + PAGE && all[PAGE] == 0);
    EXPECT(sgx_free_rsrv_mem(all, size) == 0);
    return 0;
}
