/* OpenSSL's SHA-256 as a BearSSL hash class. BearSSL's own does not use the SHA instructions. */
#pragma once

#include <bearssl_hash.h>

extern const br_hash_class nsgx_bearssl_sha256;
