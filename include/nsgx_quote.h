/* Quotes from the app's monitor, in libsgx_urts. The other quoting libraries rest on these. */
#ifndef NSGX_QUOTE_H
#define NSGX_QUOTE_H

#include "sgx_defs.h"
#include "sgx_error.h"
#include "sgx_quote.h"

/* Every quote is padded to this size, since callers ask for the size once. Gramine refuses more than 8192. */
#define NSGX_QUOTE_SIZE 7680
#define NSGX_QUOTE_NONCE_SIZE 32
#define NSGX_QUOTE_KEY_HASH_SIZE 32

NSGX_BEGIN_C

/* The target for sgx_create_report, and SHA-256 of the monitor's attestation key unless `key_hash` is NULL.
 */
sgx_status_t SGXAPI nsgx_get_quote_target(sgx_target_info_t *target, uint8_t *key_hash);

/* Quotes a report that an enclave made for that target; any other gives SGX_ERROR_MAC_MISMATCH. The rest of
 * a buffer larger than NSGX_QUOTE_SIZE is filled with zeros.
 *
 * A `platform_nonce` that is neither NULL nor zeros asks for a new SNP report over it, in place of the cached
 * one. That gives SGX_ERROR_BUSY more often than once in two seconds. `report_info` may be NULL. */
sgx_status_t SGXAPI nsgx_get_quote(const sgx_report_t *report, const uint8_t *platform_nonce,
                                   sgx_qe_report_info_t *report_info, uint8_t *quote, uint32_t size);

NSGX_END_C

#endif
