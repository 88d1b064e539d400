/* Hints, version 1: KEYID is 16 random bytes, then two bytes per field below. Each pair is the start of the
 * field's CMAC under the random bytes. Hints decide only what is logged, never whether a blob opens. */
#include "seal_hints.h"

#include "trts/runtime.h"

#include <sgx_spinlock.h>
#include <sgx_tcrypto.h>
#include <sgx_utils.h>

#include <string.h>

enum field {
    MARKER,
    SIGNER,
    MEASUREMENT,
    PRODUCT,
    ATTRIBUTES,
    KSS_PRODUCT,
    CONFIGURATION,
    ROOT_KEY, /* last, since its fingerprint also depends on the product */
    FIELDS
};

enum {
    SALT_SIZE = 16,
    HINT_SIZE = 2
};
_Static_assert(SALT_SIZE + FIELDS * HINT_SIZE == SGX_KEYID_SIZE, "the hints fill the KEYID");

#define CANNOT_UNSEAL "cannot unseal: "

static const char *const differences[FIELDS] = {
    [MARKER] =
        CANNOT_UNSEAL "this is a debug enclave, and the blob was sealed by a release enclave or another "
                      "SDK, or its KEYID was changed",
    [SIGNER] = CANNOT_UNSEAL "MRSIGNER differs: the blob was sealed by an enclave signed with another key",
    [MEASUREMENT] =
        CANNOT_UNSEAL "MRENCLAVE differs: the blob is sealed to another enclave, or another build",
    [PRODUCT] = CANNOT_UNSEAL "ISVPRODID differs: the blob was sealed under another <ProdID>",
    [ATTRIBUTES] = CANNOT_UNSEAL "the attributes or MISCSELECT differ, within the blob's masks",
    [KSS_PRODUCT] = CANNOT_UNSEAL "ISVFAMILYID or ISVEXTPRODID differs",
    [CONFIGURATION] = CANNOT_UNSEAL "CONFIGID differs: the blob was sealed under another configuration",
    [ROOT_KEY] = CANNOT_UNSEAL "the root key differs: the blob comes from another machine, user or "
                               "NSGX_STATE_DIR, or from a release enclave in shared mode",
};

static bool is_debug(void) {
    return (sgx_self_report()->body.attributes.flags & SGX_FLAGS_DEBUG) != 0;
}

/* A key that seals nothing, and depends on no more of the enclave than its product and debug setting. */
static const uint8_t *root_key_witness(void) {
    static const sgx_key_request_t request = {.key_name = SGX_KEYSELECT_SEAL,
                                              .key_id = {"NestedSGX seal hints"}};
    static sgx_key_128bit_t witness;
    static bool ready;
    static sgx_spinlock_t lock = SGX_SPINLOCK_INITIALIZER;
    sgx_spin_lock(&lock);
    if (!ready)
        ready = sgx_get_key(&request, &witness) == SGX_SUCCESS;
    sgx_spin_unlock(&lock);
    return witness;
}

