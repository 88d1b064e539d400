/* What the test apps share. They are plain C, since they must start quickly under emulation. */
#pragma once

#include "expect.h"

#include <sgx_urts.h>
#include <stdbool.h>

/* Also each enclave's OCALL. */
void report_failure(const char *file, int line, const char *condition);

/* Ends the test if it fails. */
sgx_enclave_id_t create(const char *path);

#define RUN(test) run(#test, test)
void run(const char *name, void (*test)(void));

int exit_status(void);
