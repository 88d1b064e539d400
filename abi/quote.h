/* The quote, format 1. The monitor writes it; a verifier trusts none of it until it is checked.
 *
 * The frame is Intel's ECDSA quote, version 3, because programs read the enclave's report straight out of
 * it. The vendor and the certification type are ours, so Intel's verifier refuses it.
 *
 * Trust runs from the root evidence, which holds the binding (below), to the attestation key (AIK), which
 * signs the header and the enclave's report. Numbers are little-endian; curve points and signatures are
 * big-endian. */
#ifndef NSGX_ABI_QUOTE_H
#define NSGX_ABI_QUOTE_H

#include <assert.h>
#include <nsgx_quote.h>
#include <stddef.h>
#include <stdint.h>

#define NSGX_QUOTE_FRAME_VERSION 3
#define NSGX_QUOTE_KEY_TYPE_P256 2
#define NSGX_QUOTE_VENDOR "NestedSGX-quote1"
#define NSGX_QUOTE_FORMAT 1
#define NSGX_QUOTE_CERTIFICATION_TYPE 0x4E01

enum nsgx_quote_root {
    NSGX_QUOTE_ROOT_SNP = 1,
    NSGX_QUOTE_ROOT_TPM = 2,
    NSGX_QUOTE_ROOT_SIMULATED = 3
};

struct __attribute__((packed)) nsgx_quote_header {
    uint16_t frame_version;
    uint16_t key_type;
    uint32_t tee_type; /* 0 */
    uint16_t monitor_svn;
    uint16_t pce_svn; /* 0 */
    uint8_t vendor[16];
    uint8_t format;
    uint8_t root;  /* enum nsgx_quote_root */
    uint8_t level; /* enum nsgx_level */
    uint8_t reserved;
    /* The start of SHA-256 over the root evidence's signed bytes. It stops a third party from pairing the
     * quote with another report that binds the same key. */
    uint8_t evidence_digest[16];
};

struct __attribute__((packed)) nsgx_quote_frame {
    struct nsgx_quote_header header;
    sgx_report_body_t enclave;
    uint32_t rest_size;    /* of all that follows, padding included */
    uint8_t signature[64]; /* r, s: the AIK over SHA-256 of `header` and `enclave` */
    uint8_t aik[64];       /* x, y on P-256 */
    sgx_report_body_t monitor;
    uint8_t pck_signature[64]; /* zeros */
    uint16_t nonce_size;
    uint8_t nonce[NSGX_QUOTE_NONCE_SIZE]; /* the platform nonce, or zeros beside cached root evidence */
    uint16_t certification_type;
    uint32_t certification_size; /* of the records and the zeros after them */
};

#define NSGX_QUOTE_SIGNED_SIZE offsetof(struct nsgx_quote_frame, rest_size)
#define NSGX_QUOTE_REST_OFFSET offsetof(struct nsgx_quote_frame, signature)

/* Records follow the frame, unaligned, in rising order of tag. */
struct __attribute__((packed)) nsgx_quote_record {
    uint32_t tag;
    uint32_t size;
};

enum nsgx_quote_tag {
    NSGX_RECORD_SNP_REPORT = 1,
    /* The certificates of the key that signed the root evidence, in DER, each present if the monitor had it.
     * The root counts only if pinned. */
    NSGX_RECORD_LEAF = 2,
    NSGX_RECORD_INTERMEDIATE = 3,
    NSGX_RECORD_ROOT = 4,
    /* The bare binding. Nothing vouches for it. */
    NSGX_RECORD_SIMULATED = 5,
    /* A TPM's evidence (abi/tpm.h). */
    NSGX_RECORD_TPM_QUOTE = 6,     /* TPMS_ATTEST */
    NSGX_RECORD_TPM_SIGNATURE = 7, /* TPMT_SIGNATURE */
    NSGX_RECORD_TPM_KEY = 8,       /* SubjectPublicKeyInfo */
    NSGX_RECORD_TPM_PCRS = 9,      /* the quoted values, in rising order */
    NSGX_RECORD_TPM_BEFORE = 10,   /* the key PCR before the monitor extended it */
    NSGX_RECORD_LIMIT
};

/* The binding is this tag, then SHA-384 of struct nsgx_binding_input. An SVSM gives its guest VMPL0 reports
 * over SHA-512 of bytes that the guest picks; the literal tag keeps those from passing for ours. */
#define NSGX_BINDING_TAG "NestedSGX-AIK-v1"
#define NSGX_BINDING_TAG_SIZE 16
#define NSGX_BINDING_SIZE 64

struct __attribute__((packed)) nsgx_binding_input {
    uint8_t header[offsetof(struct nsgx_quote_header, evidence_digest)];
    uint8_t aik[64];
    sgx_report_body_t monitor;
    uint8_t nonce[NSGX_QUOTE_NONCE_SIZE];
};

static inline void nsgx_gather_binding_input(const struct nsgx_quote_frame *frame,
                                             struct nsgx_binding_input *input) {
    __builtin_memcpy(input->header, &frame->header, sizeof input->header);
    __builtin_memcpy(input->aik, frame->aik, sizeof input->aik);
    input->monitor = frame->monitor;
    __builtin_memcpy(input->nonce, frame->nonce, sizeof input->nonce);
}

/* The monitor's identity where SGX has the quoting enclave's. These are not hashes of anything, so no
 * enclave can have them, and none can get the key for reports that are aimed at the monitor. */
#define NSGX_MONITOR_MRENCLAVE "NestedSGX monitor: quoting, v1. "
#define NSGX_MONITOR_MRSIGNER "NestedSGX monitor: not a signer."
#define NSGX_MONITOR_PRODUCT 1
#define NSGX_MONITOR_SVN 1

/* The same for every monitor, so one may quote a report that was made under another with the same root key.
 */
static inline sgx_target_info_t nsgx_monitor_target(void) {
    sgx_target_info_t target;
    __builtin_memset(&target, 0, sizeof target);
    __builtin_memcpy(target.mr_enclave.m, NSGX_MONITOR_MRENCLAVE, sizeof target.mr_enclave.m);
    target.attributes.flags = SGX_FLAGS_INITTED | SGX_FLAGS_MODE64BIT;
    target.attributes.xfrm = SGX_XFRM_LEGACY;
    return target;
}

/* An attested TLS certificate is self-signed and holds a quote in the extension that Intel's library uses.
 * The enclave's report data is SHA-256 of the certificate's SubjectPublicKeyInfo, then 32 zeros. */
#define NSGX_QUOTE_EXTENSION_OID "1.2.840.113741.1.13.1"

static_assert(sizeof NSGX_MONITOR_MRENCLAVE == 33 && sizeof NSGX_MONITOR_MRSIGNER == 33, "identity");
static_assert(offsetof(struct nsgx_quote_frame, enclave) == 48, "Intel's frame");
static_assert(offsetof(struct nsgx_quote_frame, signature) == 436, "Intel's frame");
static_assert(offsetof(struct nsgx_quote_frame, monitor) == 564, "Intel's frame");
static_assert(offsetof(struct nsgx_quote_frame, nonce_size) == 1012, "Intel's frame");
static_assert(sizeof(struct nsgx_quote_frame) == 1052, "Intel's frame");
static_assert(sizeof(struct nsgx_binding_input) == 512, "binding");

#endif
