/* The second and third messages of local attestation, in both of Intel's versions. A is the responder's
 * public key and B the initiator's; SMK is a MAC key derived from their shared secret.
 *
 *             the report's data                 the CMAC under SMK covers
 *   v1 msg2   SHA-256(A, B), KDF id             the report
 *   v1 msg3   SHA-256(B, A)                     the report, the length of the properties, the properties
 *   v2 msg2   SHA-256(description, B)           B
 *   v2 msg3   SHA-256(A, description)           the properties, A
 *
 * Version 2 sends its description of the protocol in place of msg2's report data. */
#pragma once

#include <sgx_dh.h>

typedef struct {
    sgx_ec256_public_t responder_key;
    sgx_ec256_public_t initiator_key;
    sgx_key_128bit_t mac_key;
} dh_transcript;

typedef struct {
    sgx_status_t (*make_msg2)(const dh_transcript *, const sgx_target_info_t *responder, sgx_dh_msg2_t *);
    sgx_status_t (*check_msg2)(const dh_transcript *, const sgx_dh_msg2_t *);
    sgx_status_t (*make_msg3)(const dh_transcript *, const sgx_dh_msg2_t *, sgx_dh_msg3_t *);
    sgx_status_t (*check_msg3)(const dh_transcript *, const sgx_dh_msg3_t *);
} dh_protocol;

extern const dh_protocol nsgx_dh_version1;
extern const dh_protocol nsgx_dh_version2;
