/* An enclave that defines no policy of its own accepts no quote. */
#include <nsgx_verify.h>

__attribute__((weak)) const nsgx_policy_t nsgx_enclave_policy = {0};
__attribute__((weak)) const nsgx_tpm_policy_t nsgx_enclave_tpm_policy = {0};
