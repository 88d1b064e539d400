/* libsgx_quote_ex: quoting with a named key. It asks the app's monitor, and needs no daemon.
 *
 * There is one key. Its own name, the name of Intel's ECDSA P-256 key and NULL all mean it; any other name
 * gives SGX_ERROR_UNSUPPORTED_ATT_KEY_ID. */
#ifndef _SGX_UAE_QUOTE_EX_H_
#define _SGX_UAE_QUOTE_EX_H_

#include <stddef.h>
#include <stdint.h>

#include "sgx_defs.h"
#include "sgx_error.h"
#include "sgx_quote.h"
#include "sgx_urts.h"

NSGX_BEGIN_C

sgx_status_t SGXAPI sgx_get_supported_att_key_id_num(uint32_t *count);
sgx_status_t SGXAPI sgx_get_supported_att_key_ids(sgx_att_key_id_ext_t *keys, uint32_t count);

/* Picks the first usable name from an sgx_ql_att_key_id_list_t; with no list, the key's own. */
sgx_status_t SGXAPI sgx_select_att_key_id(const uint8_t *list, uint32_t list_size, sgx_att_key_id_t *key);

/* Gives the target for sgx_create_report, and the size of the key's hash. Unless `hash` is NULL, it also
 * gives the hash, for which `*hash_size` is the room. */
sgx_status_t SGXAPI sgx_init_quote_ex(const sgx_att_key_id_t *key, sgx_target_info_t *target,
                                      size_t *hash_size, uint8_t *hash);

sgx_status_t SGXAPI sgx_get_quote_size_ex(const sgx_att_key_id_t *key, uint32_t *size);

/* As nsgx_get_quote (nsgx_quote.h), without a platform nonce. */
sgx_status_t SGXAPI sgx_get_quote_ex(const sgx_report_t *report, const sgx_att_key_id_t *key,
                                     sgx_qe_report_info_t *report_info, uint8_t *quote, uint32_t size);

NSGX_END_C

#endif
