#include "rooms_u.h"

#include <sgx_urts.h>
#include <stdio.h>
#include <string.h>

void announce(void) {
    puts("lingering");
    fflush(stdout);
}

static enum deed deed_named(const char *name) {
    static const char *const names[] = {"return", "abort", "fault", "ask", "linger"};
    enum deed deed = LINGER;
    while (deed != RETURN && strcmp(name, names[deed]) != 0)
        deed--;
    return deed;
}

/* usage: rooms_app ENCLAVE DEED */
int main(int count, char **arguments) {
    sgx_enclave_id_t enclave = 0;
    int result = 0;
    if (count != 3 || sgx_create_enclave(arguments[1], 1, NULL, NULL, &enclave, NULL) != SGX_SUCCESS ||
        visit(enclave, &result, deed_named(arguments[2])) != SGX_SUCCESS)
        return 1;
    printf("found %d\n", result);
    return sgx_destroy_enclave(enclave) != SGX_SUCCESS;
}
