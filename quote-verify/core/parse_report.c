#include "quote-verify/core/evidence.h"

#include <string.h>

/* What an Azure confidential VM reads from its vTPM. The runtime data, which is JSON, follows. */
struct __attribute__((packed)) azure_wrapping {
    char magic[4];
    uint8_t header[28];
    struct nsgx_snp_report report;
    uint32_t size;
    uint32_t version;
    uint32_t report_type;
    uint32_t hash_type;
    uint32_t runtime_data_size;
};

enum {
    AZURE_REPORT_TYPE_SNP = 2
};

bool nsgx_check_report_format(const struct nsgx_snp_report *report, nsgx_finding_t *format) {
    if (report->version < NSGX_SNP_OLDEST_VERSION || report->version > NSGX_SNP_NEWEST_VERSION)
        return nsgx_refuse(format, "not an SNP report of version %u to %u: its version field is %u",
                           NSGX_SNP_OLDEST_VERSION, NSGX_SNP_NEWEST_VERSION, report->version);
    if ((report->key_info & NSGX_SNP_KEY_MASKED) != 0 ||
        NSGX_SNP_SIGNER(report->key_info) > NSGX_SNP_SIGNER_VLEK)
        return nsgx_refuse(format, "the SNP report is signed by neither a VCEK nor a VLEK (key info %#x)",
                           report->key_info);
    if (report->signature_algorithm != NSGX_SNP_ECDSA_P384_SHA384)
        return nsgx_refuse(format, "the SNP report has unknown signature algorithm %u",
                           report->signature_algorithm);
    if (!nsgx_all_zero(report->signature_padding, sizeof report->signature_padding))
        return nsgx_refuse(format, "the bytes after the SNP report's signature are not zero");
    return true;
}

static bool parse_azure_wrapping(nsgx_bytes_t bytes, struct snp_evidence *evidence, nsgx_finding_t *format) {
    const struct azure_wrapping *wrapping = (const void *)bytes.data;
    if (bytes.size < sizeof *wrapping || wrapping->runtime_data_size > bytes.size - sizeof *wrapping)
        return nsgx_refuse(format, "the Azure report is cut short at %zu bytes", bytes.size);
    if (wrapping->report_type != AZURE_REPORT_TYPE_SNP)
        return nsgx_refuse(format, "the Azure report has type %u, which is not SNP", wrapping->report_type);
    evidence->report = &wrapping->report;
    evidence->azure_runtime_data = (nsgx_bytes_t){bytes.data + sizeof *wrapping, wrapping->runtime_data_size};
    evidence->azure_hash_type = wrapping->hash_type;
    return nsgx_check_report_format(evidence->report, format) &&
           nsgx_pass(format, "an SNP report, version %u, in Azure's wrapping: it describes the paravisor",
                     evidence->report->version);
}

bool nsgx_parse_report(nsgx_bytes_t bytes, struct snp_evidence *evidence, nsgx_finding_t *format) {
    const size_t size = sizeof *evidence->report;
    *evidence = (struct snp_evidence){0};
    if (bytes.size >= 4 && memcmp(bytes.data, "HCLA", 4) == 0)
        return parse_azure_wrapping(bytes, evidence, format);
    if (nsgx_looks_like_quote(bytes))
        return nsgx_refuse(format, "this is a quote, not a bare SNP report");
    if (bytes.size < size || !nsgx_all_zero(bytes.data + size, bytes.size - size))
        return nsgx_refuse(format, "an SNP report has %zu bytes, not %zu", size, bytes.size);
    evidence->report = (const void *)bytes.data;
    return nsgx_check_report_format(evidence->report, format) &&
           nsgx_pass(format, "an SNP report, version %u", evidence->report->version);
}

nsgx_product_t nsgx_reported_product(const struct nsgx_snp_report *report) {
    static const struct {
        uint8_t family, first_model, last_model;
        nsgx_product_t product;
    } processors[] = {
        {0x19, 0x00, 0x0F, NSGX_PRODUCT_MILAN},
        {0x19, 0x10, 0x1F, NSGX_PRODUCT_GENOA},
        {0x19, 0xA0, 0xAF, NSGX_PRODUCT_GENOA},
        {0x1A, 0x00, 0x11, NSGX_PRODUCT_TURIN},
    };
    for (size_t index = 0; report->version >= 3 && index < sizeof processors / sizeof *processors; index++) {
        if (report->cpu_family == processors[index].family &&
            report->cpu_model >= processors[index].first_model &&
            report->cpu_model <= processors[index].last_model)
            return processors[index].product;
    }
    return NSGX_PRODUCT_UNKNOWN;
}

nsgx_tcb_t nsgx_decode_tcb(const uint8_t bytes[8], nsgx_product_t product) {
    if (product == NSGX_PRODUCT_TURIN)
        return (nsgx_tcb_t){
            .fmc = bytes[0], .bootloader = bytes[1], .tee = bytes[2], .snp = bytes[3], .microcode = bytes[7]};
    return (nsgx_tcb_t){.bootloader = bytes[0], .tee = bytes[1], .snp = bytes[6], .microcode = bytes[7]};
}

void nsgx_read_guest_claims(const struct snp_evidence *evidence, nsgx_product_t product,
                            nsgx_claims_t *claims) {
    const struct nsgx_snp_report *report = evidence->report;
    nsgx_guest_claims_t *guest = &claims->guest;
    claims->has_guest = 1;
    guest->version = report->version;
    guest->vmpl = report->vmpl;
    guest->guest_svn = report->guest_svn;
    guest->policy = report->policy;
    guest->platform_info = report->platform_info;
    guest->product = product;
    guest->signed_by_vlek = NSGX_SNP_SIGNER(report->key_info) == NSGX_SNP_SIGNER_VLEK;
    guest->reported_tcb = nsgx_decode_tcb(report->reported_tcb, product);
    guest->current_tcb = nsgx_decode_tcb(report->current_tcb, product);
    guest->committed_tcb = nsgx_decode_tcb(report->committed_tcb, product);
    guest->launch_tcb = nsgx_decode_tcb(report->launch_tcb, product);
    guest->firmware_major = report->firmware_major;
    guest->firmware_minor = report->firmware_minor;
    guest->firmware_build = report->firmware_build;
    guest->launch_mitigations = report->launch_mitigations;
    guest->current_mitigations = report->current_mitigations;
    guest->azure_runtime_data = evidence->azure_runtime_data;
    memcpy(guest->measurement, report->measurement, sizeof guest->measurement);
    memcpy(guest->host_data, report->host_data, sizeof guest->host_data);
    memcpy(guest->report_data, report->report_data, sizeof guest->report_data);
    memcpy(guest->id_key_digest, report->id_key_digest, sizeof guest->id_key_digest);
    memcpy(guest->author_key_digest, report->author_key_digest, sizeof guest->author_key_digest);
    memcpy(guest->chip_id, report->chip_id, sizeof guest->chip_id);
}
