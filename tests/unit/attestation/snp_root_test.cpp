#include "monitor/attestation.hpp"
#include "monitor/key_export.hpp"
#include "support/error.hpp"
#include "tests/unit/attestation/fake_guest_kernel.hpp"
#include "tests/unit/attestation/scene.hpp"

#include <gtest/gtest.h>

#include <filesystem>

#include <thread>

namespace nsgx::testing {
namespace {

template <typename Action>
void expect_error(sgx_status_t status, const char *cause, Action action) {
    try {
        action();
        ADD_FAILURE() << "no error about " << cause;
    } catch (const Error &error) {
        EXPECT_EQ(error.status(), status) << error.what();
        EXPECT_PRED_FORMAT2(::testing::IsSubstring, cause, error.what());
    }
}

/// The parameter says whether the guest has configfs-tsm or the device.
class SnpRoot : public ::testing::TestWithParam<bool> {
protected:
    Bytes quote() {
        const auto root = open_root_of_trust(kernel.settings);
        return Quoter(*root).quote(scene.enclave, NSGX_LEVEL_PROCESS);
    }

    Scene scene;
    FakeGuestKernel kernel{scene.amd, !GetParam(), GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Interface, SnpRoot, ::testing::Bool(),
                         [](const auto &test) { return test.param ? "tsm" : "device"; });

TEST_P(SnpRoot, AsksOnceForEachLevelAndNotBeforeTheFirstQuote) {
    const auto root = open_root_of_trust(kernel.settings);
    Quoter quoter(*root);
    EXPECT_EQ(kernel.requests, 0);
    for (int round = 0; round < 3; round++) {
        for (const nsgx_level level : {NSGX_LEVEL_PROCESS, NSGX_LEVEL_SERVICE}) {
            const nsgx_result_t result = scene.verify(quoter.quote(scene.enclave, level));
            EXPECT_EQ(failures(result), "");
            EXPECT_EQ(result.claims.enclave.level, level);
        }
    }
    EXPECT_EQ(kernel.requests, 2);
    EXPECT_TRUE(!GetParam() || std::filesystem::is_empty(kernel.settings.tsm_folder));
}

TEST_P(SnpRoot, ReportsTheVmplThatTheGuestRunsAt) {
    kernel.vmpl = 2;
    const Bytes bytes = quote();
    EXPECT_EQ(failures(scene.verify(bytes)), "vmpl");
    scene.policy.vmpl = 2;
    EXPECT_EQ(failures(scene.verify(bytes)), "");
}

TEST_P(SnpRoot, TakesCertificatesFromAPemTableOrFromTheOperator) {
    std::vector<Bytes> entries;
    for (const Bytes &der : {SyntheticAmd(NSGX_PRODUCT_MILAN, true).leaf(), scene.amd.leaf(),
                             scene.amd.intermediate(), scene.amd.root()}) {
        const std::string pem = to_pem(der);
        entries.emplace_back(pem.begin(), pem.end());
    }
    kernel.certificate_table = make_certificate_table(entries);
    EXPECT_EQ(failures(scene.verify(quote())), "");

    for (const Bytes &useless : {Bytes(), Bytes(100, 0xEE), Bytes(20000, 0xEE)}) {
        kernel.certificate_table = useless;
        EXPECT_EQ(failures(scene.verify(quote())), "chain");
    }
    kernel.settings.certificates = kernel.scratch.write(
        "chain.pem", to_pem(scene.amd.intermediate()) + to_pem(scene.amd.root()) + to_pem(scene.amd.leaf()));
    EXPECT_EQ(failures(scene.verify(quote())), "");
}

TEST_P(SnpRoot, NamesWhatWentWrong) {
    kernel.error = ENOTTY;
    expect_error(SGX_ERROR_SERVICE_UNAVAILABLE, "restart the guest", [&] { quote(); });
    kernel.error = EIO;
    expect_error(SGX_ERROR_SERVICE_UNAVAILABLE, "Input/output error", [&] { quote(); });
    kernel.error = 0;
    kernel.firmware_status = 0x42;
    expect_error(SGX_ERROR_SERVICE_UNAVAILABLE, GetParam() ? "outblob failed" : "0x42", [&] { quote(); });
    kernel.firmware_status = 0;
    kernel.wrong_data = true;
    expect_error(SGX_ERROR_SERVICE_UNAVAILABLE, "not the one that was asked for", [&] { quote(); });
}

TEST_P(SnpRoot, BacksOffWhenThrottledThenRecovers) {
    const auto root = open_root_of_trust(kernel.settings);
    Quoter quoter(*root);
    kernel.error = ETIMEDOUT;
    for (int attempt = 0; attempt < 5; attempt++)
        expect_error(SGX_ERROR_BUSY, "throttled", [&] { quoter.quote(scene.enclave, NSGX_LEVEL_PROCESS); });
    EXPECT_EQ(kernel.requests, 1);
    kernel.error = 0;
    std::this_thread::sleep_for(std::chrono::seconds(2));
    EXPECT_EQ(failures(scene.verify(quoter.quote(scene.enclave, NSGX_LEVEL_PROCESS))), "");
}

TEST_P(SnpRoot, RationsFreshReportsButNotCachedOnes) {
    const auto root = open_root_of_trust(kernel.settings);
    Quoter quoter(*root);
    const Bytes fresh = quoter.quote(scene.enclave, NSGX_LEVEL_PROCESS, {9});
    expect_error(SGX_ERROR_BUSY, "once in 2 seconds",
                 [&] { quoter.quote(scene.enclave, NSGX_LEVEL_PROCESS, {8}); });
    scene.policy.expect(policy_values[2], "09");
    EXPECT_EQ(failures(scene.verify(fresh)), "");
    EXPECT_EQ(failures(scene.verify(quoter.quote(scene.enclave, NSGX_LEVEL_PROCESS))), "platform-nonce");
    EXPECT_EQ(kernel.requests, 2);
}

TEST(RootOfTrust, TheSealingSecretMixesPolicyAndMeasurement) {
    const SyntheticAmd amd;
    FakeGuestKernel kernel(amd, true, true);
    kernel.vmpl = 1;
    EXPECT_EQ(open_root_of_trust(kernel.settings)->sealing_secret().value_or(RootSecret{})[31], 0x41);
    EXPECT_EQ(kernel.mixed_fields, 0b1001U);

    kernel.firmware_status = 0x27;
    expect_error(SGX_ERROR_SERVICE_UNAVAILABLE, "turned that key off",
                 [&] { open_root_of_trust(kernel.settings)->sealing_secret(); });
    std::filesystem::remove(kernel.settings.device);
    EXPECT_FALSE(open_root_of_trust(kernel.settings)->sealing_secret());
}

TEST(RootOfTrust, KeepsAKeyThatIsTiedToTheChipFromBeingExported) {
    const SyntheticAmd amd;
    FakeGuestKernel kernel(amd, true, true);
    const test::Scratch state;
    kernel.settings.state_folder = state.path();
    expect_error(SGX_ERROR_INVALID_PARAMETER, "bound to this SEV-SNP guest",
                 [&] { check_not_hardware_bound(kernel.settings); });
    std::filesystem::remove(kernel.settings.device);
    EXPECT_NO_THROW(check_not_hardware_bound(kernel.settings));
}

TEST(RootOfTrust, NoticesAnotherWriterOfItsRequest) {
    const SyntheticAmd amd;
    FakeGuestKernel kernel(amd, false, true);
    kernel.raced = true;
    expect_error(SGX_ERROR_BUSY, "another process", [&] { open_root_of_trust(kernel.settings)->attest({}); });
}

TEST(RootOfTrust, IsSimulatedWithoutSnpUnlessSnpIsDemanded) {
    const SyntheticAmd amd;
    FakeGuestKernel kernel(amd, false, true);
    kernel.settings.choice = "simulated";
    EXPECT_EQ(open_root_of_trust(kernel.settings)->kind(), NSGX_QUOTE_ROOT_SIMULATED);
    kernel.settings.choice = "auto";
    kernel.provider = "tdx_guest";
    EXPECT_EQ(open_root_of_trust(kernel.settings)->kind(), NSGX_QUOTE_ROOT_SIMULATED);
    kernel.settings.choice = "snp";
    expect_error(SGX_ERROR_NO_DEVICE, "neither", [&] { open_root_of_trust(kernel.settings); });
    kernel.settings.choice = "sev";
    expect_error(SGX_ERROR_INVALID_PARAMETER, "auto, snp, tpm or simulated",
                 [&] { open_root_of_trust(kernel.settings); });
}

TEST(MonitorAttestation, TheRootKeyUnderSnpIsAStoredFormat) {
    const SyntheticAmd amd;
    FakeGuestKernel kernel(amd, true, false);
    EXPECT_EQ(to_hex(Attestation(kernel.settings).tie_to_platform({1})),
              "64daa298bfe715150d1931aaf1b65faf3c1a8580618365c1d1c456589ceafbda");
    kernel.error = EIO;
    expect_error(SGX_ERROR_SERVICE_UNAVAILABLE, "failed",
                 [&] { Attestation(kernel.settings).tie_to_platform({1}); });
    kernel.settings.choice = "simulated";
    EXPECT_EQ(Attestation(kernel.settings).tie_to_platform({1}), RootKey{1});
}

TEST(MonitorAttestation, TheMacTellsTheLevelButNeverOneAboveTheMonitorsOwn) {
    Scene scene;
    scene.policy.minimum_level = NSGX_LEVEL_NONE;
    scene.policy.allow_debug = 1;
    const FakeGuestKernel kernel(scene.amd, true, true);
    Attestation attestation(kernel.settings);
    Keys keys([&] { return attestation.tie_to_platform({1}); });
    EXPECT_EQ(kernel.requests, 0);

    nsgx_quote_request request{};
    for (const nsgx_level level : {NSGX_LEVEL_NONE, NSGX_LEVEL_PROCESS, NSGX_LEVEL_SERVICE}) {
        request.report = keys.ereport({scene.enclave, level}, nsgx_monitor_target(), {});
        const nsgx_result_t result = scene.verify(attestation.quote(keys, NSGX_LEVEL_SERVICE, request).quote);
        EXPECT_EQ(result.verdict, NSGX_ACCEPTED_TEST_ROOT);
        EXPECT_EQ(result.claims.enclave.level, level);
    }
    expect_error(SGX_ERROR_MAC_MISMATCH, "report",
                 [&] { attestation.quote(keys, NSGX_LEVEL_PROCESS, request); });
}

} // namespace
} // namespace nsgx::testing
