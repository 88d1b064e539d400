/* Reads the one shape of TPM quote that a monitor makes. tpm2-tss would do it, but cannot go into enclaves.
 */
#include "abi/tpm.h"
#include "quote-verify/core/evidence.h"

#include <openssl/evp.h>
#include <string.h>

/* From the TPM 2.0 library specification, part 2. */
#define TPM_GENERATED_VALUE 0xff544347
enum {
    TPM_ST_ATTEST_QUOTE = 0x8018,
    TPM_ALG_SHA256 = 0x000b,
    TPM_ALG_ECDSA = 0x0018
};

/* Once it has run out, every read gives nothing. */
struct reader {
    nsgx_bytes_t rest;
    bool ran_out;
};

static nsgx_bytes_t take(struct reader *reader, size_t size) {
    reader->ran_out = reader->ran_out || size > reader->rest.size || reader->rest.data == NULL;
    if (reader->ran_out)
        return (nsgx_bytes_t){NULL, 0};
    const nsgx_bytes_t taken = {reader->rest.data, size};
    reader->rest = (nsgx_bytes_t){taken.data + size, reader->rest.size - size};
    return taken;
}

static uint64_t take_number(struct reader *reader, size_t size) {
    const nsgx_bytes_t bytes = take(reader, size);
    uint64_t number = 0;
    for (size_t index = 0; index < bytes.size; index++)
        number = number << 8 | bytes.data[index];
    return number;
}

static nsgx_bytes_t take_sized(struct reader *reader) {
    return take(reader, take_number(reader, 2));
}

static bool is_finished(const struct reader *reader) {
    return !reader->ran_out && reader->rest.size == 0;
}

static bool read_quote(struct tpm_evidence *tpm) {
    struct reader reader = {tpm->quote, false};
    /* A restricted key signs nothing with this beginning unless the TPM itself made it. */
    if (take_number(&reader, 4) != TPM_GENERATED_VALUE || take_number(&reader, 2) != TPM_ST_ATTEST_QUOTE)
        return false;
    take_sized(&reader); /* the signer's qualified name */
    const nsgx_bytes_t event = take_sized(&reader);
    take(&reader, 8); /* the clock */
    tpm->claims.reset_count = take_number(&reader, 4);
    take(&reader, 4 + 1); /* the count of resumptions, and whether the clock is safe */
    tpm->claims.firmware_version = take_number(&reader, 8);

    const uint64_t bank_count = take_number(&reader, 4);
    if (bank_count != 1 || take_number(&reader, 2) != TPM_ALG_SHA256 ||
        take_number(&reader, 1) != NSGX_PCR_COUNT / 8)
        return false;
    for (int first = 0; first < NSGX_PCR_COUNT; first += 8)
        tpm->claims.pcrs.mask |= take_number(&reader, 1) << first;
    const nsgx_bytes_t digest = take_sized(&reader);
    tpm->event = event.data;
    tpm->pcr_digest = digest.data;
    return is_finished(&reader) && event.size == NSGX_PCR_SIZE && digest.size == NSGX_PCR_SIZE;
}

static bool read_signature(nsgx_bytes_t signature, struct tpm_evidence *tpm) {
    struct reader reader = {signature, false};
    const uint64_t scheme = take_number(&reader, 2);
    const uint64_t hash = take_number(&reader, 2);
    tpm->r = take_sized(&reader);
    tpm->s = take_sized(&reader);
    return is_finished(&reader) && scheme == TPM_ALG_ECDSA && hash == TPM_ALG_SHA256;
}

static bool read_key(nsgx_bytes_t key, struct tpm_evidence *tpm) {
    if (key.size != NSGX_P256_KEY_PREFIX_SIZE + 64 ||
        memcmp(key.data, NSGX_P256_KEY_PREFIX, NSGX_P256_KEY_PREFIX_SIZE) != 0)
        return false;
    tpm->key = key.data + NSGX_P256_KEY_PREFIX_SIZE;
    return EVP_Digest(key.data, key.size, tpm->claims.key_hash, NULL, EVP_sha256(), NULL) == 1;
}

static bool read_pcrs(struct tpm_evidence *tpm) {
    nsgx_pcrs_t *pcrs = &tpm->claims.pcrs;
    struct reader reader = {tpm->pcr_values, false};
    for (int index = 0; index < NSGX_PCR_COUNT; index++) {
        const uint8_t *value = pcrs->mask & NSGX_PCR_BIT(index) ? take(&reader, NSGX_PCR_SIZE).data : NULL;
        if (value != NULL)
            memcpy(pcrs->values[index], value, NSGX_PCR_SIZE);
    }
    return is_finished(&reader) && (pcrs->mask & NSGX_PCR_BIT(NSGX_KEY_PCR)) != 0;
}

bool nsgx_parse_tpm_records(const nsgx_bytes_t *records, struct tpm_evidence *tpm, nsgx_finding_t *format) {
    *tpm = (struct tpm_evidence){.quote = records[NSGX_RECORD_TPM_QUOTE],
                                 .pcr_values = records[NSGX_RECORD_TPM_PCRS],
                                 .before = records[NSGX_RECORD_TPM_BEFORE].data,
                                 .claims.has_tpm = 1};
    memcpy(tpm->certificates, &records[NSGX_RECORD_LEAF], sizeof tpm->certificates);
    if (!read_quote(tpm))
        return nsgx_refuse(format, "the TPM's evidence is not a TPM quote of its SHA-256 PCRs");
    if (!read_signature(records[NSGX_RECORD_TPM_SIGNATURE], tpm))
        return nsgx_refuse(format, "the TPM's signature is not ECDSA with SHA-256");
    if (!read_key(records[NSGX_RECORD_TPM_KEY], tpm))
        return nsgx_refuse(format, "the TPM's key is not one on P-256");
    if (!read_pcrs(tpm) || records[NSGX_RECORD_TPM_BEFORE].size != NSGX_PCR_SIZE)
        return nsgx_refuse(
            format, "the quote does not hold a value for each PCR that the TPM quoted, PCR %d among them",
            NSGX_KEY_PCR);
    return true;
}
