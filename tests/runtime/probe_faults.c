#include "probe.h"

#include <assert.h>
#include <setjmp.h>
#include <sgx_trts_aex.h>
#include <sgx_trts_exception.h>
#include <stdlib.h>
#include <string.h>

#define SYS_GETPID 39
#define SYS_EXIT_GROUP 231
#define I386_EXIT 1
#define X32_BIT 0x40000000

static volatile int zero;
static void (*const relocated_constant[])(void) = {abort};

static long raw_syscall(long number) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(0) : "rcx", "r11", "memory");
    return number;
}

__attribute__((noinline)) static int recurse(int depth) {
    volatile char frame[512] = {(char)depth};
    return zero ? 0 : recurse(depth + 1) + frame[0];
}

__attribute__((noinline)) static int read_through(const volatile int *pointer) {
    return *pointer;
}

__attribute__((noinline)) static void overrun(void) {
    char buffer[16];
    char *volatile start = buffer;
    memset(start, 'x', 48 + zero);
}

void misbehave(enum misdeed what) {
    switch (what) {
    case NULL_READ:
        zero = read_through((int *)(uintptr_t)zero);
        break;
    case ABORT:
        abort();
    case FAILED_ASSERT:
        assert(zero == 42);
        break;
    case STACK_OVERFLOW:
        zero = recurse(0);
        break;
    case DIVIDE_BY_ZERO:
        zero = (zero + 7) / zero;
        break;
    case WRITE_TO_CODE:
        *(volatile char *)(uintptr_t)misbehave = 0;
        break;
    case WRITE_TO_RELRO:
        *(void *volatile *)((uintptr_t)relocated_constant + zero) = NULL;
        break;
    case EXHAUST_HEAP:
        zero = read_through(calloc(1UL << 30, 1));
        break;
    case SMASH_STACK:
        overrun();
        break;
    case NULL_CALL:
        ((void (*)(void))(uintptr_t)zero)();
        break;
    case RAW_EXIT:
        raw_syscall(SYS_EXIT_GROUP);
        break;
    case BREAKPOINT:
        __asm__ volatile("int3");
        break;
    }
    zero = 0;
}

static int emulate_system_call(sgx_exception_info_t *info) {
    if (info->exception_vector != SGX_EXCEPTION_VECTOR_UD)
        return EXCEPTION_CONTINUE_SEARCH;
    info->cpu_context.rax += 1000000;
    info->cpu_context.rip += 2;
    return EXCEPTION_CONTINUE_EXECUTION;
}

/* Any of the exits would end the cell if it reached the kernel. */
int trapped_system_calls(uint64_t *result) {
    void *handle = sgx_register_exception_handler(1, emulate_system_call);
    *result = raw_syscall(SYS_GETPID);
    EXPECT(raw_syscall(SYS_EXIT_GROUP) == 1000000 + SYS_EXIT_GROUP);
    EXPECT(raw_syscall(SYS_EXIT_GROUP | X32_BIT) == 1000000 + (SYS_EXIT_GROUP | X32_BIT));
    long number = I386_EXIT;
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(0) : "r8", "r9", "r10", "r11", "memory");
    EXPECT(number == 1000000 + I386_EXIT);
    EXPECT(sgx_unregister_exception_handler(handle) == 1);
    return 0;
}

static _Thread_local sgx_exception_info_t seen;
static _Thread_local int order, nesting;
static _Thread_local jmp_buf escape;

static int skip_ud2(sgx_exception_info_t *info) {
    order = 10 * order + 1;
    seen = *info;
    if (nesting > 0) {
        nesting--;
        on_event("in a handler");
        __asm__ volatile("ud2" : : : "r12", "memory");
    }
    if (info->exception_vector == SGX_EXCEPTION_VECTOR_UD)
        info->cpu_context.rip += 2;
    else if (info->exception_vector != SGX_EXCEPTION_VECTOR_BP)
        longjmp(escape, 1);
    info->cpu_context.r12 += 1;
    return EXCEPTION_CONTINUE_EXECUTION;
}

static int pass(sgx_exception_info_t *info) {
    (void)info;
    order = 10 * order + 2;
    return EXCEPTION_CONTINUE_SEARCH;
}

static void divide_and_escape(void) {
    if (setjmp(escape) == 0)
        zero = (zero + 7) / zero;
}

