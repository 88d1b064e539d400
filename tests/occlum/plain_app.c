/* Links urts statically, as Occlum's tools do, but does not import sgx_occlum_utils.edl. */
#include <sgx_urts.h>

#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv) {
    sgx_enclave_id_t enclave;
    struct sigaction action;
    if (argc != 2 || sgx_create_enclave(argv[1], 1, NULL, NULL, &enclave, NULL) != SGX_SUCCESS ||
        sigaction(64, NULL, &action) != 0)
        return 1;
    puts(action.sa_handler == SIG_DFL ? "not handled" : "handled");
    return sgx_destroy_enclave(enclave) != SGX_SUCCESS;
}
