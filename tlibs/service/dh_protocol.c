#include "dh_protocol.h"

#include "tlibs/crypto/secret.h"

#include <sgx_utils.h>

/* Public keys and the description all have the size of a report's data. */
enum {
    ITEM_SIZE = SGX_REPORT_DATA_SIZE
};
_Static_assert(sizeof(sgx_ec256_public_t) == ITEM_SIZE, "");

static sgx_report_data_t hash_pair(const void *first, const void *second) {
    uint8_t both[2 * ITEM_SIZE];
    memcpy(both, first, ITEM_SIZE);
    memcpy(both + ITEM_SIZE, second, ITEM_SIZE);
    sgx_report_data_t data = {0};
    sgx_sha256_msg(both, sizeof both, (sgx_sha256_hash_t *)data.d);
    return data;
}

static sgx_status_t make_mac(const dh_transcript *transcript, const void *first, uint32_t first_size,
                             const void *second, uint32_t second_size, uint8_t mac[SGX_DH_MAC_SIZE]) {
    sgx_cmac_state_handle_t cmac = NULL;
    sgx_status_t status = sgx_cmac128_init(&transcript->mac_key, &cmac);
    if (status != SGX_SUCCESS)
        return status;
    status = sgx_cmac128_update(first, first_size, cmac);
    if (status == SGX_SUCCESS && second_size > 0)
        status = sgx_cmac128_update(second, second_size, cmac);
    if (status == SGX_SUCCESS)
        status = sgx_cmac128_final(cmac, (sgx_cmac_128bit_tag_t *)mac);
    sgx_cmac128_close(cmac);
    return status;
}

/* One side's view of a message: what the report must say, and what the MAC covers. */
typedef struct {
    sgx_report_data_t data;
    const void *first;
    uint32_t first_size;
    const void *second;
    uint32_t second_size;
} binding;

/* Messages are packed, so their reports are passed as bytes. */
static sgx_status_t bind(const dh_transcript *transcript, const binding *bound,
                         const sgx_target_info_t *target, void *report, uint8_t mac[SGX_DH_MAC_SIZE]) {
    sgx_report_t made;
    const sgx_status_t status = sgx_create_report(target, &bound->data, &made);
    if (status != SGX_SUCCESS)
        return status;
    memcpy(report, &made, sizeof made);
    return make_mac(transcript, bound->first, bound->first_size, bound->second, bound->second_size, mac);
}

static sgx_status_t check(const dh_transcript *transcript, const binding *bound, sgx_report_t report,
                          const uint8_t mac[SGX_DH_MAC_SIZE]) {
    uint8_t expected[SGX_DH_MAC_SIZE];
    const sgx_status_t status =
        make_mac(transcript, bound->first, bound->first_size, bound->second, bound->second_size, expected);
    if (status != SGX_SUCCESS)
        return status;
    if (!nsgx_secrets_equal(expected, mac, sizeof expected) ||
        memcmp(&report.body.report_data, &bound->data, sizeof bound->data) != 0)
        return SGX_ERROR_MAC_MISMATCH;
    return sgx_verify_report(&report);
}

/* ---- Addressing a report to the peer ---- */

/* The fields of a report that make up a target, in order, each aligned to its size. An entry holds the
 * offset in the report (-1 for a gap) above four bits of log2 of the size. */
typedef struct {
    char name[6];
    uint8_t version;
    uint8_t revision;
    uint8_t reserved;
    uint8_t field_count;
    int16_t fields[27];
} description;
_Static_assert(sizeof(description) == ITEM_SIZE, "");

#define FIELD(name, log_size) (offsetof(sgx_report_body_t, name) << 4 | (log_size))

static const description our_description = {
    .name = {'S', 'G', 'X', ' ', 'L', 'A'},
    .version = 2,
    .field_count = 6,
    .fields = {FIELD(mr_enclave, 5), FIELD(attributes, 4), FIELD(reserved1, 0), FIELD(config_svn, 1),
               FIELD(misc_select, 2), FIELD(config_id, 6)},
};

static bool make_target(const description *layout, const void *report, sgx_target_info_t *target) {
    if (layout->revision != 0 || layout->reserved != 0 ||
        layout->field_count > sizeof layout->fields / sizeof *layout->fields)
        return false;
    memset(target, 0, sizeof *target);
    size_t end = 0;
    for (size_t i = 0; i < layout->field_count; i++) {
        const size_t size = (size_t)1 << (layout->fields[i] & 15);
        const int offset = layout->fields[i] >> 4;
        const size_t start = (end + size - 1) & -size;
        end = start + size;
        if (end > sizeof *target || offset < -1 || (offset >= 0 && offset + size > sizeof(sgx_report_t)))
            return false;
        __builtin_ia32_lfence();
        if (offset >= 0)
            memcpy((uint8_t *)target + start, (const uint8_t *)report + offset, size);
    }
    return true;
}

static sgx_status_t answer(const dh_transcript *transcript, const binding *bound, const description *layout,
                           const sgx_dh_msg2_t *msg2, sgx_dh_msg3_t *msg3) {
    sgx_target_info_t target;
    if (!make_target(layout, &msg2->report, &target))
        return SGX_ERROR_INVALID_PARAMETER;
    return bind(transcript, bound, &target, &msg3->msg3_body.report, msg3->cmac);
}

