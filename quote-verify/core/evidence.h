/* Parsing evidence. Nothing here says that it is genuine. */
#ifndef NSGX_CORE_EVIDENCE_H
#define NSGX_CORE_EVIDENCE_H

#include "abi/quote.h"
#include "abi/snp.h"
#include "quote-verify/core/findings.h"

#define NSGX_CARRIED_CERTIFICATES 3

/* The pointers lead into the caller's bytes. */
struct snp_evidence {
    const struct nsgx_snp_report *report;
    nsgx_bytes_t certificates[NSGX_CARRIED_CERTIFICATES];
    nsgx_bytes_t azure_runtime_data;
    uint32_t azure_hash_type;
};

struct tpm_evidence {
    nsgx_bytes_t quote; /* what the TPM signed */
    nsgx_bytes_t r, s;
    const uint8_t *key;        /* x, y */
    const uint8_t *event;      /* the qualifying data */
    const uint8_t *pcr_digest; /* what the TPM says that `pcr_values` hashes to */
    nsgx_bytes_t pcr_values;
    const uint8_t *before; /* the key PCR before the event */
    nsgx_bytes_t certificates[NSGX_CARRIED_CERTIFICATES];
    nsgx_tpm_claims_t claims;
};

/* The evidence of other roots than the header's is all zeros. */
struct quote {
    const struct nsgx_quote_frame *frame;
    struct snp_evidence snp;
    struct tpm_evidence tpm;
    nsgx_bytes_t root_signed;  /* what the header's digest covers */
    const uint8_t *root_binds; /* where the root evidence holds the binding; a TPM's holds only its hash */
};

bool nsgx_looks_like_quote(nsgx_bytes_t bytes);
bool nsgx_parse_quote(nsgx_bytes_t bytes, struct quote *quote, nsgx_finding_t *format);
void nsgx_read_enclave_claims(const struct nsgx_quote_frame *frame, nsgx_claims_t *claims);

/* `records` is indexed by tag. */
bool nsgx_parse_tpm_records(const nsgx_bytes_t *records, struct tpm_evidence *tpm, nsgx_finding_t *format);

bool nsgx_check_report_format(const struct nsgx_snp_report *report, nsgx_finding_t *format);
/* A bare report, or Azure's wrapping of one. */
bool nsgx_parse_report(nsgx_bytes_t bytes, struct snp_evidence *evidence, nsgx_finding_t *format);
/* Unknown if the report is too old to say, or names a processor that we do not know. */
nsgx_product_t nsgx_reported_product(const struct nsgx_snp_report *report);
nsgx_tcb_t nsgx_decode_tcb(const uint8_t bytes[8], nsgx_product_t product);
void nsgx_read_guest_claims(const struct snp_evidence *evidence, nsgx_product_t product,
                            nsgx_claims_t *claims);

#endif