/* Fills `value`, which starts as zero, with as much of the field as the request's key depends on. */
static void read_field(enum field field, const sgx_key_request_t *request, uint8_t value[SGX_CONFIGID_SIZE]) {
    const sgx_report_body_t *self = &sgx_self_report()->body;
    const uint16_t policy = request->key_policy;
    switch (field) {
    case SIGNER:
        if (policy & SGX_KEYPOLICY_MRSIGNER)
            memcpy(value, &self->mr_signer, sizeof self->mr_signer);
        break;
    case MEASUREMENT:
        if (policy & SGX_KEYPOLICY_MRENCLAVE)
            memcpy(value, &self->mr_enclave, sizeof self->mr_enclave);
        break;
    case PRODUCT:
        if (!(policy & SGX_KEYPOLICY_NOISVPRODID))
            memcpy(value, &self->isv_prod_id, sizeof self->isv_prod_id);
        break;
    case ATTRIBUTES: {
        const uint64_t masked[] = {self->attributes.flags & request->attribute_mask.flags,
                                   self->attributes.xfrm & request->attribute_mask.xfrm,
                                   self->misc_select & request->misc_mask};
        memcpy(value, masked, sizeof masked);
        break;
    }
    case KSS_PRODUCT:
        if (policy & SGX_KEYPOLICY_ISVFAMILYID)
            memcpy(value, self->isv_family_id, sizeof self->isv_family_id);
        if (policy & SGX_KEYPOLICY_ISVEXTPRODID)
            memcpy(value + sizeof self->isv_family_id, self->isv_ext_prod_id, sizeof self->isv_ext_prod_id);
        break;
    case CONFIGURATION:
        if (policy & SGX_KEYPOLICY_CONFIGID)
            memcpy(value, self->config_id, sizeof self->config_id);
        break;
    case ROOT_KEY:
        if (!(policy & SGX_KEYPOLICY_NOISVPRODID))
            memcpy(value, root_key_witness(), sizeof(sgx_key_128bit_t));
        break;
    default:
        break;
    }
}

static void compute_hint(enum field field, const sgx_key_request_t *request, uint8_t hint[HINT_SIZE]) {
    uint8_t message[2 + SGX_CONFIGID_SIZE] = {1 /* the version */, field};
    read_field(field, request, message + 2);
    sgx_cmac_128bit_tag_t tag;
    sgx_rijndael128_cmac_msg((const sgx_cmac_128bit_key_t *)request->key_id.id, message, sizeof message,
                             &tag);
    memcpy(hint, tag, HINT_SIZE);
}

void nsgx_add_seal_hints(sgx_key_request_t *request) {
    if (!is_debug())
        return;
    for (enum field field = MARKER; field < FIELDS; field++)
        compute_hint(field, request, request->key_id.id + SALT_SIZE + field * HINT_SIZE);
}

static const char *first_difference(const sgx_key_request_t *request) {
    for (enum field field = MARKER; field < FIELDS; field++) {
        uint8_t ours[HINT_SIZE];
        compute_hint(field, request, ours);
        if (memcmp(ours, request->key_id.id + SALT_SIZE + field * HINT_SIZE, HINT_SIZE) != 0)
            return differences[field];
    }
    if (request->key_policy & SGX_KEYPOLICY_NOISVPRODID)
        return CANNOT_UNSEAL "the identity matches, so the blob was changed or comes from another root key";
    return CANNOT_UNSEAL "the identity and root key match, so the blob was changed or cut short";
}

static const char *cause(const sgx_key_request_t *request, sgx_status_t status) {
    if (request == NULL)
        return CANNOT_UNSEAL "this is not a sealed blob, or its header was changed";
    switch (status) {
    case SGX_ERROR_MAC_MISMATCH:
        return first_difference(request);
    case SGX_ERROR_INVALID_ISVSVN:
        return request->isv_svn > sgx_self_report()->body.isv_svn
                   ? CANNOT_UNSEAL "ISVSVN is too low: the blob was sealed by a later version of the enclave"
                   : CANNOT_UNSEAL "CONFIGSVN is too low: the blob was sealed under a later configuration";
    case SGX_ERROR_INVALID_CPUSVN:
        return CANNOT_UNSEAL "CPUSVN is too low: the blob was sealed on a later platform, or on SGX hardware";
    case SGX_ERROR_INVALID_PARAMETER:
        return CANNOT_UNSEAL "the blob needs KSS, which this enclave lacks, or its header was changed";
    case SGX_ERROR_OUT_OF_MEMORY:
        return CANNOT_UNSEAL "the heap is full";
    default:
        return CANNOT_UNSEAL "the monitor refused the sealing key";
    }
}

void nsgx_explain_unseal_failure(const sgx_key_request_t *request, sgx_status_t status) {
    if (is_debug())
        nsgx_debug_log(cause(request, status));
}

void nsgx_explain_seal_failure(void) {
    nsgx_debug_log("cannot seal: the key policy needs KSS; set <EnableKSS> to 1");
}
