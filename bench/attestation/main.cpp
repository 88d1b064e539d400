// Making quotes, and verifying them.
#include "frame.hpp"
#include "prover_u.h"

#include <nsgx_quote.h>
#include <nsgx_verify.h>
#include <sgx_dcap_ql_wrapper.h>

#include <fstream>

namespace {

using Bytes = std::vector<uint8_t>;

/// When the sample's certificates and CRL are valid.
constexpr int64_t sample_time = 1744329600;

double median_microseconds(size_t count, const std::function<void()> &action) {
    std::vector<double> samples(bench::scaled(count));
    for (double &sample : samples)
        sample = 1e6 * bench::seconds_of(action);
    return bench::median(samples);
}

void measure_quoting() {
    const sgx_enclave_id_t enclave = bench::create(NSGX_ENCLAVE_BENCH_PROVER);
    sgx_target_info_t monitor{};
    sgx_report_t report{};
    Bytes quote(NSGX_QUOTE_SIZE);
    bench::require(sgx_qe_get_target_info(&monitor) == SGX_QL_SUCCESS, "name the monitor");
    const auto make_report = [&] {
        sgx_status_t status{};
        bench::require(answer_challenge(enclave, &status, &monitor, "challenge", &report),
                       "enter the enclave");
        bench::require(status, "make a report");
    };
    const auto make_quote = [&] {
        bench::require(sgx_qe_get_quote(&report, quote.size(), quote.data()) == SGX_QL_SUCCESS, "quote");
    };
    const auto make_both = [&] {
        make_report();
        make_quote();
    };

    bench::heading("Quoting");
    make_report();
    bench::row("a monitor's first quote", 1e6 * bench::seconds_of(make_quote), "us");
    bench::row("a quote", median_microseconds(3000, make_quote), "us", {{bench::Target::at_most, 500}});
    bench::row("ECALL, report and quote", median_microseconds(3000, make_both), "us");
    sgx_destroy_enclave(enclave);
}

void measure_verifying() {
    std::ifstream file(SAMPLES "/snp-v1.quote", std::ios::binary);
    const Bytes quote(std::istreambuf_iterator<char>(file), {});
    const nsgx_policy_t *policy = nsgx_policy_load(SAMPLES "/policy-v1.json", nullptr);
    const auto per_second = [&](size_t count, nsgx_evidence_cache_t *cache) {
        return 1e6 / median_microseconds(count, [&] {
                   nsgx_result_t result;
                   nsgx_verify_quote(policy, cache, quote.data(), quote.size(), sample_time, &result);
                   bench::require(result.verdict == NSGX_ACCEPTED_TEST_ROOT, "verify the sample quote");
               });
    };

    bench::heading("Verifying an SNP-rooted quote under a synthetic chain, on one core");
    nsgx_evidence_cache_t *cache = nsgx_evidence_cache_create();
    bench::row("the monitor's evidence is new", per_second(300, nullptr), "/s");
    bench::row("the monitor's evidence is cached", per_second(10000, cache), "/s",
               {{bench::Target::at_least, 3000}});
    nsgx_evidence_cache_free(cache);
    nsgx_policy_free(policy);
}

} // namespace

void bench::run() {
    measure_quoting();
    measure_verifying();
}
