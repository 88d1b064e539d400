/* OpenSSL's view of the system. pack_sgxssl.py sends its references to NAME to our sgxssl_NAME.
 * The prefix is Intel's: its users call, wrap and replace these functions. */
#pragma once

#include <tSgxSSL_api.h>

#define OPENSSL_CALLS(name) sgxssl_##name

extern PRINT_TO_STDOUT_STDERR_CB nsgx_sgxssl_print;
extern UnreachableCodePolicy_t nsgx_sgxssl_policy;
