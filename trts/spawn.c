/* Threads that the enclave starts. The app supplies a thread; what it runs never leaves the enclave. */
#include "trts/internal.h"

/* One offer at a time, so that a refusal can only mean this one. */
static uint32_t offer_lock;
static void *offered_argument;
static uint32_t is_offered;

sgx_status_t nsgx_thread_spawn(void *argument) {
    trts_lock(&offer_lock);
    offered_argument = argument;
    __atomic_store_n(&is_offered, 1, __ATOMIC_RELEASE);

    /* Whatever the app says, the thread has started exactly if the offer was taken. */
    sgx_status_t status = trts_make_ocall(NSGX_EXIT_SPAWN, NULL);
    uint32_t untaken = 1;
    if (status == SGX_SUCCESS ||
        !__atomic_compare_exchange_n(&is_offered, &untaken, 0, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
        status = SGX_SUCCESS;
        for (uint32_t state; (state = __atomic_load_n(&is_offered, __ATOMIC_ACQUIRE)) != 0;)
            nsgx_futex_wait(&is_offered, state, 0);
    }
    trts_unlock(&offer_lock);
    return status;
}

bool trts_is_spawning(void) {
    return __atomic_load_n(&is_offered, __ATOMIC_ACQUIRE) != 0;
}

sgx_status_t trts_run_spawned(void) {
    enum {
        being_taken = 2
    };
    uint32_t untaken = 1;
    if (!__atomic_compare_exchange_n(&is_offered, &untaken, being_taken, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return SGX_ERROR_ECALL_NOT_ALLOWED;
    void *argument = offered_argument;
    __atomic_store_n(&is_offered, 0, __ATOMIC_RELEASE);
    nsgx_futex_wake(&is_offered, 1);
    nsgx_libc_thread_main(argument);
    return SGX_SUCCESS;
}
