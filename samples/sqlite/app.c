/* Sends SQL from standard input to the enclave, and prints the rows that come back:
 *     sqlite < example.sql
 * The exit status is 1 if any statement failed. */
#include "database_u.h"

#include <sgx_urts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The text that has not run yet, and the number of its first line. */
static char *pending;
static size_t pending_size;
static size_t pending_line;
static int failed;

void print_row(const char *row, size_t size) {
    fwrite(row, 1, size, stdout);
}

void report_error(const char *message) {
    fflush(stdout);
    fprintf(stderr, "sqlite: near line %zu: %s\n", pending_line, message);
    failed = 1;
}

int64_t seconds_since_1970(void) {
    return time(NULL);
}

static void give_up(const char *message) {
    report_error(message);
    exit(1);
}

static void append(const char *line, size_t size) {
    if (strlen(line) != size)
        give_up("the input holds a NUL byte");
    char *grown = realloc(pending, pending_size + size + 1);
    if (!grown)
        give_up("out of memory");
    pending = grown;
    memcpy(pending + pending_size, line, size + 1);
    pending_size += size;
}

static void run_pending(sgx_enclave_id_t enclave, int at_end) {
    int ran = 0;
    if (run_sql(enclave, &ran, pending, at_end) != SGX_SUCCESS)
        give_up("the ECALL failed; NSGX_LOG=1 shows why");
    if (ran)
        pending_size = 0;
    fflush(stdout);
}

int main(void) {
    sgx_enclave_id_t enclave;
    const int debug = 0;
    if (sgx_create_enclave(NSGX_ENCLAVE_SQLITE_ENCLAVE, debug, NULL, NULL, &enclave, NULL) != SGX_SUCCESS)
        return 1;

    char *line = NULL;
    size_t capacity = 0;
    ssize_t size;
    for (size_t number = 1; (size = getline(&line, &capacity, stdin)) > 0; number++) {
        if (pending_size == 0)
            pending_line = number;
        if (pending_size > 0 || line[0] != '\n')
            append(line, (size_t)size);
        if (strchr(line, ';'))
            run_pending(enclave, 0);
    }
    if (ferror(stdin))
        give_up("cannot read the input");
    if (pending_size > 0)
        run_pending(enclave, 1);
    if (ferror(stdout))
        give_up("cannot write the output");

    free(line);
    free(pending);
    sgx_destroy_enclave(enclave);
    return failed;
}
