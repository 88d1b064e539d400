/* Builds a table once, and starts workers from it. Two of them pass a secret that the app never sees. */
#include "sieve_u.h"

#include <nsgx_urts.h>

#include <stdio.h>
#include <stdlib.h>

static void check(sgx_status_t status, const char *action) {
    if (status != SGX_SUCCESS) {
        fprintf(stderr, "cannot %s: status 0x%04x\n", action, (unsigned)status);
        exit(1);
    }
}

int main(void) {
    sgx_enclave_id_t original = 0;
    sgx_status_t status = SGX_SUCCESS;
    check(sgx_create_enclave(NSGX_ENCLAVE_SIEVE, 0, NULL, NULL, &original, NULL), "create the enclave");
    check(warm_up(original, &status), "call the enclave");
    check(status, "build the table");

    for (int pair = 1; pair <= 3; pair++) {
        sgx_enclave_id_t sender = 0, receiver = 0;
        check(nsgx_clone_enclave(original, &sender), "clone the enclave");
        check(nsgx_clone_enclave(original, &receiver), "clone the enclave");

        uint32_t sent = 0, received = 0;
        check(send_prime(sender, &status, &sent), "call a copy");
        check(status, "send a prime");
        check(receive_prime(receiver, &status, &received), "call a copy");
        check(status, "receive a prime");
        printf("Pair %d: one copy picked a prime that ends in %03u, and the other got %s.\n", pair, sent,
               sent == received ? "it" : "something else");

        check(sgx_destroy_enclave(sender), "destroy a copy");
        check(sgx_destroy_enclave(receiver), "destroy a copy");
    }
    check(sgx_destroy_enclave(original), "destroy the enclave");
    return 0;
}
