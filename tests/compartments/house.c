/* The core of the test enclave: what its cases share, and those for calls that are in order. */
#include "house_core.h"

#include <errno.h>
#include <sgx_utils.h>
#include <string.h>

#define STACK_SIZE 0x10000 /* the intruder's */

bool was_stopped(const char *name, sgx_status_t status, const char *words) {
    char report[NSGX_COMPARTMENT_REPORT_SIZE] = "";
    const bool is_so = status == SGX_ERROR_ENCLAVE_CRASHED &&
                       nsgx_compartment_report(name, report, sizeof report) == SGX_SUCCESS &&
                       strstr(report, words);
    if (!is_so)
        report_failure("status", (int)status, report);
    return nsgx_restart_compartment(name) == SGX_SUCCESS && is_so;
}

uint64_t place_of(enum place place) {
    uint64_t address = 0;
    EXPECT(locate(&address, place) == SGX_SUCCESS);
    return address;
}

uint64_t place_of_secret(void) {
    uint64_t address = 0;
    EXPECT(locate_secret(&address) == SGX_SUCCESS && *(const uint64_t *)address == SECRET);
    return address;
}

int outcome_of(enum deed deed, uint64_t operand) {
    int result = -1;
    EXPECT(misbehave(&result, deed, operand) == SGX_SUCCESS);
    return result;
}

int measure_text(const char *text, char copy[8]) {
    EXPECT(go_outside() == SGX_SUCCESS);
    strncpy(copy, text, 7);
    return (int)strlen(text);
}

int call_back(int depth) {
    int result = -1;
    EXPECT(nsgx_restart_compartment("intruder") == SGX_ERROR_INVALID_STATE);
    recurse(&result, depth);
    return result;
}

static void arguments_and_results_cross(void) {
    uint64_t secret = 77;
    EXPECT(reveal(&secret) == SGX_SUCCESS && secret == SECRET);

    char text[] = "word";
    int pair[2] = {1, 2};
    struct padded result;
    EXPECT(mix(&result, (struct padded){'a', 10}, 2.5, text, pair) == SGX_SUCCESS);
    EXPECT(result.small == 'b' && result.large == 25 && pair[0] == 2 && pair[1] == 1 &&
           strcmp(text, "****") == 0);

    static char large[0x10000];
    int has_input = 1;
    EXPECT(reverse(&has_input, NULL, text, 4) == SGX_SUCCESS && !has_input && text[0] == 0);
    EXPECT(reverse(&has_input, large, large, 0x4000) == SGX_SUCCESS && has_input);
    EXPECT(reverse(NULL, large, NULL, sizeof large) == SGX_ERROR_OUT_OF_MEMORY);
    EXPECT(reverse(NULL, large, NULL, SIZE_MAX) == SGX_ERROR_OUT_OF_MEMORY);
}

static void compartments_call_each_other_and_the_core(void) {
    const int before = outcome_of(CALL_VAULT, 0);
    EXPECT(before >= 1000 && outcome_of(CALL_VAULT, 5) == before + 5);
    EXPECT(outcome_of(CALL_CORE, 0) == 5);
}

static void calls_nest_to_a_limit(void) {
    int sum = 0;
    EXPECT(recurse(&sum, 15) == SGX_SUCCESS && sum == 120);
    EXPECT(recurse(&sum, 16) == SGX_SUCCESS && sum == -1);
}

static void arguments_leave_the_whole_stack(void) {
    static char input[STACK_SIZE - 0x100];
    input[sizeof input - 1] = 7;
    int last = 0;
    EXPECT(use_stack(&last, input, sizeof input, STACK_SIZE - 0x400) == SGX_SUCCESS && last == 7);
}

/* Without arguments, their room is stack too. The first frame would end beyond the guard. */
static void a_large_frame_meets_the_guard(void) {
    const char *words = "ran over the end of a stack";
    EXPECT(was_stopped("intruder", use_stack(NULL, NULL, 0, 2 * STACK_SIZE + 0x12000), words));
    EXPECT(was_stopped("intruder", misbehave(NULL, UNPROBED_FRAME, 2 * STACK_SIZE + 0xf000), words));
}

static void cxx_works_inside(void) {
    int result = 0;
    EXPECT(count_words(&result, "one two three") == SGX_SUCCESS && result == 4);
    EXPECT(catch_own_exception(&result, 41) == SGX_SUCCESS && result == 42);
    EXPECT(was_stopped("scribe", throw_uncaught(), "gave up"));
    EXPECT(count_words(&result, "one") == SGX_SUCCESS && result == 2);
}

