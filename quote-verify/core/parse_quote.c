#include "abi/level.h"
#include "quote-verify/core/evidence.h"

#include <string.h>

bool nsgx_looks_like_quote(nsgx_bytes_t bytes) {
    const struct nsgx_quote_header *header = (const void *)bytes.data;
    return bytes.size >= sizeof *header &&
           memcmp(header->vendor, NSGX_QUOTE_VENDOR, sizeof header->vendor) == 0;
}

static bool check_header(const struct nsgx_quote_header *header, nsgx_finding_t *format) {
    if (header->format != NSGX_QUOTE_FORMAT)
        return nsgx_refuse(format, "the quote has format %u; this verifier reads format %u", header->format,
                           NSGX_QUOTE_FORMAT);
    if (header->frame_version != NSGX_QUOTE_FRAME_VERSION || header->key_type != NSGX_QUOTE_KEY_TYPE_P256 ||
        header->tee_type != 0 || header->pce_svn != 0 || header->reserved != 0)
        return nsgx_refuse(format, "a fixed field of the quote's header has the wrong value");
    if (header->root < NSGX_QUOTE_ROOT_SNP || header->root > NSGX_QUOTE_ROOT_SIMULATED)
        return nsgx_refuse(format, "the quote's root of trust is of unknown kind %u", header->root);
    if (header->level >= NSGX_LEVEL_COUNT)
        return nsgx_refuse(format, "the quote claims unknown level %u", header->level);
    return true;
}

static bool check_frame(nsgx_bytes_t bytes, nsgx_finding_t *format) {
    const struct nsgx_quote_frame *frame = (const void *)bytes.data;
    if (bytes.size < sizeof *frame)
        return nsgx_refuse(format, "%zu bytes are too few for a quote", bytes.size);
    if (!nsgx_looks_like_quote(bytes))
        return nsgx_refuse(format, "not a NestedSGX quote: its vendor field is %s",
                           nsgx_hex_words(frame->header.vendor, sizeof frame->header.vendor).text);
    if (!check_header(&frame->header, format))
        return false;
    const size_t end = NSGX_QUOTE_REST_OFFSET + (size_t)frame->rest_size;
    if (end > bytes.size)
        return nsgx_refuse(format, "the quote is cut short: it has %zu of its %zu bytes", bytes.size, end);
    if (end != sizeof *frame + (size_t)frame->certification_size)
        return nsgx_refuse(format, "the quote's lengths disagree");
    /* Intel's daemon hands out whole buffers, so callers pass on more than the quote. */
    if (!nsgx_all_zero(bytes.data + end, bytes.size - end))
        return nsgx_refuse(format, "other data follows the quote");
    if (frame->nonce_size != sizeof frame->nonce ||
        frame->certification_type != NSGX_QUOTE_CERTIFICATION_TYPE ||
        !nsgx_all_zero(frame->pck_signature, sizeof frame->pck_signature))
        return nsgx_refuse(format, "a fixed field of the quote's signature data has the wrong value");
    return true;
}

static bool split_records(nsgx_bytes_t rest, nsgx_bytes_t *records, nsgx_finding_t *format) {
    uint32_t previous = 0;
    while (!nsgx_all_zero(rest.data, rest.size)) {
        const struct nsgx_quote_record *record = (const void *)rest.data;
        if (rest.size < sizeof *record || record->tag == 0)
            return nsgx_refuse(format, "the quote's padding is not zero");
        if (record->tag <= previous || record->tag >= NSGX_RECORD_LIMIT)
            return nsgx_refuse(format, "record %u of the quote is unknown, repeated or out of order",
                               record->tag);
        if (record->size == 0 || record->size > rest.size - sizeof *record)
            return nsgx_refuse(format, "record %u of the quote has a wrong size", record->tag);
        records[record->tag] = (nsgx_bytes_t){rest.data + sizeof *record, record->size};
        rest.data += sizeof *record + record->size;
        rest.size -= sizeof *record + record->size;
        previous = record->tag;
    }
    return true;
}

static bool has_any(const nsgx_bytes_t *records, int first, int last) {
    while (first <= last && records[first].size == 0)
        first++;
    return first <= last;
}

