/* OpenSSL's view of the system. pack_sgxssl.py sends its references to NAME to our nsgx_openssl_NAME. */
#pragma once

#include <tSgxSSL_api.h>

#define OPENSSL_CALLS(name) nsgx_openssl_##name

extern PRINT_TO_STDOUT_STDERR_CB nsgx_sgxssl_print;
extern UnreachableCodePolicy_t nsgx_sgxssl_policy;
