// nsgx-verify and policy files, as people use them. The committed samples pin the stored formats.
#include "support/file.hpp"
#include "support/format.hpp"
#include "tests/attestation/harness.hpp"
#include "tests/unit/attestation/scene.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace nsgx::testing {
namespace {

using ::testing::IsNotSubstring;
using ::testing::IsSubstring;
using Arguments = std::vector<std::string>;

const char *const snp_sample = NSGX_TEST_DATA "/attestation/snp-v1.quote";
const char *const simulated_sample = NSGX_TEST_DATA "/attestation/simulated-v1.quote";
const char *const policy_sample = NSGX_TEST_DATA "/attestation/policy-v1.json";
const char *const sample_time = "2025-04-11T00:00:00Z";

Outcome tool(Arguments arguments) {
    arguments.insert(arguments.begin(), NSGX_VERIFY_PROGRAM);
    return run(arguments);
}

Outcome verify_as_sample(const std::string &file) {
    return tool({"quote", file, "--policy", policy_sample, "--at", sample_time});
}

std::string utf16(const std::string &text) {
    std::string wide = "\xFF\xFE";
    for (const char letter : text)
        wide += {letter, '\0'};
    return wide;
}

TEST(VerifyTool, TheCommittedSamplesStillVerify) {
    const Outcome snp = tool({"quote", snp_sample, "--policy", policy_sample, "--at", sample_time, "--json"});
    EXPECT_EQ(snp.status, 0) << snp.errors;
    EXPECT_EQ(snp.output, test::read_file(NSGX_TEST_DATA "/attestation/snp-v1.result.json"));

    const Outcome simulated = tool({"quote", simulated_sample, "--allow-simulated", "--mrsigner",
                                    repeated_hex(0x51, 32) + "=7,3", "--report-data", "0xDA"});
    EXPECT_EQ(simulated.status, 0) << simulated.errors;
    EXPECT_PRED_FORMAT2(IsSubstring, "ACCEPTED as SIMULATED", simulated.output);
    EXPECT_PRED_FORMAT2(IsNotSubstring, "VERIFIED", simulated.output);
}

TEST(VerifyTool, ARefusalNamesEveryFailedCheckAndReleasesNoClaims) {
    const Outcome text = tool({"quote", simulated_sample});
    EXPECT_EQ(text.status, 1);
    EXPECT_PRED_FORMAT2(IsSubstring, "REFUSED (root, enclave): simulated", text.output);
    EXPECT_PRED_FORMAT2(IsSubstring, "--allow-simulated", text.output);
    const Outcome json = tool({"quote", simulated_sample, "--json"});
    EXPECT_PRED_FORMAT2(IsSubstring, R"("failed": "root")", json.output);
    EXPECT_PRED_FORMAT2(IsNotSubstring, "claims", json.output);
}

TEST(VerifyTool, ShowSaysThatItVerifiedNothing) {
    const Outcome shown = tool({"show", snp_sample});
    EXPECT_EQ(shown.status, 0);
    EXPECT_PRED_FORMAT2(IsSubstring, repeated_hex(0xE1, 32), shown.output);
    EXPECT_PRED_FORMAT2(IsSubstring, repeated_hex(0xAA, 48), shown.output);
    EXPECT_PRED_FORMAT2(IsSubstring, "NOT VERIFIED", shown.output);
}

TEST(VerifyTool, ReadsEvidenceHoweverItWasSaved) {
    const Scratch scratch;
    const Bytes quote = read_file(snp_sample, NSGX_QUOTE_SIZE);
    std::string listed;
    for (const uint8_t byte : quote)
        listed += format("0x{:02X},\r\n", byte);
    std::string url_safe = to_base64(quote);
    std::ranges::replace(url_safe, '+', '-');
    std::ranges::replace(url_safe, '/', '_');
    const std::string expected = verify_as_sample(snp_sample).output;
    for (const std::string &text : {to_hex(quote) + "\n", "0x" + to_hex(quote), listed, to_base64(quote),
                                    url_safe, "\xEF\xBB\xBF\"" + to_base64(quote) + "\"\r\n",
                                    utf16(to_hex(quote)), "The quote:\n" + to_pem(quote)})
        EXPECT_EQ(verify_as_sample(scratch.write("quote", text)).output, expected) << text.substr(0, 40);
}

TEST(VerifyTool, MalformedEvidenceIsRefusedWithItsCause) {
    const Scratch scratch;
    const std::vector<std::pair<std::string, const char *>> cases{
        {"", "is empty"},
        {"abc", "odd number"},
        {"{not: evidence}", "not hexadecimal, base64 or PEM"},
        {"-----BEGIN QUOTE-----\nAAAA", "no END line"},
        {"-----BEGIN", "no END line"},
        {"\1\2\3", "too few"}};
    for (const auto &[text, cause] : cases) {
        const Outcome outcome = verify_as_sample(scratch.write("quote", text));
        EXPECT_EQ(outcome.status, 1) << cause;
        EXPECT_PRED_FORMAT2(IsSubstring, cause, outcome.output);
    }
    EXPECT_PRED_FORMAT2(IsSubstring, "this is a quote", tool({"report", snp_sample}).output);
}

TEST(VerifyTool, TakesCertificatesInAnyFormAndOrder) {
    const Scratch scratch;
    const SyntheticAmd amd;
    const std::string report = scratch.write("report", amd.signed_report({}));
    const std::string policy = scratch.write(
        "policy", format(R"({{"version": 1, "test_roots": [{{"product": "milan", "key_sha256": "{}"}}]}})",
                         to_hex(amd.root_key_hash())));
    const auto status = [&](Arguments more) {
        more.insert(more.end(),
                    {"--policy", policy, "--measurement", repeated_hex(0xAA, 48), "--at", "2025-03-01"});
        more.insert(more.begin(), "report");
        more.push_back(report);
        return tool(more).status;
    };
    const std::string leaf = scratch.write("leaf", amd.leaf());
    Bytes joined = amd.root();
    std::ranges::copy(amd.intermediate(), std::back_inserter(joined));
    const std::string chain = scratch.write("chain", joined);
    const std::string bundle =
        "subject=ARK\r\n" + to_pem(amd.root()) + to_pem(amd.leaf()) + to_pem(amd.intermediate());

    EXPECT_EQ(status({"--cert", leaf}), 1);
    EXPECT_EQ(status({"--cert", leaf, "--chain", chain}), 0);
    EXPECT_EQ(status({"--cert", chain, "--chain", scratch.write("base64", to_base64(amd.leaf()))}), 0);
    EXPECT_EQ(status({"--chain", scratch.write("bundle", utf16(bundle))}), 0);
    EXPECT_EQ(status({"--chain", scratch / ""}), 0);
    EXPECT_EQ(status({"--chain", scratch / "", "--minimum-tcb", "Milan:snp=25"}), 1);
    EXPECT_EQ(status({"--chain", scratch / "", "--crl", scratch.write("crl", amd.crl(0, day))}), 1);
    EXPECT_EQ(status({"--cert", report}), 2);
}

TEST(VerifyTool, TimesHaveZones) {
    const auto status = [](const char *time) {
        return tool({"quote", snp_sample, "--policy", policy_sample, "--at", time}).status;
    };
    EXPECT_EQ(status("2025-01-01T01:00:00.25+01:00"), 0);
    EXPECT_EQ(status("2025-01-01T00:59:59+01:00"), 1);
    EXPECT_EQ(status("2024-12-31 19:00:00-05:00"), 0);
    for (const char *wrong : {"2025-03-01T00:00:00", "2025-02-30", "01/02/2025", "25-03-01", ""})
        EXPECT_EQ(status(wrong), 2) << wrong;
}

TEST(VerifyTool, WrongUsageNamesTheCause) {
    const std::vector<std::pair<Arguments, const char *>> cases{
        {{}, "name a command"},
        {{"quote"}, "FILE is required"},
        {{"quote", "/nonexistent/quote"}, "No such file"},
        {{"quote", snp_sample, "--mrenclave", "abcd"}, "64 hexadecimal digits, not 4"},
        {{"quote", snp_sample, "--report-data", ""}, "must be hexadecimal"},
        {{"quote", snp_sample, "--report-data", repeated_hex(1, 65)}, "at most 64"},
        {{"quote", snp_sample, "--report-data", "01", "--report-data", "02"}, "--report-data"},
        {{"quote", snp_sample, "--mrsigner", repeated_hex(1, 32)}, "PRODUCT"},
        {{"quote", snp_sample, "--measurement", repeated_hex(1, 48) + "=high"}, "not a level"},
        {{"quote", snp_sample, "--minimum-tcb", "Milan:ucode=1"}, "microcode"},
        {{"quote", snp_sample, "--crl", policy_sample}, "policy-v1.json"},
        {{"report", snp_sample, "--mrenclave", repeated_hex(1, 32)}, "not about an enclave"},
    };
    for (const auto &[arguments, cause] : cases) {
        const Outcome outcome = tool(arguments);
        EXPECT_EQ(outcome.status, 2) << cause;
        EXPECT_PRED_FORMAT2(IsSubstring, cause, outcome.errors);
    }
}

TEST(PolicyFile, AMistakeIsAnErrorRatherThanAWeakerPolicy) {
    const Scratch scratch;
    const std::string hash = repeated_hex(1, 32);
    const std::vector<std::pair<std::string, const char *>> cases{
        {"{}", "lacks \"version\""},
        {"[]", "must be an object"},
        {R"({"version": 2})", "reads version 1"},
        {R"({"version": 1,})", "line 1, column 15"},
        {R"({"version": 1, "require_crls": true})", "unknown setting, \"require_crls\""},
        {R"({"version": 1, "require_crl": true, "require_crl": false})", "given twice"},
        {R"({"version": 1, "allow_debug": "false"})", "true or false"},
        {R"({"version": 1, "vmpl": -1})", "whole number"},
        {R"({"version": 1, "minimum_tcb": {"Milan": {"snp": 256}}})", "0 to 255"},
        {R"({"version": 1, "minimum_tcb": {"Venice": {}}})", "not a product"},
        {R"({"version": 1, "collateral": ["absent.pem"]})", "absent.pem"},
        {R"({"version": 1, "enclaves": [{"mrsigner": ")" + hash + R"(", "product_id": 1}]})", "minimum_svn"},
        {R"({"version": 1, "enclaves": [{"mrenclave": ")" + hash + R"(", "minimum_svn": 1}]})",
         "minimum_svn"},
        {std::string(100000, '['), "nested deeper"},
    };
    for (const auto &[text, cause] : cases) {
        nsgx_finding_t problem{};
        EXPECT_EQ(nsgx_policy_load(scratch.write("policy", text).c_str(), &problem), nullptr) << cause;
        EXPECT_PRED_FORMAT2(IsSubstring, cause, problem.detail);
    }
}

TEST(PolicyFile, AnEmbeddedPolicyJudgesAsTheFileDoes) {
    const Scratch scratch;
    const std::string provider = "\"*/ \\\n#error";
    ASSERT_EQ(
        tool({"embed", "--policy", policy_sample, "--provider", provider, "-o", scratch / "policy.c"}).status,
        0);
    const Bytes quote = read_file(snp_sample, NSGX_QUOTE_SIZE);
    const Owned<const nsgx_policy_t, nsgx_policy_free> loaded(nsgx_policy_load(policy_sample, nullptr));
    nsgx_result_t expected;
    ASSERT_TRUE(nsgx_verify_quote(loaded.get(), nullptr, quote.data(), quote.size(), test_time, &expected));

    for (const std::string language : {"c", "c++"}) {
        const Outcome built =
            run({NSGX_C_COMPILER, "-x", language, "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-I",
                 NSGX_INCLUDE, scratch / "policy.c", "-o", scratch / language});
        ASSERT_EQ(built.status, 0) << built.errors;
        const Owned<void, dlclose> library(dlopen((scratch / language).c_str(), RTLD_NOW));
        const auto *embedded =
            static_cast<const nsgx_policy_t *>(dlsym(library.get(), "nsgx_enclave_policy"));
        ASSERT_NE(embedded, nullptr);
        nsgx_result_t result;
        nsgx_verify_quote(embedded, nullptr, quote.data(), quote.size(), test_time, &result);
        for (int check = 0; check < NSGX_CHECK_COUNT; check++)
            EXPECT_STREQ(result.findings[check].detail, expected.findings[check].detail);
        EXPECT_EQ(embedded->providers[embedded->provider_count - 1], provider);
    }
}

} // namespace
} // namespace nsgx::testing
