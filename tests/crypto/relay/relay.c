/* Calls a function of libsgx_tcrypto or libsgx_tservice by name, under the eye of observer.c. */
#include "observer.h"
#include "relay_t.h"
#include "rsa_probe.h"

#include <sgx_dh.h>
#include <sgx_secure_align_api.h>
#include <sgx_tcrypto.h>
#include <sgx_tseal.h>
#include <sgx_utils.h>

#include <string.h>

typedef void any_function(void);

/* On x86-64, integers and pointers travel alike, and a function ignores arguments beyond its own. */
typedef uint64_t ten_arguments(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                               uint64_t, uint64_t);

/* Encrypts a buffer onto itself, displaced by `shift` bytes. */
static sgx_status_t encrypt_shifted(const sgx_aes_gcm_128bit_key_t *key, uint8_t *buffer, uint32_t start,
                                    uint32_t size, int shift, sgx_aes_gcm_128bit_tag_t *tag) {
    return sgx_rijndael128GCM_encrypt(key, buffer + start, size, buffer + start + shift, *key, 12, NULL, 0,
                                      tag);
}

/* clang-format off */
#define F(name) {#name, (any_function *)(name)}
#define HASH(name) F(name##_msg), F(name##_init), F(name##_update), F(name##_get_hash), F(name##_close)
static const struct {
    const char *name;
    any_function *function;
} functions[] = {
    HASH(sgx_sha1), HASH(sgx_sha256), HASH(sgx_sha384),
    F(sgx_rijndael128GCM_encrypt), F(sgx_rijndael128GCM_decrypt), F(encrypt_shifted),
    F(sgx_aes_gcm128_enc_init), F(sgx_aes_gcm128_enc_update), F(sgx_aes_gcm128_enc_get_mac), F(sgx_aes_gcm_close),
    F(sgx_aes_ctr_encrypt), F(sgx_aes_ctr_decrypt),
    F(sgx_rijndael128_cmac_msg), F(sgx_cmac128_init), F(sgx_cmac128_update), F(sgx_cmac128_final),
    F(sgx_cmac128_close),
    F(sgx_hmac_sha256_msg), F(sgx_hmac256_init), F(sgx_hmac256_update), F(sgx_hmac256_final), F(sgx_hmac256_close),
    F(sgx_ecc256_open_context), F(sgx_ecc256_close_context), F(sgx_ecc256_create_key_pair),
    F(sgx_ecc256_calculate_pub_from_priv), F(sgx_calculate_ecdsa_priv_key), F(sgx_ecc256_check_point),
    F(sgx_ecc256_compute_shared_dhkey), F(sgx_ecdsa_sign), F(sgx_ecdsa_verify), F(sgx_ecdsa_verify_hash),
    F(sgx_rsa3072_sign), F(sgx_rsa3072_sign_ex), F(sgx_rsa3072_verify), F(sgx_create_rsa_key_pair),
    F(sgx_create_rsa_pub1_key), F(sgx_create_rsa_priv1_key), F(sgx_create_rsa_priv2_key), F(sgx_free_rsa_key),
    F(sgx_rsa_pub_encrypt_sha256), F(sgx_rsa_priv_decrypt_sha256),

    F(sgx_create_report), F(sgx_self_target), F(sgx_verify_report), F(sgx_verify_report2), F(sgx_get_key),
    F(sgx_calc_sealed_data_size), F(sgx_get_add_mac_txt_len), F(sgx_get_encrypt_txt_len), F(sgx_seal_data),
    F(sgx_seal_data_ex), F(sgx_unseal_data), F(sgx_mac_aadata), F(sgx_mac_aadata_ex), F(sgx_unmac_aadata),
    F(sgx_dh_init_session), F(sgx_dh_responder_gen_msg1), F(sgx_dh_responder_proc_msg2),
    F(sgx_LAv1_initiator_proc_msg1), F(sgx_LAv1_initiator_proc_msg3),
    F(sgx_LAv2_initiator_proc_msg1), F(sgx_LAv2_initiator_proc_msg3),
    F(sgx_aligned_malloc), F(sgx_aligned_free), F(sgx_get_aligned_ptr),

    F(watch_for), F(sightings), F(leave_on_stack), F(leave_on_heap), F(fail_allocation), F(live_blocks),
    F(search_statics), F(leave_in_statics), F(limit_heap), F(peak_heap),
#ifdef WITH_RSA_PROBE
    F(factorings), F(signatures_with_d), F(last_crt_input), F(spoil_crt_result),
#endif
};
/* clang-format on */

uint64_t relay_call(const char *name, uint64_t arguments[10], uint32_t offsets, uint8_t *memory,
                    size_t size) {
    (void)size;
    uint64_t *const a = arguments;
    for (int i = 0; i < 10; i++) {
        if (offsets & 1U << i)
            a[i] += (uintptr_t)memory;
    }
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(functions[i].name, name) == 0) {
            begin_observing();
            const uint64_t result = ((ten_arguments *)functions[i].function)(a[0], a[1], a[2], a[3], a[4],
                                                                             a[5], a[6], a[7], a[8], a[9]);
            end_observing();
            return result;
        }
    }
    abort();
}
