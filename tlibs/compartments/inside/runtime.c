/* What trts/runtime.h promises, for a compartment's own copy of the C library. */
#include "abi/compartments.h"
#include "trts/internal.h"

#include <nsgx_edge_gates.h>
#include <string.h>

#pragma GCC visibility push(hidden)
uint64_t compartment_request(int64_t kind, const void *operand);
nsgx_compartment_start compartment_start;
#pragma GCC visibility pop
_Static_assert(offsetof(nsgx_compartment_start, exit) == 0, "see entry.S");

uint32_t trts_state;
uint64_t g_cpu_feature_indicator;
uint32_t g_cpu_core_num;
uint64_t __stack_chk_guard;

static _Thread_local uint32_t thread_index;

/* Not inlined, so that no access to thread-local storage moves before it is filled. */
__attribute__((noinline)) static void start_thread(uint32_t index, bool is_first) {
    uint64_t *block;
    __asm__ volatile("rdfsbase %0" : "=r"(block));
    const Elf64_Phdr *tls = trts_find_segment(PT_TLS);
    memcpy((char *)block - compartment_start.tls_size, (const void *)(trts_base() + tls->p_vaddr),
           tls->p_filesz);
    block[0] = (uint64_t)block;
    block[0x28 / sizeof *block] = __stack_chk_guard;
    __asm__ volatile("" : : : "memory");

    thread_index = index;
    if (is_first)
        nsgx_libc_start();
    nsgx_libc_thread_start(block, true);
}

static void start(const nsgx_compartment_start *given, uint32_t thread) {
    compartment_start = *given;
    trts_relocate();
    g_cpu_feature_indicator = given->cpu_features;
    g_cpu_core_num = given->core_count;
    uint64_t canary = 0;
    if (sgx_read_rand((unsigned char *)&canary, sizeof canary) != SGX_SUCCESS)
        nsgx_abort("the processor gives no random numbers");
    __stack_chk_guard = canary & ~0xff00UL;

    start_thread(thread, true);
    static char *none[1];
    nsgx_run_constructors(0, none, none);
}

void compartment_serve(int64_t entry, void *argument, uint32_t thread) {
    if (entry == NSGX_COMPARTMENT_START) {
        start(argument, thread);
        return;
    }
    uint64_t block;
    __asm__ volatile("mov %%fs:0, %0" : "=r"(block));
    if (__builtin_expect(block == 0, 0))
        start_thread(thread, false);
    nsgx_bridges[entry](argument);
}

sgx_status_t nsgx_request_gate(unsigned gate, void *ms) {
    return (sgx_status_t)compartment_request(gate, ms);
}

uint64_t trts_leaf(uint64_t leaf, uint64_t first, uint64_t second, uint64_t third) {
    return compartment_request(NSGX_COMPARTMENT_LEAF, &(nsgx_leaf_request){leaf, {first, second, third}});
}

void *nsgx_area_address(unsigned area) {
    return (void *)compartment_start.areas[area];
}

/* The C library wants the ELF header of its own image. */
void *get_enclave_base(void) {
    return (void *)trts_base();
}

int sgx_is_within_enclave(const void *address, size_t size) {
    const uint64_t offset = (uint64_t)address - compartment_start.enclave.address;
    return offset < compartment_start.enclave.size && size <= compartment_start.enclave.size - offset;
}

/* Nothing outside is within a compartment's reach. */
int sgx_is_outside_enclave(const void *address, size_t size) {
    (void)address;
    (void)size;
    return 0;
}

void *get_heap_base(void) {
    return (void *)compartment_start.heap.address;
}

size_t get_heap_size(void) {
    return compartment_start.heap.size;
}

bool nsgx_heap_commit(size_t size) {
    return size <= get_heap_size();
}

/* Discarded pages would lose their key. */
bool nsgx_discard_pages(void *address, size_t size) {
    (void)address;
    (void)size;
    return false;
}

void *get_thread_data(void) {
    return &thread_index;
}

uint32_t nsgx_thread_index(void) {
    return thread_index;
}

uint32_t nsgx_thread_limit(void) {
    return compartment_start.thread_limit;
}

/* Libraries such as SQLite link pthread_create, and do without it when it fails. */
sgx_status_t nsgx_thread_spawn(void *argument) {
    (void)argument;
    return SGX_ERROR_OUT_OF_TCS;
}

bool nsgx_set_guard(void *address, size_t size, bool is_guard) {
    (void)address;
    (void)size;
    (void)is_guard;
    return false;
}

void nsgx_run_on_stack(void *start, size_t size, void (*function)(void *), void *argument) {
    (void)start;
    (void)size;
    (void)function;
    (void)argument;
    nsgx_abort("a compartment cannot start a thread");
}

void nsgx_thread_exit(void) {
    nsgx_abort("pthread_exit() was called");
}

void *__tls_get_addr(const uint64_t module_and_offset[2]) {
    return (char *)__builtin_thread_pointer() - compartment_start.tls_size + module_and_offset[1];
}
