// nsgx-verify: reads evidence, gathers collateral, and prints the verifier's findings.
#include "quote-verify/cli/embed.hpp"
#include "quote-verify/cli/options.hpp"
#include "quote-verify/cli/output.hpp"
#include "support/encoding.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <unistd.h>

#include <cstdio>

namespace nsgx {
namespace {

enum ExitStatus {
    accepted = 0,
    refused = 1,
    unusable = 2
};

constexpr size_t evidence_size_limit = 16 << 20;

void print(const std::string &text) {
    write_all(STDOUT_FILENO, as_bytes(text), "standard output");
}

ExitStatus finish(const Judgement &result, const Options &options) {
    print(describe_result(result, options.json));
    return result.verdict == NSGX_REFUSED ? refused : accepted;
}

ExitStatus refuse_as_malformed(const char *cause, const Options &options) {
    Judgement result{};
    result.failed = NSGX_CHECK_FORMAT;
    nsgx_finding_t &finding = result.findings[NSGX_CHECK_FORMAT];
    finding.outcome = NSGX_FAILED;
    std::snprintf(finding.detail, sizeof finding.detail, "%s", cause);
    return finish(result, options);
}

Judgement verify(const Options &options, ByteView evidence) {
    Judgement result{};
    nsgx_claims_t claims;
    nsgx_finding_t problem;
    nsgx_tpm_claims_t unverified;
    nsgx_inspect_evidence_ex(evidence.data(), evidence.size(), &claims, &problem, &unverified);
    result.names_tpm = unverified.has_tpm != 0;
    const Policy &policy = options.policy;
    const auto verifier =
        options.command == Command::quote ? nsgx_verify_quote_ex : nsgx_verify_tls_certificate_ex;
    if (options.command == Command::report)
        nsgx_verify_snp_report(&policy, nullptr, evidence.data(), evidence.size(), options.time, &result);
    else
        verifier(&policy, &policy.tpms(), nullptr, evidence.data(), evidence.size(), options.time, &result,
                 &result.tpm);
    return result;
}

/// Asks only for what is lacking, since AMD throttles. Returns whether the report proved authentic.
bool fetch_for(nsgx_product_t product, const nsgx_guest_claims_t &guest, KeyService &service,
               Options &options, ByteView evidence) {
    const auto passes = [&](nsgx_check_t check) {
        return verify(options, evidence).findings[check].outcome == NSGX_PASSED;
    };
    const auto add = [&](std::vector<Bytes> objects) {
        for (Bytes &der : objects)
            options.policy.add_collateral(std::move(der));
    };
    if (!passes(NSGX_CHECK_REPORT_SIGNATURE) || !passes(NSGX_CHECK_REVOCATION)) {
        add(service.chain(guest, product));
        add(service.crl(guest, product));
    }
    const bool renewable = !guest.signed_by_vlek && !passes(NSGX_CHECK_VALIDITY);
    if (renewable || !passes(NSGX_CHECK_CHAIN) ||
        (!guest.signed_by_vlek && !passes(NSGX_CHECK_REPORT_SIGNATURE)))
        add(service.vcek(guest, product));
    return passes(NSGX_CHECK_REPORT_SIGNATURE) && passes(NSGX_CHECK_REVOCATION);
}

void fetch_collateral(const KeyService::Settings &settings, Options &options, ByteView evidence) {
    KeyService service(settings);
    nsgx_claims_t claims;
    nsgx_finding_t problem;
    if (!nsgx_inspect_evidence(evidence.data(), evidence.size(), &claims, &problem) || !claims.has_guest)
        return;
    options.policy.require_crl = 1;
    if (claims.guest.version >= 3) {
        if (claims.guest.product != NSGX_PRODUCT_UNKNOWN)
            fetch_for(claims.guest.product, claims.guest, service, options, evidence);
        return;
    }
    // A version 2 report does not name its product, and only these two made such reports.
    std::string failures;
    for (const nsgx_product_t product : {NSGX_PRODUCT_MILAN, NSGX_PRODUCT_GENOA}) {
        try {
            if (fetch_for(product, claims.guest, service, options, evidence))
                return;
        } catch (const Error &error) {
            failures += format("{}{}", failures.empty() ? "" : "; ", error.what());
        }
    }
    if (!failures.empty() &&
        verify(options, evidence).findings[NSGX_CHECK_REPORT_SIGNATURE].outcome != NSGX_PASSED)
        fail(SGX_ERROR_NETWORK_FAILURE, "{}", failures);
}

ExitStatus show(const Options &options, ByteView evidence) {
    nsgx_claims_t claims;
    nsgx_finding_t problem;
    nsgx_tpm_claims_t tpm;
    if (!nsgx_inspect_evidence_ex(evidence.data(), evidence.size(), &claims, &problem, &tpm))
        return refuse_as_malformed(problem.detail, options);
    print(describe_unverified(claims, tpm, options.json));
    return accepted;
}

ExitStatus run(Options &options) {
    if (options.command == Command::embed) {
        const std::string source = policy_source(options.policy, options.policy.tpms());
        if (options.output.empty())
            print(source);
        else
            replace_file(options.output, as_bytes(source));
        return accepted;
    }

    const Bytes content = read_file(options.file == "-" ? "/dev/stdin" : options.file, evidence_size_limit);
    Bytes evidence;
    try {
        evidence = decode_binary(content, "the evidence");
    } catch (const Error &error) {
        return refuse_as_malformed(error.what(), options);
    }
    if (options.command == Command::show)
        return show(options, evidence);
    if (options.fetch)
        fetch_collateral(*options.fetch, options, evidence);
    return finish(verify(options, evidence), options);
}

} // namespace
} // namespace nsgx

int main(int count, char **arguments) {
    try {
        nsgx::Options options;
        return nsgx::parse_options(count, arguments, options) ? nsgx::run(options) : nsgx::accepted;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "nsgx-verify: %s\n", error.what());
        return nsgx::unusable;
    }
}
