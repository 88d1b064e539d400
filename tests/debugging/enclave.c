/* What the tools are pointed at. Tests find a line by the comment at its end. */
#include "subject_t.h"

#include <sgx_thread.h>
#include <sgx_trts_exception.h>
#include <sgx_utils.h>
#include <stdlib.h>
#include <string.h>

int total;
__thread int additions = 100;

static int square(int number) {
    return number * number;
}

int add(int first, int second) {
    int sum = first + second; /* add */
    additions++;
    sum += square(0);
    total += sum; /* total */
    return sum;
}

int descend(int depth) {
    int result = 0;
    if (depth == 0)
        return 0;              /* bottom */
    call_back(&result, depth); /* descent */
    return result + 1;         /* ascent */
}

static int skip_trap(sgx_exception_info_t *info) {
    info->cpu_context.rip += 2;
    return EXCEPTION_CONTINUE_EXECUTION;
}

int survive_traps(int *counter) {
    void *handler = sgx_register_exception_handler(1, skip_trap);
    __asm__ volatile("incl (%0)" : : "r"(counter) : "memory"); /* borrow */
    __asm__ volatile("ud2");                                   /* illegal */
    __asm__ volatile("mov $39, %%eax; syscall" : : : "rax", "rcx", "r11");
    sgx_unregister_exception_handler(handler);
    return *counter;
}

void crash(int how) {
    int *volatile nowhere = NULL;
    if (how == 0)
        *nowhere = how; /* NOLINT(clang-analyzer-core.NullDereference): null */
    if (how == 1)
        total = 7 / (how - 1); /* NOLINT(clang-analyzer-core.DivideZero): division */
    abort();                   /* abort */
}

void fill(char *bytes, size_t size, int value) {
    memset(bytes, value, size);
}

void copy_out(char *bytes, size_t size) {
    take_text("from the enclave\n", bytes, size);
    bytes[size - 1] = 'z';
}

void wait_for_ever(void) {
    static sgx_thread_mutex_t lock = SGX_THREAD_MUTEX_INITIALIZER;
    static sgx_thread_cond_t never = SGX_THREAD_COND_INITIALIZER;
    take_text("waiting\n", NULL, 0);
    sgx_thread_mutex_lock(&lock);
    sgx_thread_cond_wait(&never, &lock);
}

static uint64_t stir(uint64_t rounds) {
    uint64_t state = 1;
    while (rounds--)
        state = state * 6364136223846793005 + 1;
    return state;
}

uint64_t burn(uint64_t rounds) {
    return stir(rounds);
}

/* The C library's own. */
void nsgx_arena_lock(void);
void nsgx_arena_unlock(void);

/* Holds the heap's one lock, as another thread might, so it hangs if a block that is reused needs it. */
int allocate_under_heap_lock(void) {
    int count = 0;
    for (size_t size = 8; size <= 4096; size *= 2) {
        void *volatile first = malloc(size);
        free(first);
        nsgx_arena_lock();
        for (int round = 0; round < 100; round++) {
            void *block = malloc(size);
            count += block != NULL;
            free(block);
        }
        nsgx_arena_unlock();
    }
    return count;
}

void make_key(uint8_t key[16]) {
    const sgx_key_request_t request = {.key_name = SGX_KEYSELECT_SEAL, .key_policy = SGX_KEYPOLICY_MRENCLAVE};
    if (sgx_get_key(&request, (sgx_key_128bit_t *)key) != SGX_SUCCESS)
        abort();
}