/* ---- Version 1 ---- */

static const uint8_t cmac_kdf_id[2] = {1, 0};

static binding v1_msg2(const dh_transcript *transcript, const sgx_dh_msg2_t *msg2) {
    binding bound = {.data = hash_pair(&transcript->responder_key, &transcript->initiator_key),
                     .first = &msg2->report,
                     .first_size = sizeof msg2->report};
    memcpy(bound.data.d + SGX_SHA256_HASH_SIZE, cmac_kdf_id, sizeof cmac_kdf_id);
    return bound;
}

static binding v1_msg3(const dh_transcript *transcript, const sgx_dh_msg3_t *msg3) {
    return (binding){.data = hash_pair(&transcript->initiator_key, &transcript->responder_key),
                     .first = &msg3->msg3_body,
                     .first_size = sizeof msg3->msg3_body + msg3->msg3_body.additional_prop_length};
}

static sgx_status_t v1_make_msg2(const dh_transcript *transcript, const sgx_target_info_t *responder,
                                 sgx_dh_msg2_t *msg2) {
    const binding bound = v1_msg2(transcript, msg2);
    return bind(transcript, &bound, responder, &msg2->report, msg2->cmac);
}

static sgx_status_t v1_check_msg2(const dh_transcript *transcript, const sgx_dh_msg2_t *msg2) {
    if (memcmp(msg2->report.body.report_data.d + SGX_SHA256_HASH_SIZE, cmac_kdf_id, sizeof cmac_kdf_id) != 0)
        return SGX_ERROR_KDF_MISMATCH;
    const binding bound = v1_msg2(transcript, msg2);
    return check(transcript, &bound, msg2->report, msg2->cmac);
}

static sgx_status_t v1_make_msg3(const dh_transcript *transcript, const sgx_dh_msg2_t *msg2,
                                 sgx_dh_msg3_t *msg3) {
    const binding bound = v1_msg3(transcript, msg3);
    return answer(transcript, &bound, &our_description, msg2, msg3);
}

static sgx_status_t v1_check_msg3(const dh_transcript *transcript, const sgx_dh_msg3_t *msg3) {
    const binding bound = v1_msg3(transcript, msg3);
    return check(transcript, &bound, msg3->msg3_body.report, msg3->cmac);
}

const dh_protocol nsgx_dh_version1 = {v1_make_msg2, v1_check_msg2, v1_make_msg3, v1_check_msg3};

/* ---- Version 2 ---- */

static description description_in(const sgx_dh_msg2_t *msg2) {
    description sent;
    memcpy(&sent, &msg2->report.body.report_data, sizeof sent);
    return sent;
}

static binding v2_msg2(const dh_transcript *transcript, const description *layout) {
    return (binding){.data = hash_pair(layout, &transcript->initiator_key),
                     .first = &transcript->initiator_key,
                     .first_size = ITEM_SIZE};
}

static binding v2_msg3(const dh_transcript *transcript, const description *layout,
                       const sgx_dh_msg3_t *msg3) {
    return (binding){.data = hash_pair(&transcript->responder_key, layout),
                     .first = msg3->msg3_body.additional_prop,
                     .first_size = msg3->msg3_body.additional_prop_length,
                     .second = &transcript->responder_key,
                     .second_size = ITEM_SIZE};
}

static sgx_status_t v2_make_msg2(const dh_transcript *transcript, const sgx_target_info_t *responder,
                                 sgx_dh_msg2_t *msg2) {
    const binding bound = v2_msg2(transcript, &our_description);
    const sgx_status_t status = bind(transcript, &bound, responder, &msg2->report, msg2->cmac);
    memcpy(&msg2->report.body.report_data, &our_description, sizeof our_description);
    return status;
}

static sgx_status_t v2_check_msg2(const dh_transcript *transcript, const sgx_dh_msg2_t *msg2) {
    const description sent = description_in(msg2);
    if (memcmp(&sent, &our_description, offsetof(description, revision)) != 0)
        return SGX_ERROR_KDF_MISMATCH;
    const binding bound = v2_msg2(transcript, &sent);
    sgx_report_t as_made = msg2->report;
    as_made.body.report_data = bound.data;
    return check(transcript, &bound, as_made, msg2->cmac);
}

static sgx_status_t v2_make_msg3(const dh_transcript *transcript, const sgx_dh_msg2_t *msg2,
                                 sgx_dh_msg3_t *msg3) {
    const description sent = description_in(msg2);
    const binding bound = v2_msg3(transcript, &sent, msg3);
    return answer(transcript, &bound, &sent, msg2, msg3);
}

static sgx_status_t v2_check_msg3(const dh_transcript *transcript, const sgx_dh_msg3_t *msg3) {
    const binding bound = v2_msg3(transcript, &our_description, msg3);
    return check(transcript, &bound, msg3->msg3_body.report, msg3->cmac);
}

const dh_protocol nsgx_dh_version2 = {v2_make_msg2, v2_check_msg2, v2_make_msg3, v2_check_msg3};