static bool take_snp_records(const nsgx_bytes_t *records, struct quote *quote, nsgx_finding_t *format) {
    const nsgx_bytes_t report = records[NSGX_RECORD_SNP_REPORT];
    if (report.size != sizeof *quote->snp.report ||
        has_any(records, NSGX_RECORD_SIMULATED, NSGX_RECORD_LIMIT - 1))
        return nsgx_refuse(format, "the quote names an SNP root, but its records are not those of one");
    quote->snp.report = (const void *)report.data;
    memcpy(quote->snp.certificates, &records[NSGX_RECORD_LEAF], sizeof quote->snp.certificates);
    quote->root_signed = (nsgx_bytes_t){report.data, NSGX_SNP_SIGNED_SIZE};
    quote->root_binds = quote->snp.report->report_data;
    return nsgx_check_report_format(quote->snp.report, format);
}

static bool take_tpm_records(const nsgx_bytes_t *records, struct quote *quote, nsgx_finding_t *format) {
    if (records[NSGX_RECORD_SNP_REPORT].size != 0 || records[NSGX_RECORD_SIMULATED].size != 0)
        return nsgx_refuse(format, "the quote names a TPM root, but its records are not those of one");
    quote->root_signed = records[NSGX_RECORD_TPM_QUOTE];
    return nsgx_parse_tpm_records(records, &quote->tpm, format);
}

static bool take_simulated_record(const nsgx_bytes_t *records, struct quote *quote, nsgx_finding_t *format) {
    for (int tag = 1; tag < NSGX_RECORD_LIMIT; tag++) {
        if (records[tag].size != (tag == NSGX_RECORD_SIMULATED ? NSGX_BINDING_SIZE : 0))
            return nsgx_refuse(format,
                               "the quote names a simulated root, but its records are not those of one");
    }
    quote->root_signed = records[NSGX_RECORD_SIMULATED];
    quote->root_binds = quote->root_signed.data;
    return true;
}

bool nsgx_parse_quote(nsgx_bytes_t bytes, struct quote *quote, nsgx_finding_t *format) {
    if (!check_frame(bytes, format))
        return false;
    *quote = (struct quote){.frame = (const void *)bytes.data};
    const nsgx_bytes_t certification = {bytes.data + sizeof *quote->frame, quote->frame->certification_size};
    nsgx_bytes_t records[NSGX_RECORD_LIMIT] = {{0}};
    if (!split_records(certification, records, format))
        return false;
    const uint8_t root = quote->frame->header.root;
    const bool complete = root == NSGX_QUOTE_ROOT_SNP   ? take_snp_records(records, quote, format)
                          : root == NSGX_QUOTE_ROOT_TPM ? take_tpm_records(records, quote, format)
                                                        : take_simulated_record(records, quote, format);
    return complete && nsgx_pass(format, "a NestedSGX quote, format %u", NSGX_QUOTE_FORMAT);
}

void nsgx_read_enclave_claims(const struct nsgx_quote_frame *frame, nsgx_claims_t *claims) {
    const sgx_report_body_t body = frame->enclave;
    nsgx_enclave_claims_t *enclave = &claims->enclave;
    claims->has_enclave = 1;
    enclave->level = frame->header.level;
    enclave->debug = (body.attributes.flags & SGX_FLAGS_DEBUG) != 0;
    enclave->product_id = body.isv_prod_id;
    enclave->svn = body.isv_svn;
    enclave->attributes = body.attributes.flags;
    enclave->xfrm = body.attributes.xfrm;
    enclave->config_svn = body.config_svn;
    enclave->monitor_svn = frame->header.monitor_svn;
    memcpy(enclave->mrenclave, body.mr_enclave.m, sizeof enclave->mrenclave);
    memcpy(enclave->mrsigner, body.mr_signer.m, sizeof enclave->mrsigner);
    memcpy(enclave->config_id, body.config_id, sizeof enclave->config_id);
    memcpy(enclave->report_data, body.report_data.d, sizeof enclave->report_data);
    memcpy(enclave->platform_nonce, frame->nonce, sizeof enclave->platform_nonce);
}
