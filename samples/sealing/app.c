/* Counts its own runs in a sealed file. Run it twice; then change a byte of the file and run it again. */
#include "vault_u.h"

#include <sgx_urts.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define STATE_FILE "counter.sealed"

static void check(sgx_status_t status, const char *action) {
    if (status != SGX_SUCCESS) {
        fprintf(stderr, "cannot %s: status 0x%04x\n", action, (unsigned)status);
        exit(1);
    }
}

static void fail_on(const char *path) {
    perror(path);
    exit(1);
}

/* Gives 0 if there is no file yet. */
static int load(uint8_t *blob, size_t *size) {
    FILE *file = fopen(STATE_FILE, "rb");
    if (file == NULL && errno == ENOENT)
        return 0;
    if (file == NULL)
        fail_on(STATE_FILE);
    *size = fread(blob, 1, *size, file);
    fclose(file);
    return 1;
}

/* The old file stays until the new one is whole. */
static void store(const uint8_t *blob, size_t size) {
    FILE *file = fopen(STATE_FILE ".new", "wb");
    if (file == NULL || fwrite(blob, 1, size, file) != size || fclose(file) != 0 ||
        rename(STATE_FILE ".new", STATE_FILE) != 0)
        fail_on(STATE_FILE ".new");
}

int main(void) {
    sgx_enclave_id_t enclave = 0;
    check(sgx_create_enclave(NSGX_ENCLAVE_VAULT, SGX_DEBUG_FLAG, NULL, NULL, &enclave, NULL),
          "create the enclave");

    uint8_t blob[4096];
    size_t size = sizeof blob;
    sgx_status_t status = SGX_SUCCESS;
    if (load(blob, &size)) {
        check(restore(enclave, &status, blob, size), "call the enclave");
        check(status, "unseal " STATE_FILE);
    }

    uint64_t runs = 0;
    check(count_run(enclave, &runs), "call the enclave");
    check(blob_size(enclave, &size), "call the enclave");
    check(save(enclave, &status, blob, size), "call the enclave");
    check(status, "seal the counter");
    store(blob, size);

    printf("This is run %" PRIu64 ". The count is sealed in " STATE_FILE ".\n", runs);
    check(sgx_destroy_enclave(enclave), "destroy the enclave");
    return 0;
}
