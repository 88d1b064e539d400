/* With an argument, this checks a set-up that gives no keys, and so runs on any machine. */
#include "harness.h"
#include "pkeys_u.h"

#include <stdlib.h>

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
    RUN(shared_mode_has_no_keys);
    return exit_status();
}
