/* The untrusted side: it creates the enclave, calls it, and does its input and output. */
#include "enclave_u.h"

#include <nsgx_quote.h>
#include <sgx_urts.h>
#include <stdio.h>
#include <stdlib.h>

void print_line(const char *line) {
    puts(line);
}

static void require(sgx_status_t status, const char *step) {
    if (status != SGX_SUCCESS) {
        fprintf(stderr, "cannot %s: error %#06x (NSGX_LOG=1 shows the cause)\n", step, status);
        exit(1);
    }
}

static void say_hello(sgx_enclave_id_t enclave) {
    /* An ECALL has two results: whether it ran, and what the enclave's function returned. */
    sgx_status_t result;
    require(greet(enclave, &result, "world"), "enter the enclave");
    require(result, "greet");
}

static void write_quote(sgx_enclave_id_t enclave, const char *challenge, const char *path) {
    sgx_target_info_t monitor;
    sgx_report_t report;
    sgx_status_t result;
    uint8_t quote[NSGX_QUOTE_SIZE];
    require(nsgx_get_quote_target(&monitor, NULL), "reach the monitor");
    require(answer_challenge(enclave, &result, challenge, &monitor, &report), "enter the enclave");
    require(result, "make a report");
    require(nsgx_get_quote(&report, NULL, NULL, quote, sizeof quote), "get a quote");

    FILE *file = fopen(path, "wb");
    if (file == NULL || fwrite(quote, sizeof quote, 1, file) != 1 || fclose(file) != 0) {
        perror(path);
        exit(1);
    }
    printf("Wrote a quote to %s.\n", path);
}

int main(int argc, char **argv) {
    if (argc != 1 && argc != 3) {
        fprintf(stderr, "usage: %s [CHALLENGE QUOTE_FILE]\n", argv[0]);
        return 2;
    }
    const int debug = 0; /* 1 shows the stack of a crash, and protects nothing */
    sgx_enclave_id_t enclave;
    require(sgx_create_enclave(NSGX_ENCLAVE_ENCLAVE, debug, NULL, NULL, &enclave, NULL),
            "create the enclave");

    if (argc == 3)
        write_quote(enclave, argv[1], argv[2]);
    else
        say_hello(enclave);

    sgx_destroy_enclave(enclave);
    return 0;
}
