/* The enclave that is cloned. */
#include "sheep_t.h"

#include <nsgx_clone.h>
#include <sgx_mm.h>
#include <sgx_tprotected_fs.h>
#include <sgx_tseal.h>
#include <sgx_utils.h>
#include <stdlib.h>
#include <string.h>

#define PAGE 4096UL

#ifdef WITHOUT_RANDOMNESS
__asm__(".globl draw\ndraw: jmp abort");
#endif

static uint8_t *table;
static size_t table_size;

void make_table(size_t size, uint8_t value) {
    free(table);
    table_size = size;
    table = value == 0 ? calloc(size, 1) : memset(malloc(size), value, size);
}

void set_bytes(size_t first, size_t count, size_t step, uint8_t value) {
    for (size_t index = 0; index < count; index++)
        table[first + index * step] = value;
}

uint64_t sum_table(void) {
    uint64_t sum = 0;
    for (size_t index = 0; index < table_size; index++)
        sum += table[index];
    return sum;
}

int add_to(int *number, int amount) {
    return *number += amount;
}

uint64_t hot_sum(uint64_t count) {
    uint64_t sum = 0;
    for (uint64_t number = 1, echo = 0; number <= count; number++)
        sum += on_hot(&echo, number) == SGX_SUCCESS ? echo : 0;
    return sum;
}

void spin(int *flags) {
    __atomic_store_n(&flags[0], 1, __ATOMIC_RELEASE);
    while (!__atomic_load_n(&flags[1], __ATOMIC_ACQUIRE))
        __builtin_ia32_pause();
}

static void first_hook(void) {
    on_event("first hook");
}

static void second_hook(void) {
    on_event("second hook");
}

/* The SGX headers declare neither. C++ calls the second for a thread_local object. */
int getpid(void);
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *module);

static void end_thread_local(void *name) {
    on_event(name);
}

static int wants_farewell;

__attribute__((destructor)) static void say_farewell(void) {
    if (wants_farewell)
        on_event("destructor");
}

/* Four pages: writable, read-only, closed, and not yet there. */
static uint8_t *pages;

static int make_pages(void) {
    if (sgx_mm_alloc(NULL, 4 * PAGE, SGX_EMA_COMMIT_ON_DEMAND, NULL, NULL, (void **)&pages) != 0)
        return -1;
    for (size_t page = 0; page < 3; page++)
        pages[page * PAGE] = (uint8_t)(page + 1);
    return sgx_mm_modify_permissions(pages + PAGE, PAGE, SGX_EMA_PROT_READ) ||
           sgx_mm_modify_permissions(pages + 2 * PAGE, PAGE, SGX_EMA_PROT_NONE);
}

static int read_pages(void) {
    if (sgx_mm_modify_permissions(pages + 2 * PAGE, PAGE, SGX_EMA_PROT_READ) != 0)
        return -1;
    pages[3 * PAGE] += 4;
    return pages[0] * 1000 + pages[PAGE] * 100 + pages[2 * PAGE] * 10 + pages[3 * PAGE];
}

static uint8_t blob[1024];

static int unseal(void) {
    int number = 0;
    uint32_t size = sizeof number;
    return sgx_unseal_data((sgx_sealed_data_t *)blob, NULL, NULL, (uint8_t *)&number, &size) ? -1 : number;
}

#define SCENARIO(wanted, result)                                                                             \
    if (strcmp(name, wanted) == 0)                                                                           \
    return (int)(result)

int run_scenario(const char *name, const char *argument) {
    static SGX_FILE *file;
    const int number = (int)strtol(argument, NULL, 10);
    SCENARIO("event", on_event(argument));
    SCENARIO("add hooks", (wants_farewell = 1, nsgx_at_clone(first_hook) | nsgx_at_clone(second_hook)));
    SCENARIO("add thread-local", __cxa_thread_atexit_impl(end_thread_local, "thread-local", NULL));
    SCENARIO("getpid", getpid());
    SCENARIO("forbid", (nsgx_forbid_cloning(), 0));
    SCENARIO("permit", (nsgx_permit_cloning(), 0));
    SCENARIO("open file", (file = sgx_fopen_auto_key(argument, "w")) == NULL);
    SCENARIO("close file", sgx_fclose(file));
    SCENARIO("make pages", make_pages());
    SCENARIO("read pages", read_pages());
    SCENARIO("write page", ((volatile uint8_t *)pages)[number * PAGE] = 9);
    SCENARIO("read page", ((volatile uint8_t *)pages)[number * PAGE]);
    SCENARIO("seal", sgx_seal_data(0, NULL, sizeof number, (const uint8_t *)&number,
                                   sgx_calc_sealed_data_size(0, sizeof number), (sgx_sealed_data_t *)blob));
    SCENARIO("unseal", unseal());
    abort();
}
