// The verifier. An input is a quote, an SNP report, a TLS certificate or collateral, raw or as text; or a
// policy. Evidence is judged first with its binding repaired and every signature taken as good.
#include "abi/quote.h"

#include "quote-verify/policy.hpp"
#include "support/certificates.hpp"
#include "support/encoding.hpp"
#include "support/text.hpp"
#include "tests/fuzz/harness.hpp"
#include "tests/unit/attestation/synthetic_amd.hpp"

#include <openssl/sha.h>

extern "C" {
#include "quote-verify/core/dcap.h"
#include "quote-verify/core/evidence.h"

#include <algorithm>
}

namespace {

bool checks_signatures = true;

int excuse_signature(int passed, X509_STORE_CTX *context) {
    return passed || X509_STORE_CTX_get_error(context) == X509_V_ERR_CERT_SIGNATURE_FAILURE;
}

} // namespace

// The linker sends the verifier's calls here.
extern "C" {
decltype(EVP_DigestVerify) __real_EVP_DigestVerify;
decltype(X509_verify_cert) __real_X509_verify_cert;

int __wrap_EVP_DigestVerify(EVP_MD_CTX *context, const uint8_t *signature, size_t signature_size,
                            const uint8_t *message, size_t size) {
    return checks_signatures ? __real_EVP_DigestVerify(context, signature, signature_size, message, size) : 1;
}

int __wrap_X509_verify_cert(X509_STORE_CTX *context) {
    if (!checks_signatures)
        X509_STORE_CTX_set_verify_cb(context, excuse_signature);
    return __real_X509_verify_cert(context);
}
}

namespace nsgx::fuzz {
namespace {

quote snp_sample() {
    static const Bytes bytes = sample("tests/data/attestation/snp-v1.quote");
    quote parsed{};
    nsgx_finding_t problem;
    require(nsgx_parse_quote({bytes.data(), bytes.size()}, &parsed, &problem), "the sample is a quote");
    return parsed;
}

const Policy &snp_policy() {
    static Policy policy;
    if (policy.guest_count == 0)
        policy.load(NSGX_SOURCE "/tests/data/attestation/policy-v1.json");
    return policy;
}

/// For all other evidence. A bare report brings no certificates, so this has those of the sample.
const Policy &lenient_policy() {
    static Policy policy;
    if (!policy.allow_simulated) {
        policy.load(NSGX_SOURCE "/tests/data/tpm/policy.json");
        policy.add_test_root(NSGX_PRODUCT_MILAN, to_hex(snp_policy().test_roots[0].key_hash));
        for (const nsgx_bytes_t der : snp_sample().snp.certificates)
            policy.add_collateral(copy_of({der.data, der.size}));
        policy.allow_simulated = policy.allow_debug = policy.any_measurement = 1;
    }
    return policy;
}

Bytes with_binding_repaired(Bytes bytes) {
    quote parsed{};
    nsgx_finding_t problem;
    if (!nsgx_parse_quote({bytes.data(), bytes.size()}, &parsed, &problem))
        return bytes;
    if (parsed.root_binds != nullptr) {
        nsgx_binding_input input;
        nsgx_gather_binding_input(parsed.frame, &input);
        SHA384(bytes_of(input).data(), sizeof input,
               &bytes[parsed.root_binds - bytes.data() + NSGX_BINDING_TAG_SIZE]);
    }
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256(parsed.root_signed.data, parsed.root_signed.size, digest);
    std::copy_n(digest, sizeof parsed.frame->header.evidence_digest,
                &bytes[offsetof(nsgx_quote_header, evidence_digest)]);
    return bytes;
}

bool accepts(const Policy &policy, ByteView evidence) {
    const bool is_quote = nsgx_looks_like_quote({evidence.data(), evidence.size()});
    nsgx_result_t result;
    nsgx_tpm_claims_t tpm;
    if (is_quote || as_text(evidence).starts_with('0'))
        (is_quote ? nsgx_verify_quote_ex : nsgx_verify_tls_certificate_ex)(&policy, &policy.tpms(), nullptr,
                                                                           evidence.data(), evidence.size(),
                                                                           testing::test_time, &result, &tpm);
    else
        nsgx_verify_snp_report(&policy, nullptr, evidence.data(), evidence.size(), testing::test_time,
                               &result);
    sgx_ql_qv_result_t verdict;
    sgx_ql_qv_supplemental_t supplemental;
    const bool accepted = result.verdict != NSGX_REFUSED;
    require((nsgx_dcap_verdict(&result, &verdict, &supplemental) == SGX_QL_SUCCESS) == accepted,
            "DCAP's callers get the same verdict");
    require(accepted || !(result.claims.has_enclave || result.claims.has_guest), "a refusal has no claims");
    return accepted;
}

bool judge(const Bytes &evidence) {
    nsgx_claims_t claims;
    nsgx_finding_t problem;
    if (!nsgx_inspect_evidence(evidence.data(), evidence.size(), &claims, &problem))
        return !split_certificates(evidence, "the input").empty();

    checks_signatures = false;
    const bool accepted = accepts(claims.has_guest && claims.has_enclave ? snp_policy() : lenient_policy(),
                                  with_binding_repaired(evidence));
    checks_signatures = true;
    if (accepted && nsgx_looks_like_quote({evidence.data(), evidence.size()}) &&
        accepts(snp_policy(), evidence))
        require(std::memcmp(evidence.data(), snp_sample().frame, NSGX_QUOTE_SIGNED_SIZE) == 0,
                "no changed enclave report passes the real signatures");
    return accepted;
}

} // namespace

std::vector<Bytes> seeds() {
    const Bytes simulated = sample("tests/data/attestation/simulated-v1.quote");
    const snp_evidence snp = snp_sample().snp;
    const testing::Key key = testing::make_p256_key();
    Bytes for_key = simulated;
    const size_t data = offsetof(nsgx_quote_frame, enclave) + offsetof(sgx_report_body_t, report_data);
    std::ranges::copy(testing::hash_of(key), &for_key[data]);

    std::string policy(as_text(sample("tests/data/attestation/policy-v1.json")));
    policy.erase(policy.find("\"collateral"), policy.find("\"require_crl") - policy.find("\"collateral"));
    return {sample("tests/data/attestation/snp-v1.quote"),
            simulated,
            sample("tests/data/tpm/tpm-v1.quote"),
            testing::make_tls_certificate(key, key, for_key),
            copy_of(bytes_of(*snp.report)),
            sample("tests/data/attestation/synthetic.crl"),
            copy_of(as_bytes(testing::to_pem({snp.certificates[0].data, snp.certificates[0].size}))),
            copy_of(as_bytes(policy)),
            sample("tests/data/tpm/policy.json")};
}

bool exercise(ByteView input) {
    const std::string_view text = as_text(input);
    if (!text.starts_with('{'))
        return judge(decode_binary(input, "the input"));
    // A policy could name any file of this machine as collateral.
    if (text.find("collateral") != text.npos || text.find("\\u") != text.npos)
        return false;
    Policy policy;
    policy.load(write_scratch("policy.json", input));
    static const Bytes simulated = sample("tests/data/attestation/simulated-v1.quote");
    require(!accepts(policy, simulated) || policy.allow_simulated, "a simulated quote needs allow_simulated");
    return true;
}

} // namespace nsgx::fuzz
