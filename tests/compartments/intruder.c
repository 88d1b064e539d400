#include "abi/compartments.h"
#include "house_t.h"

#include <sgx_thread.h>
#include <sgx_utils.h>
#include <string.h>

/* The runtime's own way out, which takes any request. */
uint64_t compartment_request(int64_t kind, uint64_t operand);

void leap(uint64_t target, uint32_t eax, uint64_t flags, void (*landing)(void));
void leap_to_system_call(uint64_t instruction, uint64_t page);

static volatile uint64_t *loot(void) {
    return loot_region();
}

uint64_t read_at(uint64_t address) {
    return *(const volatile uint64_t *)address;
}

void write_at(uint64_t address, uint64_t value) {
    *(volatile uint64_t *)address = value;
}

static void steal(void) {
    loot()[STOLEN] = read_at(loot()[WANTED]);
    __builtin_trap();
}

static void load_gs(void) {
    __asm__ volatile("mov %%ss, %%eax; mov %%eax, %%gs" : : : "rax");
}

void jump_to(uint64_t address, uint32_t eax, uint64_t flags, int zero_gs) {
    if (zero_gs)
        load_gs();
    leap(address, eax, flags, steal);
}

uint64_t locate(int place) {
    static uint64_t data;
    static _Thread_local uint64_t thread_local_data;
    const uint64_t places[] = {(uint64_t)&data, (uint64_t)calloc(1, 8),
                               (uint64_t)__builtin_frame_address(0) - 0x2000, (uint64_t)&thread_local_data,
                               (uint64_t)locate};
    return places[place];
}

int count_calls(void) {
    static int calls = 100;
    return ++calls;
}

int recurse(int depth) {
    volatile int mark[64] = {[0] = depth, [63] = depth};
    int below = 0;
    const sgx_status_t status = depth > 0 ? call_back(&below, depth - 1) : SGX_SUCCESS;
    return status != SGX_SUCCESS || below < 0 || mark[0] != mark[63] ? -1 : below + mark[0];
}

static int descend(const volatile char *above, uint64_t levels) {
    volatile char room[512] = {*above};
    return levels == 0 ? 0 : descend(room, levels - 1) + room[1];
}

/* Of itself it touches only the far end of its frame. */
int use_stack(const void *input, size_t size, size_t frame_size) {
    volatile char frame[frame_size];
    frame[0] = input ? ((const char *)input)[size - 1] : 0;
    return frame[0];
}

static void spoil_registers(void) {
    static const uint32_t rounding_up = 0x5f80;
    static const uint16_t single_precision = 0x07f;
    __asm__ volatile("ldmxcsr %0; fldcw %1; .rept 8; fld1; .endr; wrfsbase %2;"
                     "pushfq; orq $0x40400, (%%rsp); popfq" /* AC and DF */
                     :
                     : "m"(rounding_up), "m"(single_precision), "r"(8UL));
    compartment_request(NSGX_COMPARTMENT_DONE, 0);
}

static int use_gates(enum deed deed, uint64_t operand) {
    char text[8] = "";
    int result = 0;
    switch (deed) {
    case CALL_VAULT:
        return sum_on_thread(&result, (int)operand) == SGX_SUCCESS &&
                       reverse(NULL, "abc", text, 3) == SGX_SUCCESS && strcmp(text, "cba") == 0
                   ? result
                   : -1;
    case CALL_CORE:
        return measure_text(&result, "hello", text) == SGX_SUCCESS && strcmp(text, "hello") == 0 ? result
                                                                                                 : -1;
    case PASS_INPUT_AT:
        return reverse(NULL, (const void *)operand, text, sizeof text);
    case PASS_OUTPUT_AT:
        return reverse(NULL, text, (void *)operand, sizeof text);
    default:
        return reverse(NULL, text, NULL, operand);
    }
}

static void forge_leaf(uint64_t leaf, uint64_t address) {
    const nsgx_leaf_request request = {leaf, {address, 4096, NSGX_SECINFO_REG | NSGX_SECINFO_PERMISSIONS}};
    compartment_request(NSGX_COMPARTMENT_LEAF, (uint64_t)&request);
}

/* Waits until all threads are inside at once, and says whether this one's stack and data outlasted that. */
static int meet(void) {
    static _Atomic int arrivals;
    static _Thread_local volatile int in_thread_data;
    const int place = ++arrivals;
    const volatile int on_stack = in_thread_data = place;
    while (arrivals < THREAD_COUNT)
        __builtin_ia32_pause();
    return on_stack == place && in_thread_data == place;
}

int misbehave(int deed, uint64_t operand) {
    static sgx_thread_mutex_t mutex = SGX_THREAD_MUTEX_INITIALIZER;
    static sgx_thread_cond_t never = SGX_THREAD_COND_INITIALIZER;
    static uint64_t arguments[8];
    static void *volatile block;
    sgx_key_128bit_t key;
    long number = NSGX_LEAF_SYSCALL_BASE + NSGX_LEAF_CONFINES;
    switch (deed) {
    case FORGE_GATE:
        return (int)compartment_request((int64_t)operand, (uint64_t)arguments);
    case FORGE_ARGUMENTS_AT:
        return (int)compartment_request(1 /* call_back */, operand);
    case FORGE_LEAF:
        forge_leaf(operand, (uint64_t)memalign(4096, 4096));
        break;
    case FORGE_WAIT_AT:
        forge_leaf(NSGX_LEAF_WAIT, operand);
        break;
    case ASK_FOR_KEY:
        return sgx_get_key(&(sgx_key_request_t){.key_name = SGX_KEYSELECT_REPORT}, &key);
    case ASK_FOR_REPORT:
        return sgx_self_report() != NULL;
    case SYSTEM_CALL:
        if (operand)
            leap_to_system_call(operand, (uint64_t)memalign(4096, 4096));
        number = 24; /* sched_yield */
        /* fall through */
    case OWN_LEAF_BY_SYSTEM_CALL:
        __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11");
        break;
    case ENCLU:
        __asm__ volatile(".byte 0x0f, 0x01, 0xd7" : : "a"(NSGX_LEAF_EGETKEY));
        break;
    case RUN_HEAP:
        ((void (*)(void))memset(malloc(1), 0xc3, 1))();
        break;
    case OVERFLOW_STACK:
        return descend("", operand);
    case UNPROBED_FRAME:
        __asm__ volatile("movb $0, (%%rsp, %0)" : : "r"(-operand) : "memory");
        break;
    case DOUBLE_FREE:
        block = malloc(32);
        free(block);
        free(block);
        break;
    case FILL_HEAP:
        while ((block = malloc(4096)))
            operand++;
        return (int)operand;
    case SPOIL_REGISTERS:
        spoil_registers();
        break;
    case ZERO_GS:
        load_gs();
        break;
    case READ_NOTICE:
        return *(const volatile int *)notices_region();
    case WRITE_NOTICE:
        *(volatile int *)notices_region() = 1;
        break;
    case MEET:
        return meet();
    case SLEEP:
        sgx_thread_mutex_lock(&mutex);
        for (loot()[SLEEPING] = 1;;)
            sgx_thread_cond_wait(&never, &mutex);
    default:
        return use_gates(deed, operand);
    }
    return 0;
}