int check_handlers(void) {
    void *last = sgx_register_exception_handler(0, skip_ud2),
         *first = sgx_register_exception_handler(1, pass);
    register uint64_t r12 __asm__("r12") = 41;
    unsigned char carry = 0;
    __asm__ volatile("stc; ud2" : "+r"(r12), "=@ccc"(carry) : : "memory");
    EXPECT(r12 == 42 && carry && order == 21);
    EXPECT(seen.exception_vector == SGX_EXCEPTION_VECTOR_UD && seen.exception_type == SGX_EXCEPTION_HARDWARE);
    EXPECT(sgx_unregister_exception_handler(first) == 1 && sgx_unregister_exception_handler(&order) == 0);

    __asm__ volatile("int3" : : : "r12", "memory");
    EXPECT(seen.exception_vector == SGX_EXCEPTION_VECTOR_BP && seen.exception_type == SGX_EXCEPTION_SOFTWARE);

    order = 0;
    nesting = 4;
    __asm__ volatile("ud2" : : : "r12", "memory");
    EXPECT(order == 11111);

    /* A handler that never returns must leave nothing behind. */
    for (int round = 0; round < 1000; round++) {
        order = 0;
        divide_and_escape();
        EXPECT(order == 1 && seen.exception_vector == SGX_EXCEPTION_VECTOR_DE);
    }
    EXPECT(sgx_unregister_exception_handler(last) == 1);
    return 0;
}

static int clobber_vectors(sgx_exception_info_t *info) {
    const uint32_t default_mxcsr = 0x1f80;
    __asm__ volatile("vzeroall; fninit; ldmxcsr %0" : : "m"(default_mxcsr) : "memory");
    on_event("in a handler");
    info->cpu_context.rip += 2;
    return EXCEPTION_CONTINUE_EXECUTION;
}

int check_vector_state(void) {
    void *handle = sgx_register_exception_handler(1, clobber_vectors);
    const uint64_t before[4] = {1, 2, 3, 4};
    const uint32_t round_down = 0x3f80;
    uint64_t low[4] = {0}, high[4] = {0};
    uint32_t mxcsr = 0;
    double x87 = 0;
    __asm__ volatile("vmovdqu %4, %%ymm0; vmovdqu %4, %%ymm15; ldmxcsr %5; fldpi; ud2;"
                     "vmovdqu %%ymm0, %0; vmovdqu %%ymm15, %1; stmxcsr %2; fstpl %3"
                     : "=m"(low), "=m"(high), "=m"(mxcsr), "=m"(x87)
                     : "m"(before), "m"(round_down)
                     : "xmm0", "xmm15", "memory");
    EXPECT(memcmp(low, before, sizeof before) == 0 && memcmp(high, before, sizeof before) == 0);
    EXPECT(mxcsr == round_down && x87 > 3.14159 && x87 < 3.1416);

    on_event("between");
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr));
    EXPECT((mxcsr & ~0x3fU) == round_down);
    EXPECT(sgx_unregister_exception_handler(handle) == 1);
    return 0;
}

static void write_and_escape(uintptr_t address) {
    if (setjmp(escape) == 0)
        *(volatile char *)address = 0;
}

int check_page_faults(void) {
    void *handle = sgx_register_exception_handler(1, skip_ud2);
    write_and_escape(0x123);
    EXPECT(seen.exception_vector == SGX_EXCEPTION_VECTOR_PF && seen.exinfo.faulting_address == 0x123);
    EXPECT(seen.exinfo.error_code & 2);
    write_and_escape(1UL << 63);
    EXPECT(seen.exception_vector == SGX_EXCEPTION_VECTOR_GP);
    EXPECT(sgx_unregister_exception_handler(handle) == 1);
    return 0;
}

static void count_notice(const sgx_exception_info_t *info, const void *counts) {
    ((volatile int *)counts)[info->exception_valid]++;
}

int check_aex_notify(const int *app_memory) {
    volatile int counts[2] = {0};
    sgx_aex_mitigation_node_t node;
    void *handle = sgx_register_exception_handler(1, skip_ud2);
    EXPECT(sgx_register_aex_handler(&node, count_notice, (const void *)counts) == SGX_SUCCESS);
    __asm__ volatile("ud2" : : : "r12", "memory");
    EXPECT(counts[1] == 0);

    EXPECT(sgx_set_ssa_aexnotify(1) == SGX_SUCCESS);
    __asm__ volatile("ud2" : : : "r12", "memory");
    on_event("between");
    __asm__ volatile("ud2" : : : "r12", "memory");
    EXPECT(counts[1] == 2 && counts[0] == 0);
    EXPECT(read_through(app_memory) == 1234 && counts[0] == 1);

    EXPECT(sgx_set_ssa_aexnotify(0) == SGX_SUCCESS &&
           sgx_unregister_aex_handler(count_notice) == SGX_SUCCESS);
    EXPECT(sgx_unregister_exception_handler(handle) == 1);
    return 0;
}