static void each_has_its_own_heap(void) {
    errno = 0;
    const int blocks = outcome_of(FILL_HEAP, 0);
    EXPECT(blocks > 25 && blocks < 32 && errno == 0);
    EXPECT(outcome_of(CALL_VAULT, 0) >= 1000);
    EXPECT(was_stopped("intruder", misbehave(NULL, DOUBLE_FREE, 0), "after its heap was full"));
    EXPECT(was_stopped("intruder", misbehave(NULL, DOUBLE_FREE, 0), "gave up: double free"));
}

static void rank_reaches_only_downwards(void) {
    for (enum place place = DATA; place < CODE; place++) {
        uint64_t value = 0;
        const uint64_t address = place_of(place);
        EXPECT(write_at(address, 42) == SGX_SUCCESS && inspect(&value, address) == SGX_SUCCESS &&
               value == 42);
    }
    EXPECT(was_stopped("warden", inspect(NULL, place_of_secret()), "read memory of compartment vault"));
    /* The warden lies just below the first region. */
    EXPECT(was_stopped("intruder", read_at(NULL, (uint64_t)loot_region() - 8),
                       "read memory of compartment warden"));
}

static void regions_are_shared_as_declared(void) {
    EXPECT(post(1234) == SGX_SUCCESS && outcome_of(READ_NOTICE, 0) == 1234);
    EXPECT(was_stopped("intruder", misbehave(NULL, WRITE_NOTICE, 0), "write memory of region notices"));
    EXPECT(was_stopped("warden", inspect(NULL, (uint64_t)loot_region()), "read memory of region loot"));
    EXPECT(*(const int *)notices_region() == 1234);
}

static void keys_need_a_grant(void) {
    sgx_key_128bit_t own, given;
    int derived = 0;
    EXPECT(sgx_get_key(&(sgx_key_request_t){.key_name = SGX_KEYSELECT_REPORT}, &own) == SGX_SUCCESS);
    EXPECT(derive_key(&derived, given) == SGX_SUCCESS && derived && memcmp(own, given, sizeof own) == 0);
    EXPECT(was_stopped("intruder", misbehave(NULL, ASK_FOR_KEY, 0), "asked for a key, but was not granted"));
    EXPECT(was_stopped("intruder", misbehave(NULL, ASK_FOR_REPORT, 0),
                       "asked for a report, but was not granted"));
}

static void a_restart_wipes_a_stopped_compartment(void) {
    char report[16];
    int calls = 0;
    EXPECT(nsgx_compartment_report("intruder", report, sizeof report) == SGX_ERROR_INVALID_STATE);
    EXPECT(nsgx_restart_compartment("loot") == SGX_ERROR_INVALID_PARAMETER);
    EXPECT(count_calls(NULL) == SGX_SUCCESS && count_calls(&calls) == SGX_SUCCESS && calls > 101);
    uint64_t *const stack = (uint64_t *)place_of(STACK);
    *stack = 42;
    EXPECT(read_at(NULL, 0) == SGX_ERROR_ENCLAVE_CRASHED);
    EXPECT(was_stopped("intruder", count_calls(NULL), "read memory outside the enclave, at 0x"));
    EXPECT(count_calls(&calls) == SGX_SUCCESS && calls == 101 && *stack == 0);
}

void work_on_many_threads(int rounds) {
    EXPECT(outcome_of(MEET, 0) == 1);
    const int before = outcome_of(CALL_VAULT, 0);
    for (int round = 1; round <= rounds; round++)
        EXPECT(outcome_of(CALL_VAULT, 1) == before + round);
}

void sleep_in_intruder(void) {
    EXPECT(misbehave(NULL, SLEEP, 0) == SGX_ERROR_ENCLAVE_CRASHED);
}

void stop_the_sleeper(void) {
    while (!((volatile uint64_t *)loot_region())[SLEEPING])
        __builtin_ia32_pause();
    EXPECT(read_at(NULL, 0) == SGX_ERROR_ENCLAVE_CRASHED);
    sgx_status_t status;
    while ((status = nsgx_restart_compartment("intruder")) == SGX_ERROR_BUSY)
        __builtin_ia32_pause();
    EXPECT(status == SGX_SUCCESS);
}

const void *app_memory;

void run_case(const char *name, const void *memory) {
    app_memory = memory;
#define CASE(function)                                                                                       \
    if (strcmp(name, #function) == 0) {                                                                      \
        function();                                                                                          \
        return;                                                                                              \
    }
#include "house_cases.h"
    EXPECT(!"a case of that name");
}
