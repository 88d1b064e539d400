/* With an argument, this checks a set-up that gives no keys, and so runs on any machine. */
#include "harness.h"
#include "pkeys_u.h"

#include <linux/prctl.h>
#include <stdlib.h>
#include <sys/syscall.h>

static sgx_enclave_id_t enclave;

void go_outside(void) {}

static void allocation(void) {
    EXPECT(check_allocation(enclave) == SGX_SUCCESS);
}

static void enforcement(void) {
    EXPECT(check_enforcement(enclave) == SGX_SUCCESS);
}

static void bad_arguments(void) {
    EXPECT(check_bad_arguments(enclave) == SGX_SUCCESS);
}

static void rights_survive_faults_loans_and_ocalls(void) {
    static const int app_memory = 42;
    EXPECT(check_rights_survive(enclave, &app_memory) == SGX_SUCCESS);
}

static void disabling(void) {
    EXPECT(check_disabling(enclave) == SGX_SUCCESS);
}

/* Whether a new cell outlives the call. */
static bool is_allowed(long number, long first, long second) {
    const sgx_enclave_id_t fresh = create(NSGX_ENCLAVE_PKEYS_ENCLAVE);
    long result = -1;
    EXPECT(call_as_cell(fresh, &result, SYS_sched_yield, 0, 0) == SGX_SUCCESS && result == 0);
    const sgx_status_t status = call_as_cell(fresh, &result, number, first, second);
    EXPECT(status == SGX_SUCCESS || status == SGX_ERROR_ENCLAVE_LOST);
    sgx_destroy_enclave(fresh);
    return status == SGX_SUCCESS;
}

static void the_filter_allows_only_what_the_enclave_needs(void) {
    int has_keys = 0;
    EXPECT(keys_can_be_enabled(create(NSGX_ENCLAVE_PKEYS_ENCLAVE), &has_keys) == SGX_SUCCESS);
    EXPECT(is_allowed(SYS_pkey_mprotect, 0, 0) == (has_keys != 0));
    EXPECT(!is_allowed(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON));
}

static void shared_mode_has_no_keys(void) {
    int enabled = 1;
    setenv("NSGX_MODE", "shared", 1);
    EXPECT(keys_can_be_enabled(create(NSGX_ENCLAVE_PKEYS_ENCLAVE), &enabled) == SGX_SUCCESS && !enabled);
}

int main(int count, char **arguments) {
    (void)arguments;
    if (count == 1) {
        enclave = create(NSGX_ENCLAVE_PKEYS_ENCLAVE);
        RUN(allocation);
        RUN(enforcement);
        RUN(bad_arguments);
        RUN(rights_survive_faults_loans_and_ocalls);
        RUN(disabling);
    }
    RUN(the_filter_allows_only_what_the_enclave_needs);
    RUN(shared_mode_has_no_keys);
    return exit_status();
}
