/* The order of checks for each kind of evidence, and the verdict. */
#include "quote-verify/core/crypto.h"
#include "quote-verify/core/endorsement.h"
#include "quote-verify/core/rules.h"
#include "quote-verify/core/tpm.h"

#include <openssl/err.h>
#include <string.h>

struct inquiry {
    const nsgx_policy_t *policy;
    const nsgx_tpm_policy_t *tpms;
    nsgx_evidence_cache_t *cache;
    int64_t time;
    nsgx_tpm_claims_t *tpm_claims;
    nsgx_finding_t *findings;
    nsgx_claims_t *claims;
    nsgx_verdict_t best_verdict; /* what the root is worth, if no check fails */
    enum nsgx_level highest_level;
};

/* Returns whether the report is authentic, so that its fields mean something. */
static bool examine_guest(struct inquiry *inquiry, const struct snp_evidence *evidence) {
    nsgx_finding_t *findings = inquiry->findings;
    struct endorsement endorsement;
    nsgx_endorse_cached(inquiry->cache, inquiry->policy, evidence, inquiry->time, &endorsement);
    findings[NSGX_CHECK_CHAIN] = endorsement.chain;
    findings[NSGX_CHECK_VALIDITY] = endorsement.validity;
    findings[NSGX_CHECK_REVOCATION] = endorsement.revocation;
    findings[NSGX_CHECK_CHIP] = endorsement.chip;
    findings[NSGX_CHECK_REPORT_SIGNATURE] = endorsement.signature;
    if (endorsement.chip.outcome != NSGX_PASSED || endorsement.signature.outcome != NSGX_PASSED)
        return false;

    nsgx_guest_claims_t *guest = &inquiry->claims->guest;
    nsgx_read_guest_claims(evidence, endorsement.product, inquiry->claims);
    memcpy(guest->provider, endorsement.provider, sizeof guest->provider);
    memcpy(guest->root_key_hash, endorsement.root_key_hash, sizeof guest->root_key_hash);
    guest->valid_from = endorsement.certificates.from;
    guest->valid_until = endorsement.certificates.until;
    inquiry->best_verdict = endorsement.test_root ? NSGX_ACCEPTED_TEST_ROOT : NSGX_VERIFIED;
    inquiry->highest_level = nsgx_apply_guest_rules(inquiry->policy, guest, findings);
    return true;
}

static bool check_azure_binding(const struct snp_evidence *evidence, nsgx_finding_t *finding) {
    const EVP_MD *const digests[] = {NULL, EVP_sha256(), EVP_sha384(), EVP_sha512()};
    const uint32_t type = evidence->azure_hash_type;
    const nsgx_bytes_t data = evidence->azure_runtime_data;
    uint8_t expected[sizeof evidence->report->report_data] = {0};
    if (type == 0 || type >= sizeof digests / sizeof digests[0])
        return nsgx_refuse(finding, "Azure's runtime data has unknown hash type %u", type);
    if (!EVP_Digest(data.data, data.size, expected, NULL, digests[type], NULL) ||
        memcmp(expected, evidence->report->report_data, sizeof expected) != 0)
        return nsgx_refuse(finding, "the SNP report does not vouch for Azure's runtime data");
    return nsgx_pass(finding, "the SNP report vouches for Azure's runtime data");
}

static void examine_report(struct inquiry *inquiry, nsgx_bytes_t bytes) {
    struct snp_evidence evidence;
    if (!nsgx_parse_report(bytes, &evidence, &inquiry->findings[NSGX_CHECK_FORMAT]) ||
        !examine_guest(inquiry, &evidence))
        return;
    if (evidence.azure_runtime_data.data != NULL)
        check_azure_binding(&evidence, &inquiry->findings[NSGX_CHECK_BINDING]);
    nsgx_check_expected(&inquiry->findings[NSGX_CHECK_REPORT_DATA], inquiry->policy->report_data,
                        evidence.report->report_data, sizeof evidence.report->report_data);
}

/* Returns whether the TPM's quote is authentic. */
static bool examine_tpm(struct inquiry *inquiry, const struct tpm_evidence *evidence) {
    nsgx_finding_t *root = &inquiry->findings[NSGX_CHECK_ROOT];
    if (inquiry->tpms == NULL)
        return nsgx_refuse(root, "a TPM, which only the verifier's _ex functions accept, given TPM rules");
    nsgx_pass(root, "a TPM, which does not keep out the host");
    if (!nsgx_judge_tpm(inquiry->policy, inquiry->tpms, evidence, inquiry->time, inquiry->findings,
                        &inquiry->highest_level))
        return false;
    inquiry->best_verdict = NSGX_ACCEPTED_TPM;
    if (inquiry->tpm_claims != NULL)
        *inquiry->tpm_claims = evidence->claims;
    return true;
}

