/* Writes a quote whose report data is SHA-256 of a challenge. Only Intel's DCAP interface is used. */
#include "prover_u.h"

#include <sgx_dcap_ql_wrapper.h>
#include <sgx_urts.h>
#include <stdio.h>
#include <stdlib.h>

static void require(unsigned status, const char *step) {
    if (status != 0) {
        fprintf(stderr, "cannot %s: error %#x\n", step, status);
        exit(1);
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s CHALLENGE QUOTE_FILE\n", argv[0]);
        return 2;
    }
    sgx_enclave_id_t enclave;
    require(sgx_create_enclave(NSGX_ENCLAVE_PROVER_ENCLAVE, 0, NULL, NULL, &enclave, NULL),
            "create the enclave");

    sgx_target_info_t monitor;
    sgx_report_t report;
    sgx_status_t status;
    require(sgx_qe_get_target_info(&monitor), "name the monitor");
    require(answer_challenge(enclave, &status, &monitor, argv[1], &report), "enter the enclave");
    require(status, "make a report");
    sgx_destroy_enclave(enclave);

    uint32_t size;
    require(sgx_qe_get_quote_size(&size), "size the quote");
    uint8_t *quote = malloc(size);
    require(sgx_qe_get_quote(&report, size, quote), "get the quote");

    FILE *file = fopen(argv[2], "wb");
    if (file == NULL || fwrite(quote, 1, size, file) != size || fclose(file) != 0) {
        perror(argv[2]);
        return 1;
    }
    free(quote);
    printf("wrote a quote of %u bytes to %s\n", size, argv[2]);
    return 0;
}
