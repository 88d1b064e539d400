#pragma once

#include "abi/posix_calls.h"

#include <stddef.h>

/* The host's strings, in an array that ends with null and has room for `spare` more. */
char **nsgx_host_strings(enum nsgx_posix_strings which, size_t spare, size_t *count);

/* Sets `environ`, once. */
void nsgx_fill_environment(void);