static bool check_binding(const struct quote *quote, nsgx_finding_t *finding) {
    struct nsgx_binding_input input;
    nsgx_gather_binding_input(quote->frame, &input);
    uint8_t binding[NSGX_BINDING_SIZE] = NSGX_BINDING_TAG;
    if (!EVP_Digest(&input, sizeof input, binding + NSGX_BINDING_TAG_SIZE, NULL, EVP_sha384(), NULL) ||
        !(quote->tpm.claims.has_tpm ? nsgx_tpm_binds(&quote->tpm, binding)
                                    : memcmp(binding, quote->root_binds, sizeof binding) == 0))
        return nsgx_refuse(finding, "the root evidence does not vouch for this attestation key and header");

    const struct nsgx_quote_header *header = &quote->frame->header;
    uint8_t digest[32];
    if (!EVP_Digest(quote->root_signed.data, quote->root_signed.size, digest, NULL, EVP_sha256(), NULL) ||
        memcmp(digest, header->evidence_digest, sizeof header->evidence_digest) != 0)
        return nsgx_refuse(finding, "the quote was made with other root evidence than it holds");
    return nsgx_pass(finding, "the root evidence names the monitor's attestation key");
}

static bool check_quote_signature(const struct nsgx_quote_frame *frame, nsgx_finding_t *finding) {
    OWNED(EVP_PKEY) key = nsgx_p256_public_key(frame->aik);
    const nsgx_bytes_t message = {(const uint8_t *)frame, NSGX_QUOTE_SIGNED_SIZE};
    if (key == NULL)
        return nsgx_refuse(finding, "the attestation key is not a point on P-256");
    if (!nsgx_ecdsa_holds(key, EVP_sha256(), message, BN_bin2bn(frame->signature, 32, NULL),
                          BN_bin2bn(frame->signature + 32, 32, NULL)))
        return nsgx_refuse(finding, "the attestation key did not sign this enclave report");
    return nsgx_pass(finding, "the attestation key signed the enclave's report");
}

static void examine_quote(struct inquiry *inquiry, nsgx_bytes_t bytes) {
    nsgx_finding_t *findings = inquiry->findings;
    struct quote quote;
    if (!nsgx_parse_quote(bytes, &quote, &findings[NSGX_CHECK_FORMAT]))
        return;
    if (quote.snp.report != NULL) {
        nsgx_pass(&findings[NSGX_CHECK_ROOT], "an SEV-SNP report, version %u", quote.snp.report->version);
        if (!examine_guest(inquiry, &quote.snp))
            return;
    } else if (quote.tpm.claims.has_tpm) {
        if (!examine_tpm(inquiry, &quote.tpm))
            return;
    } else {
        nsgx_record(&findings[NSGX_CHECK_ROOT], inquiry->policy->allow_simulated ? NSGX_WAIVED : NSGX_FAILED,
                    "simulated: no hardware vouches for this quote, and anyone could have made it");
        inquiry->best_verdict = NSGX_ACCEPTED_SIMULATED;
        inquiry->highest_level = NSGX_LEVEL_SERVICE;
    }
    if (!check_binding(&quote, &findings[NSGX_CHECK_BINDING]) ||
        !check_quote_signature(quote.frame, &findings[NSGX_CHECK_QUOTE_SIGNATURE]))
        return;
    nsgx_read_enclave_claims(quote.frame, inquiry->claims);
    nsgx_apply_enclave_rules(inquiry->policy, &inquiry->claims->enclave, inquiry->highest_level, findings);
}

/* The quote lives as long as the certificate. */
static bool find_quote(const X509 *certificate, nsgx_bytes_t *quote, nsgx_finding_t *format) {
    if (certificate == NULL)
        return nsgx_refuse(format, "not an X.509 certificate");
    *quote = nsgx_find_extension(certificate, NSGX_QUOTE_EXTENSION_OID);
    return quote->data != NULL || nsgx_refuse(format, "the certificate does not hold one quote");
}

static bool check_tls_key(X509 *certificate, const nsgx_enclave_claims_t *enclave, nsgx_finding_t *finding) {
    uint8_t expected[sizeof enclave->report_data] = {0};
    if (!nsgx_hash_public_key(certificate, expected) ||
        memcmp(expected, enclave->report_data, sizeof expected) != 0)
        return nsgx_refuse(finding, "the quote is for another key than the certificate's");
    if (X509_verify(certificate, X509_get0_pubkey(certificate)) != 1)
        return nsgx_refuse(finding, "the certificate is not signed by its own key");
    return nsgx_pass(finding, "the enclave vouches for the certificate's key");
}

static void examine_certificate(struct inquiry *inquiry, nsgx_bytes_t der) {
    OWNED(X509) certificate = nsgx_parse_certificate(der);
    nsgx_bytes_t quote = {0};
    if (!find_quote(certificate, &quote, &inquiry->findings[NSGX_CHECK_FORMAT]))
        return;
    examine_quote(inquiry, quote);
    if (inquiry->claims->has_enclave)
        check_tls_key(certificate, &inquiry->claims->enclave, &inquiry->findings[NSGX_CHECK_TLS_KEY]);
}

static void forget(nsgx_tpm_claims_t *claims) {
    if (claims != NULL)
        memset(claims, 0, sizeof *claims);
}

