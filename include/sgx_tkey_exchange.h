/* The enclave's side of key exchange with a service provider (libsgx_tkey_exchange). Import
 * sgx_tkey_exchange.edl too: the app drives the exchange, by sgx_ukey_exchange.h. */
#ifndef _SGX_TKEY_EXCHANGE_H_
#define _SGX_TKEY_EXCHANGE_H_

#include "sgx.h"
#include "sgx_defs.h"
#include "sgx_key_exchange.h"
#include "sgx_tae_service.h" /* Older programs expect it here. */

NSGX_BEGIN_C

/* Makes the four keys from the shared secret, or gives SGX_ERROR_KDF_MISMATCH for an unknown `kdf_id`. */
typedef sgx_status_t (*sgx_ra_derive_secret_keys_t)(const sgx_ec256_dh_shared_t *secret, uint16_t kdf_id,
                                                    sgx_ec_key_128bit_t *smk, sgx_ec_key_128bit_t *sk,
                                                    sgx_ec_key_128bit_t *mk, sgx_ec_key_128bit_t *vk);

/* Starts an exchange with whoever holds the private half of `provider`. Build that key into the enclave:
 * one that the app supplies proves nothing. `use_pse` is ignored. */
sgx_status_t SGXAPI sgx_ra_init(const sgx_ec256_public_t *provider, int use_pse, sgx_ra_context_t *context);

/* The same, with `derive` in place of the standard derivation (kdf_id 1) unless it is null. */
sgx_status_t SGXAPI sgx_ra_init_ex(const sgx_ec256_public_t *provider, int use_pse,
                                   sgx_ra_derive_secret_keys_t derive, sgx_ra_context_t *context);

/* Copies a key to enclave memory. SGX_ERROR_INVALID_STATE until message 2 has been accepted. */
sgx_status_t SGXAPI sgx_ra_get_keys(sgx_ra_context_t context, sgx_ra_key_type_t type, sgx_ra_key_128_t *key);

/* Ends the exchange and wipes its keys. */
sgx_status_t SGXAPI sgx_ra_close(sgx_ra_context_t context);

NSGX_END_C

#endif
