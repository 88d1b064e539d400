/* Prints the ten most frequent words of standard input, counted in an enclave:
 *     words < README.md */
#include "words_u.h"

#include <sgx_urts.h>
#include <stdio.h>
#include <stdlib.h>

void print(const char *text) {
    fputs(text, stdout);
}

void print_error(const char *message) {
    fprintf(stderr, "words: %s\n", message);
}

int main(void) {
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size = getdelim(&text, &capacity, '\0', stdin);
    if (size > 0 ? text[size - 1] == '\0' : !feof(stdin)) {
        print_error("the input cannot be read as text");
        return 1;
    }

    sgx_enclave_id_t enclave;
    const int debug = 0;
    if (sgx_create_enclave(NSGX_ENCLAVE_WORDS_ENCLAVE, debug, NULL, NULL, &enclave, NULL) != SGX_SUCCESS)
        return 1;
    int failed = 1;
    if (count_words(enclave, &failed, size > 0 ? text : "", 10) != SGX_SUCCESS)
        print_error("the ECALL failed; NSGX_LOG=1 shows why");
    sgx_destroy_enclave(enclave);
    free(text);
    return failed;
}
