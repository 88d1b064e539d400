// The TPM root against swtpm, with tpm2-tools as a second opinion and as the machine's other user.
#include "fixture.hpp"

#include <sgx_dcap_quoteverify.h>

#include <future>

namespace test {
namespace {

using testing::HasSubstr;
using testing::Not;

enum Record : uint32_t {
    tpm_quote = 6,
    tpm_signature,
    tpm_key,
    tpm_pcrs,
    tpm_before
};

// SHA-256 of 32 zeros and 32 bytes of 0x77: a PCR after one SoftwareTpm::extend.
const std::string extended_once = "8a88c4dfe39aa105f2ae5943f7802829922611c4e5da2eeaaef00fd05ac8020a";

std::string sha256(const std::string &bytes) {
    return run({"sha256sum"}, bytes).output.substr(0, 64);
}

MATCHER_P2(Says, status, text, "") {
    *result_listener << "status " << arg.status << "\n" << arg.output << arg.errors;
    return arg.status == status && (arg.output + arg.errors).find(text) != std::string::npos;
}

TEST_F(Tpm, AQuoteIsAcceptedForThePinnedKeyAndBootOnly) {
    const std::string pinned = policy(), quote = make_quote(), key = sha256(record(quote, tpm_key));
    EXPECT_THAT(verify(quote, {"--policy", pinned}), Says(0, "does not keep out the host"));
    const Outcome json = verify(quote, {"--policy", pinned, "--json"});
    EXPECT_THAT(json, Says(0, R"("verdict": "accepted-tpm")"));
    EXPECT_THAT(json, Says(0, R"("keeps_out_host": false)"));
    EXPECT_THAT(json, Says(0, R"("7": ")" + extended_once));

    EXPECT_THAT(verify(quote, {"--any-enclave", "--tpm-key", key, "--pcr", "7=" + extended_once}),
                Says(0, "ACCEPTED"));
    EXPECT_THAT(verify(quote, {"--any-enclave", "--tpm-key", key + "=none", "--pcr", "7=" + extended_once}),
                Says(1, "at most none"));
    EXPECT_THAT(verify(quote, {"--any-enclave", "--tpm-key", key}), Says(1, "names no PCR"));
    EXPECT_THAT(verify(quote, {"--any-enclave", "--tpm-key", key, "--any-measurement"}), Says(0, "ACCEPTED"));
    EXPECT_THAT(verify(quote, {"--any-enclave", "--any-measurement", "--allow-simulated"}),
                Says(1, key + " is not pinned"));
    EXPECT_THAT(verify(quote, {"--tpm-key", key, "--pcr", "23=" + key}), Says(2, "does not record the boot"));
    EXPECT_THAT(verify(quote, {"--tpm-key", key, "--pcr", "7=12"}), Says(2, "64 hexadecimal digits"));
    EXPECT_THAT(verify(quote, {}), Says(1, "--tpm-key or --tpm-ca names"));
    EXPECT_THAT(verify(quote, {"--pcr", "7=" + key}), Says(2, "needs --tpm-key"));

    tpm->reboot();
    restart_monitor();
    EXPECT_THAT(verify(make_quote(), {"--policy", pinned}), Says(0, "ACCEPTED"));
    ASSERT_TRUE(tpm->extend(4));
    restart_monitor();
    EXPECT_THAT(verify(make_quote(), {"--policy", pinned}), Says(1, "PCR 4 is not the policy's value"));
}

TEST_F(Tpm, Tpm2ToolsAgreeWithTheQuote) {
    const std::string quote = make_quote();
    const std::string bound = quote.substr(0, 32) + quote.substr(500, 64 + 384) + quote.substr(1014, 32);
    const std::string event =
        sha256("NestedSGX-AIK-v1" + run({"openssl", "dgst", "-sha384", "-binary"}, bound).output);
    const std::string key = file("key.pem", nsgx({"tpm", "key"}).output);
    const auto check = [&](const std::string &qualification) {
        return run({"tpm2_checkquote", "-u", key, "-g", "sha256", "-m",
                    file("message", record(quote, tpm_quote)), "-s",
                    file("signature", record(quote, tpm_signature)), "-q", qualification});
    };
    EXPECT_THAT(check(event), Says(0, ""));
    EXPECT_NE(check(extended_once).status, 0);

    ASSERT_THAT(tpm->tool({"tpm2_pcrread", "sha256:0,1,2,3,4,5,6,7,8,9,11,12,13,14,15,17,18,19,20,21,22,23",
                           "-o", scratch / "pcrs"}),
                Says(0, ""));
    EXPECT_EQ(read_file(scratch / "pcrs"), record(quote, tpm_pcrs));
    EXPECT_NE(record(quote, tpm_pcrs).substr(21 * 32), record(quote, tpm_before));
}

TEST_F(Tpm, MonitorsShareTheKeyPcrButAnotherUsersKeyIsNotPinned) {
    const std::string pinned = policy();
    std::vector<std::future<Outcome>> monitors(3);
    for (size_t index = 0; index < monitors.size(); index++)
        monitors[index] = std::async(std::launch::async, run,
                                     Words{PROVER_SAMPLE, "challenge", scratch / std::to_string(index)}, "");
    for (int count = 0; count < 4; count++)
        EXPECT_TRUE(tpm->extend(23));
    for (size_t index = 0; index < monitors.size(); index++) {
        ASSERT_THAT(monitors[index].get(), Says(0, ""));
        EXPECT_THAT(verify(read_file(scratch / std::to_string(index)), {"--policy", pinned}),
                    Says(0, "ACCEPTED"));
    }

    const Variable other_user("NSGX_STATE_DIR", scratch / "other");
    EXPECT_THAT(verify(make_quote(), {"--policy", pinned}), Says(1, "is not pinned"));
}

TEST_F(Tpm, ACaMustCertifyTheKeyForAttestation) {
    const auto openssl = [&](const std::string &script) {
        const Outcome outcome = run({"sh", "-ec", "cd \"$0\"; " + script, scratch.path()});
        EXPECT_THAT(outcome, Says(0, ""));
        return outcome.output;
    };
    file("key.pem", nsgx({"tpm", "key"}).output);
    file("ca.cnf", "[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256\ndefault_crl_days=2\n"
                   "[tpm]\nextendedKeyUsage=2.23.133.8.3\n[web]\nextendedKeyUsage=serverAuth\n");
    openssl(
        "for ca in ca other; do openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "
        "/CN=fleet "
        "-keyout $ca.key -out $ca.pem; done; for use in tpm web; do openssl x509 -new -force_pubkey key.pem "
        "-subj /CN=node "
        "-CA ca.pem -CAkey ca.key -days 2 -extfile ca.cnf -extensions $use -out $use.pem; done; cat ca.pem "
        "tpm.pem > chain.pem; "
        ": > index; ca='openssl ca -config ca.cnf -cert ca.pem -keyfile ca.key'; $ca -gencrl -out empty.crl; "
        "$ca -revoke tpm.pem; $ca -gencrl -out revoked.crl");
    const auto judge = [&](const std::string &quote, const std::string &ca, Words flags) {
        const std::string hash = sha256(openssl("openssl pkey -in " + ca + ".key -pubout -outform DER"));
        flags.insert(flags.end(), {"--any-enclave", "--tpm-ca", hash, "--pcr", "7=" + extended_once});
        return verify(quote, flags);
    };
    const std::string bare = make_quote();
    EXPECT_THAT(judge(bare, "ca", {}), Says(1, "no certificates lead"));
    EXPECT_THAT(judge(bare, "ca", {"--cert", scratch / "chain.pem"}), Says(0, "fleet (a pinned CA) -> node"));
    EXPECT_THAT(judge(bare, "ca", {"--cert", scratch / "web.pem", "--cert", scratch / "ca.pem"}),
                Says(1, "lacks extended key usage"));

    setenv("NSGX_TPM_CERTIFICATES", (scratch / "chain.pem").c_str(), 1);
    const std::string quote = make_quote();
    EXPECT_THAT(judge(quote, "ca", {}), Says(0, "ACCEPTED"));
    EXPECT_THAT(judge(quote, "other", {"--cert", scratch / "other.pem"}), Says(1, "does not lead to fleet"));
    EXPECT_THAT(judge(quote, "ca", {"--at", "2200-01-01"}), Says(1, "expired"));
    EXPECT_THAT(judge(quote, "ca", {"--require-crl"}), Says(1, "no current CRL"));
    EXPECT_THAT(judge(quote, "ca", {"--crl", scratch / "empty.crl"}), Says(0, "not on the CRL"));
    EXPECT_THAT(judge(quote, "ca", {"--crl", scratch / "revoked.crl"}), Says(1, "node is revoked"));
}

TEST_F(Tpm, SealedDataOpensAfterARestartAndNotAfterAPcrChanges) {
    const Blob blob = seal(41);
    const std::string stored = read_file(root_key);
    tpm->reboot();
    ASSERT_TRUE(tpm->extend(4));
    EXPECT_EQ(unseal(blob), 41);

    ASSERT_TRUE(tpm->extend(7));
    EXPECT_EQ(unseal(blob), std::nullopt);
    EXPECT_THAT(nsgx({"info"}).output, HasSubstr("is sealed to other values of PCR 7"));
    tpm->reboot();
    EXPECT_EQ(unseal(blob), 41);

    use_tpm();
    EXPECT_EQ(unseal(blob), std::nullopt);
    EXPECT_THAT(nsgx({"info"}).output, HasSubstr("another TPM"));
    const Variable without("NSGX_ROOT", "simulated");
    EXPECT_THAT(nsgx({"info"}).output, HasSubstr("opens only for a monitor with NSGX_ROOT=tpm"));
    EXPECT_EQ(read_file(root_key), stored);
}

TEST_F(Tpm, ItIsTheTpmThatRefuses) {
    seal(1);
    const std::string sealed = read_file(root_key).substr(16 + 4 + 32);
    const size_t public_size = 2 + uint8_t(sealed[1]);
    const auto unseal_with = [&](const Words &authorization) {
        const auto step = [&](const Words &command) {
            const Outcome outcome = tpm->tool(command);
            tpm->tool({"tpm2_flushcontext", "-t"});
            return outcome;
        };
        step({"tpm2_createprimary", "-G", "ecc256:aes128cfb", "-a",
              "fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|decrypt", "-c",
              scratch / "parent"});
        EXPECT_THAT(
            step({"tpm2_load", "-C", scratch / "parent", "-u", file("public", sealed.substr(0, public_size)),
                  "-r", file("private", sealed.substr(public_size, sealed.size() - public_size - 32)), "-c",
                  scratch / "object"}),
            Says(0, ""));
        Words command{"tpm2_unseal", "-c", scratch / "object"};
        command.insert(command.end(), authorization.begin(), authorization.end());
        return step(command).output;
    };
    EXPECT_EQ(unseal_with({"-p", "pcr:sha256:7"}).size(), 32);
    EXPECT_EQ(unseal_with({}), "");
    ASSERT_TRUE(tpm->extend(7));
    EXPECT_EQ(unseal_with({"-p", "pcr:sha256:7"}), "");
}

TEST_F(Tpm, AFileKeyIsSealedOnlyOnRequestAndFollowsAPlannedUpdate) {
    const Blob blob = [] {
        const Variable before("NSGX_ROOT", "simulated");
        return seal(42);
    }();
    const std::string plain = read_file(root_key);
    EXPECT_EQ(unseal(blob), std::nullopt);
    EXPECT_THAT(nsgx({"info"}).output, HasSubstr("`nsgx tpm seal`"));
    EXPECT_THAT(nsgx({"tpm", "seal"}), Says(2, "--backup"));
    EXPECT_THAT(nsgx({"tpm", "seal", "--backup", root_key}), Says(1, "exists"));
    EXPECT_THAT(nsgx({"tpm", "seal", "--backup", scratch / "none/backup"}), Says(1, "No such file"));
    EXPECT_THAT(nsgx({"tpm", "seal", "--backup", scratch / "first", "--pcrs", "7,"}),
                Says(1, "a PCR is a number"));
    EXPECT_EQ(read_file(root_key), plain);

    EXPECT_THAT(nsgx({"tpm", "seal", "--backup", scratch / "first", "--pcrs", "4,7"}),
                Says(0, "Nothing is measured into PCR 4"));
    EXPECT_EQ(read_file(scratch / "first"), plain);
    EXPECT_THAT(read_file(root_key), Not(HasSubstr(plain.substr(16, 32))));
    EXPECT_EQ(unseal(blob), 42);

    EXPECT_THAT(nsgx({"tpm", "seal", "--backup", scratch / "second", "--expect", "4=" + extended_once}),
                Says(0, "PCR 4,7"));
    EXPECT_EQ(unseal(blob), std::nullopt);
    ASSERT_TRUE(tpm->extend(4));
    EXPECT_EQ(unseal(blob), 42);
}

TEST_F(Tpm, AMissingTpmIsNamedAndMakesNoKey) {
    setenv("NSGX_TPM", ("device:" + scratch / "absent").c_str(), 1);
    EXPECT_THAT(nsgx({"info"}).output,
                HasSubstr("absent: No such file or directory; the monitor's user needs this device"));
    EXPECT_THROW(make_quote(), std::runtime_error);
    EXPECT_FALSE(std::filesystem::exists(root_key));
}

TEST_F(Tpm, OnlyAMonitorThatUsesATpmLoadsItsLibraries) {
    EXPECT_THAT(run({"ldd", NSGX_SDK "/libexec/nsgx-monitor"}).output,
                AllOf(HasSubstr("libcrypto"), Not(HasSubstr("tss2"))));
    // nsgx has the monitor's code, and unlike the monitor it gets the loader's variables.
    file("libtss2-esys.so.0", "");
    const Variable broken("LD_LIBRARY_PATH", scratch.path());
    EXPECT_THAT(nsgx({"tpm", "key"}), Says(1, "needs the libraries of tpm2-tss"));
}

TEST_F(Tpm, TheStoredSamplesOpen) {
    use_tpm(samples + "swtpm.state");
    file("root.key", read_file(NSGX_TEST_DATA "/sealing/root-v1.key"));
    const Blob blob = [] {
        const Variable before("NSGX_ROOT", "simulated");
        return seal(43);
    }();
    file("root.key", read_file(samples + "root-v2.key"));
    file("tpm.seed", read_file(samples + "tpm-v1.seed"));
    EXPECT_EQ(unseal(blob), 43);
    EXPECT_THAT(verify(make_quote(), {"--policy", samples + "policy.json"}), Says(0, "ACCEPTED"));
}

TEST(TpmQuote, EveryByteOfTheEvidenceCounts) {
    const nsgx_policy_t *policy = nsgx_policy_load((samples + "policy.json").c_str(), nullptr);
    const std::string sample = read_file(samples + "tpm-v1.quote");
    nsgx_result_t result;
    nsgx_tpm_claims_t claims;
    const auto judge = [&](const std::string &quote, const nsgx_tpm_policy_t *tpms) {
        return nsgx_verify_quote_ex(policy, tpms, nullptr, reinterpret_cast<const uint8_t *>(quote.data()),
                                    quote.size(), 0, &result, &claims);
    };
    ASSERT_EQ(judge(sample, nsgx_policy_tpms(policy)), NSGX_ACCEPTED_TPM);
    EXPECT_TRUE(claims.has_tpm && result.claims.has_enclave && !result.claims.has_guest);
    EXPECT_EQ(judge(sample, nullptr), NSGX_REFUSED);
    EXPECT_EQ(result.failed, NSGX_CHECK_ROOT);

    for (size_t offset = 0; offset < find_record(sample, tpm_before).first + 40; offset++) {
        std::string changed = sample;
        changed[offset] ^= 1 << offset % 8;
        ASSERT_EQ(judge(changed, nsgx_policy_tpms(policy)), NSGX_REFUSED) << "byte " << offset;
        ASSERT_FALSE(claims.has_tpm);
    }
    nsgx_policy_free(policy);
}

TEST(TpmQuote, IntelsFunctionsAgreeOnTheHostAndInAnEnclave) {
    const Variable policy("NSGX_VERIFY_POLICY", samples + "policy.json");
    std::string quote = read_file(samples + "tpm-v1.quote");
    const auto *bytes = reinterpret_cast<const uint8_t *>(quote.data());
    uint32_t expired = 1;
    sgx_ql_qv_result_t result = SGX_QL_QV_RESULT_OK;
    sgx_ql_qv_supplemental_t supplemental{};
    auto *extra = reinterpret_cast<uint8_t *>(&supplemental);
    ASSERT_EQ(sgx_qv_verify_quote(bytes, quote.size(), nullptr, 1, &expired, &result, nullptr,
                                  sizeof supplemental, extra),
              SGX_QL_SUCCESS);
    EXPECT_EQ(result, SGX_QL_QV_RESULT_CONFIG_NEEDED);
    EXPECT_STREQ(supplemental.sa_list, "NSGX-TPM");

    const Enclave enclave(NSGX_ENCLAVE_TPM_VAULT);
    const auto inside = [&] {
        const sgx_ql_qe_report_info_t unused{};
        quote3_error_t error = SGX_QL_ERROR_UNEXPECTED;
        sgx_tvl_verify_qve_report_and_identity(enclave, &error, bytes, quote.size(), &unused, 1, expired,
                                               result, extra, sizeof supplemental, 0);
        return error;
    };
    EXPECT_EQ(inside(), SGX_QL_SUCCESS);
    quote[find_record(quote, tpm_pcrs).first] ^= 1;
    EXPECT_EQ(inside(), SGX_QL_QE_REPORT_INVALID_SIGNATURE);
}

// Programs hold these on their stacks, and libnsgx_verify.so.1 fills them.
static_assert(sizeof(nsgx_policy_t) == 168 && sizeof(nsgx_result_t) == 6016);

} // namespace
} // namespace test
