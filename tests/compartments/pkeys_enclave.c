#include "expect.h"
#include "pkeys_t.h"

#include <errno.h>
#include <nsgx_pkeys.h>
#include <sgx_trts_exception.h>
#include <stdbool.h>

#define PAGE 4096
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define FAILS_WITH(call, error) (errno = 0, (call) == -1 && errno == (error))

static char pages[2][PAGE] __attribute__((aligned(PAGE)));

/* Both accesses below keep the way out in R8. */
static int skip_access(sgx_exception_info_t *info) {
    info->cpu_context.rip = info->cpu_context.r8;
    return EXCEPTION_CONTINUE_EXECUTION;
}

__attribute__((constructor)) static void catch_faults(void) {
    sgx_register_exception_handler(1, skip_access);
}

#define SUCCEEDS(instruction, address)                                                                       \
    ({                                                                                                       \
        bool done = false;                                                                                   \
        __asm__ volatile("lea 1f(%%rip), %%r8; " instruction " $0, (%1); mov $1, %0; 1:"                     \
                         : "+&r"(done)                                                                       \
                         : "r"(address)                                                                      \
                         : "r8", "cc", "memory");                                                            \
        done;                                                                                                \
    })
#define CAN_READ(address) SUCCEEDS("cmpb", address)
#define CAN_WRITE(address) SUCCEEDS("orb", address)

int keys_can_be_enabled(void) {
    if (nsgx_pkeys_enable() == 0)
        return nsgx_pkeys_disable() == 0;
    EXPECT(errno == ENOTSUP);
    EXPECT(FAILS_WITH(pkey_alloc(0, 0), ENOSPC));
    EXPECT(pkey_mprotect(pages, PAGE, PROT_READ, 0) == 0 && !CAN_WRITE(pages[0]));
    return 0;
}

void check_allocation(void) {
    EXPECT(FAILS_WITH(pkey_alloc(0, 0), ENOSPC));
    EXPECT(nsgx_pkeys_enable() == 0);
    for (int key = 1; key <= 15; key++)
        EXPECT(pkey_alloc(0, key % 4) == key);
    for (int key = 1; key <= 15; key++)
        EXPECT(pkey_get(key) == key % 4);
    EXPECT(FAILS_WITH(pkey_alloc(0, 0), ENOSPC));
    EXPECT(pkey_free(7) == 0);
    EXPECT(FAILS_WITH(pkey_free(7), EINVAL));
    EXPECT(pkey_alloc(0, 0) == 7);
    EXPECT(pkey_mprotect(pages, PAGE, READ_WRITE, 15) == 0 && !CAN_READ(pages[0]));
    EXPECT(nsgx_pkeys_disable() == 0);
}

static int key_first_page(unsigned rights) {
    EXPECT(nsgx_pkeys_enable() == 0);
    const int key = pkey_alloc(0, rights);
    EXPECT(pkey_mprotect(pages, 1, READ_WRITE, key) == 0);
    return key;
}

void check_enforcement(void) {
    const int key = key_first_page(PKEY_DISABLE_ACCESS);
    EXPECT(!CAN_READ(pages[0] + PAGE - 1) && !CAN_WRITE(pages[0]) && CAN_WRITE(pages[1]));
    EXPECT(pkey_set(key, PKEY_DISABLE_WRITE) == 0 && CAN_READ(pages[0]) && !CAN_WRITE(pages[0]));
    EXPECT(pkey_set(key, 0) == 0 && CAN_WRITE(pages[0]));
    EXPECT(pkey_mprotect(pages, PAGE, PROT_READ, -1) == 0 && CAN_READ(pages[0]) && !CAN_WRITE(pages[0]));
    EXPECT(pkey_set(key, PKEY_DISABLE_ACCESS) == 0 && !CAN_READ(pages[0]));
    EXPECT(pkey_mprotect(pages, PAGE, READ_WRITE, 0) == 0 && CAN_WRITE(pages[0]));
}

void check_bad_arguments(void) {
    const int key = key_first_page(0);
    EXPECT(FAILS_WITH(pkey_alloc(1, 0), EINVAL) && FAILS_WITH(pkey_alloc(0, 4), EINVAL));
    EXPECT(FAILS_WITH(pkey_set(0, PKEY_DISABLE_ACCESS), EINVAL) && FAILS_WITH(pkey_set(key, 4), EINVAL));
    EXPECT(FAILS_WITH(pkey_set(16, 0), EINVAL) && FAILS_WITH(pkey_get(-1), EINVAL));
    EXPECT(FAILS_WITH(pkey_free(0), EINVAL));
    EXPECT(FAILS_WITH(pkey_mprotect(pages[0] + 1, PAGE, PROT_READ, key), EINVAL));
    EXPECT(FAILS_WITH(pkey_mprotect(pages, PAGE, PROT_READ, 15), EINVAL));
    EXPECT(FAILS_WITH(pkey_mprotect(pages, PAGE, 8, key), EINVAL));
    EXPECT(FAILS_WITH(pkey_mprotect((void *)PAGE, PAGE, PROT_READ, key), ENOMEM));
    EXPECT(FAILS_WITH(pkey_mprotect(pages, SIZE_MAX, PROT_READ, key), ENOMEM));
    /* This reaches the missing pages below the first stack. */
    EXPECT(FAILS_WITH(pkey_mprotect(pages, 0x120000, PROT_NONE, key), ENOMEM) && CAN_WRITE(pages[1]));
}

/* The kernel gives a signal handler other rights, and both a fault and a loan are signals to the cell. */
void check_rights_survive(const int *app_memory) {
    const int key = key_first_page(PKEY_DISABLE_WRITE);
    EXPECT(!CAN_WRITE(pages[0]) && pkey_get(key) == PKEY_DISABLE_WRITE);
    EXPECT(*app_memory == 42 && pkey_get(key) == PKEY_DISABLE_WRITE);
    EXPECT(go_outside() == SGX_SUCCESS && pkey_get(key) == PKEY_DISABLE_WRITE);
    EXPECT(pkey_set(key, 0) == 0);
}

void check_disabling(void) {
    const int key = key_first_page(PKEY_DISABLE_ACCESS);
    EXPECT(pkey_mprotect(pages[1], PAGE, PROT_READ, key) == 0 && !CAN_READ(pages[1]));
    EXPECT(nsgx_pkeys_disable() == 0);
    EXPECT(CAN_WRITE(pages[0]) && CAN_READ(pages[1]) && !CAN_WRITE(pages[1]));
    EXPECT(FAILS_WITH(pkey_set(key, 0), EINVAL) && FAILS_WITH(pkey_alloc(0, 0), ENOSPC));
}