static nsgx_verdict_t judge(void (*examine)(struct inquiry *, nsgx_bytes_t), struct inquiry inquiry,
                            nsgx_bytes_t evidence, nsgx_result_t *result) {
    const nsgx_policy_t *policy = inquiry.policy;
    forget(inquiry.tpm_claims);
    if (result == NULL)
        return NSGX_REFUSED;
    memset(result, 0, sizeof *result);
    inquiry.findings = result->findings;
    inquiry.claims = &result->claims;
    inquiry.best_verdict = NSGX_REFUSED;
    /* The caller may be in a TLS handshake, which reads OpenSSL's error queue. */
    ERR_set_mark();
    if (policy == NULL || evidence.data == NULL)
        nsgx_refuse(&result->findings[NSGX_CHECK_FORMAT], "there is no %s", policy ? "evidence" : "policy");
    else
        examine(&inquiry, evidence);
    ERR_pop_to_mark();

    while (result->failed < NSGX_CHECK_COUNT && result->findings[result->failed].outcome != NSGX_FAILED)
        result->failed++;
    result->verdict = result->failed == NSGX_CHECK_COUNT ? inquiry.best_verdict : NSGX_REFUSED;
    if (result->verdict == NSGX_REFUSED) {
        memset(&result->claims, 0, sizeof result->claims);
        forget(inquiry.tpm_claims);
    }
    return result->verdict;
}

nsgx_verdict_t nsgx_verify_quote(const nsgx_policy_t *policy, nsgx_evidence_cache_t *cache,
                                 const uint8_t *quote, size_t size, int64_t time, nsgx_result_t *result) {
    return nsgx_verify_quote_ex(policy, NULL, cache, quote, size, time, result, NULL);
}

nsgx_verdict_t nsgx_verify_quote_ex(const nsgx_policy_t *policy, const nsgx_tpm_policy_t *tpms,
                                    nsgx_evidence_cache_t *cache, const uint8_t *quote, size_t size,
                                    int64_t time, nsgx_result_t *result, nsgx_tpm_claims_t *tpm_claims) {
    const struct inquiry inquiry = {
        .policy = policy, .tpms = tpms, .cache = cache, .time = time, .tpm_claims = tpm_claims};
    return judge(examine_quote, inquiry, (nsgx_bytes_t){quote, size}, result);
}

nsgx_verdict_t nsgx_verify_snp_report(const nsgx_policy_t *policy, nsgx_evidence_cache_t *cache,
                                      const uint8_t *report, size_t size, int64_t time,
                                      nsgx_result_t *result) {
    const struct inquiry inquiry = {.policy = policy, .cache = cache, .time = time};
    return judge(examine_report, inquiry, (nsgx_bytes_t){report, size}, result);
}

nsgx_verdict_t nsgx_verify_tls_certificate(const nsgx_policy_t *policy, nsgx_evidence_cache_t *cache,
                                           const uint8_t *certificate, size_t size, int64_t time,
                                           nsgx_result_t *result) {
    return nsgx_verify_tls_certificate_ex(policy, NULL, cache, certificate, size, time, result, NULL);
}

nsgx_verdict_t nsgx_verify_tls_certificate_ex(const nsgx_policy_t *policy, const nsgx_tpm_policy_t *tpms,
                                              nsgx_evidence_cache_t *cache, const uint8_t *certificate,
                                              size_t size, int64_t time, nsgx_result_t *result,
                                              nsgx_tpm_claims_t *tpm_claims) {
    const struct inquiry inquiry = {
        .policy = policy, .tpms = tpms, .cache = cache, .time = time, .tpm_claims = tpm_claims};
    return judge(examine_certificate, inquiry, (nsgx_bytes_t){certificate, size}, result);
}

int nsgx_inspect_evidence(const uint8_t *evidence, size_t size, nsgx_claims_t *claims,
                          nsgx_finding_t *problem) {
    return nsgx_inspect_evidence_ex(evidence, size, claims, problem, NULL);
}

int nsgx_inspect_evidence_ex(const uint8_t *evidence, size_t size, nsgx_claims_t *claims,
                             nsgx_finding_t *problem, nsgx_tpm_claims_t *tpm_claims) {
    forget(tpm_claims);
    nsgx_bytes_t bytes = {evidence, evidence != NULL ? size : 0};
    memset(claims, 0, sizeof *claims);
    ERR_set_mark();
    OWNED(X509) certificate = nsgx_parse_certificate(bytes);
    ERR_pop_to_mark();
    if (certificate != NULL && !find_quote(certificate, &bytes, problem))
        return 0;

    struct quote quote = {0};
    const bool is_quote = certificate != NULL || nsgx_looks_like_quote(bytes);
    if (!(is_quote ? nsgx_parse_quote(bytes, &quote, problem)
                   : nsgx_parse_report(bytes, &quote.snp, problem)))
        return 0;
    if (is_quote)
        nsgx_read_enclave_claims(quote.frame, claims);
    if (quote.snp.report != NULL)
        nsgx_read_guest_claims(&quote.snp, nsgx_reported_product(quote.snp.report), claims);
    if (tpm_claims != NULL)
        *tpm_claims = quote.tpm.claims;
    return 1;
}
