/* Has an enclave store two notes, then tries to read and to change them from outside. */
#define _GNU_SOURCE

#include "notes_u.h"

#include <sgx_urts.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char path[] = "notes.protected";

static void check(const char *step, sgx_status_t status, int error) {
    if (status == SGX_SUCCESS && error == 0)
        return;
    fprintf(stderr, "cannot %s: status %#x, error %#x\n", step, status, error);
    exit(1);
}

/* Says whether `word` shows in the stored bytes, and flips one bit of them. */
static int pry(const char *word) {
    char bytes[4096];
    FILE *file = fopen(path, "r+b");
    if (!file || fread(bytes, sizeof bytes, 1, file) != 1 || fseek(file, 400, SEEK_SET) != 0 ||
        fputc(bytes[400] ^ 1, file) == EOF || fclose(file) != 0) {
        perror(path);
        exit(1);
    }
    return memmem(bytes, sizeof bytes, word, strlen(word)) != NULL;
}

int main(void) {
    sgx_enclave_id_t enclave;
    check("create the enclave",
          sgx_create_enclave(NSGX_ENCLAVE_NOTES_ENCLAVE, SGX_DEBUG_FLAG, NULL, NULL, &enclave, NULL), 0);

    int error = 0;
    sgx_status_t status = add_note(enclave, &error, path, "The key is under the flowerpot.");
    check("add a note", status, error);
    status = add_note(enclave, &error, path, "Water the flowers.");
    check("add a note", status, error);

    size_t count = 0;
    status = count_notes(enclave, &error, path, &count);
    check("count the notes", status, error);
    printf("The enclave finds %zu notes in %s.\n", count, path);

    int readable = pry("flower");
    printf("The app %s read them.\n", readable ? "can" : "cannot");

    check("count the notes", count_notes(enclave, &error, path, &count), 0);
    int refused = error == SGX_ERROR_MAC_MISMATCH;
    printf("With one bit changed, the enclave %s the file.\n", refused ? "refuses" : "does not refuse");

    remove(path);
    sgx_destroy_enclave(enclave);
    return readable || !refused;
}
