#include "harness.h"
#include "house_u.h"

#include <nsgx_urts.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static sgx_enclave_id_t enclave;
static const char *current_case;

void go_outside(void) {}

static void run_inside(void) {
    static uint64_t app_memory = 1;
    EXPECT(run_case(enclave, current_case, &app_memory) == SGX_SUCCESS);
}

static void *work(void *unused) {
    EXPECT(work_on_many_threads(enclave, 300) == SGX_SUCCESS);
    return unused;
}

static void threads_have_their_own_stacks(void) {
    pthread_t threads[THREAD_COUNT - 1];
    for (int index = 0; index < THREAD_COUNT - 1; index++)
        pthread_create(&threads[index], NULL, work, NULL);
    work(NULL);
    for (int index = 0; index < THREAD_COUNT - 1; index++)
        pthread_join(threads[index], NULL);
}

static void *sleep_inside(void *unused) {
    EXPECT(sleep_in_intruder(enclave) == SGX_SUCCESS);
    return unused;
}

static void a_stop_wakes_sleepers(void) {
    pthread_t sleeper;
    pthread_create(&sleeper, NULL, sleep_inside, NULL);
    EXPECT(stop_the_sleeper(enclave) == SGX_SUCCESS);
    pthread_join(sleeper, NULL);
}

static void a_system_call_through_the_cell_ends_the_enclave(void) {
    EXPECT(jump_to_system_call(enclave) == SGX_ERROR_ENCLAVE_LOST);
}

static void shared_mode_is_refused(void) {
    setenv("NSGX_MODE", "shared", 1);
    EXPECT(sgx_create_enclave(NSGX_ENCLAVE_HOUSE, 0, NULL, NULL, &enclave, NULL) == SGX_ERROR_NO_DEVICE);
}

static void it_cannot_be_cloned(void) {
    sgx_enclave_id_t copy = 0;
    EXPECT(nsgx_clone_enclave(enclave, &copy) == SGX_ERROR_FEATURE_NOT_SUPPORTED);
}

/* For messages_test.sh. */
static int stop_a_compartment(const char *path, bool is_debug) {
    if (sgx_create_enclave(path, is_debug, NULL, NULL, &enclave, NULL) != SGX_SUCCESS)
        return 1;
    run(current_case = "a_restart_wipes_a_stopped_compartment", run_inside);
    return exit_status();
}

/* The cases in which nothing faults, on this machine's own processor: QEMU's has no AVX-512. */
static int run_with_stand_in(const char *path) {
    static const char *const cases[] = {
        "arguments_and_results_cross", "compartments_call_each_other_and_the_core",
        "calls_nest_to_a_limit",       "cxx_works_inside",
        "keys_need_a_grant",           "registers_do_not_cross"};
    enclave = create(path);
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++)
        run(current_case = cases[index], run_inside);
    RUN(threads_have_their_own_stacks);
    return exit_status();
}

int main(int count, char **arguments) {
    if (count == 2)
        return run_with_stand_in(arguments[1]);
    if (count == 3)
        return stop_a_compartment(arguments[1], strcmp(arguments[2], "debug") == 0);
    enclave = create(NSGX_ENCLAVE_HOUSE);
#define CASE(name) run(current_case = #name, run_inside);
#include "house_cases.h"
    RUN(threads_have_their_own_stacks);
    RUN(a_stop_wakes_sleepers);
    RUN(it_cannot_be_cloned);
    RUN(a_system_call_through_the_cell_ends_the_enclave);
    RUN(shared_mode_is_refused);
    return exit_status();
}
