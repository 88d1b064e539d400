#include "visit_t.h"

#include <sgx_utils.h>
#include <xmmintrin.h>

#define EXPECT(condition)                                                                                    \
    if (!(condition))                                                                                        \
    return __LINE__

static _Thread_local unsigned own;

static unsigned short x87_controls(void) {
    unsigned short controls;
    __asm__ volatile("fnstcw %0" : "=m"(controls));
    return controls;
}

/* Other threads do the same meanwhile, each with its own rounding. */
int keeps_state(unsigned rounding) {
    EXPECT(_mm_getcsr() == 0x1f80 && x87_controls() == 0x37f);
    const unsigned short controls = 0x37f | rounding << 10;
    __asm__ volatile("fldcw %0" : : "m"(controls));
    _MM_SET_ROUNDING_MODE(rounding << 13);
    own = rounding;
    for (int round = 0; round < 20; round++) {
        sgx_report_t report;
        int doubled = 0;
        EXPECT(sgx_create_report(NULL, NULL, &report) == SGX_SUCCESS);
        EXPECT(report.body.attributes.flags & SGX_FLAGS_DEBUG);
        EXPECT(twice(&doubled, round) == SGX_SUCCESS && doubled == 2 * round);
        EXPECT(_MM_GET_ROUNDING_MODE() == rounding << 13 && x87_controls() == controls && own == rounding);
    }
    return 0;
}

void call_linux(void) {
    long getpid_call = 39;
    __asm__ volatile("syscall" : "+a"(getpid_call) : "D"(0) : "rcx", "r11");
}

void fault(void) {
    __builtin_trap();
}
