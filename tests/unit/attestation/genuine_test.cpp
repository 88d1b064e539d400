// Reports that AMD's hardware signed. NSGX_SNP_REPORTS names a folder with a folder for each case.
#include "support/certificates.hpp"
#include "support/file.hpp"
#include "tests/unit/attestation/scene.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <set>

namespace nsgx::testing {
namespace {

namespace fs = std::filesystem;

struct Case {
    explicit Case(const fs::path &folder) : report(read_file(folder / "report.bin", 4096)) {
        const fs::path leaf = folder / (fs::exists(folder / "vlek.der") ? "vlek.der" : "vcek.der");
        policy.add_collateral_from(leaf);
        policy.add_collateral_from(folder / "chain.pem");
        policy.add_guest(to_hex(ByteView(report).subspan(0x90, 48)), NSGX_LEVEL_PROCESS);
        std::tm issued{};
        ASN1_TIME_to_tm(X509_get0_notBefore(parse_certificate(read_file(leaf, 4096)).get()), &issued);
        time = timegm(&issued) + day;
    }

    nsgx_result_t verify(const Bytes &evidence) const {
        nsgx_result_t result;
        nsgx_verify_snp_report(&policy, nullptr, evidence.data(), evidence.size(), time, &result);
        return result;
    }

    Bytes report;
    Policy policy;
    int64_t time;
};

class Genuine : public ::testing::Test {
protected:
    void SetUp() override {
        const char *folder = std::getenv("NSGX_SNP_REPORTS");
        if (folder == nullptr)
            GTEST_SKIP() << "set NSGX_SNP_REPORTS to a folder of genuine reports";
        reports = folder;
    }

    fs::path reports;
};

TEST_F(Genuine, EveryReportVerifies) {
    std::set<std::string> kinds;
    for (const fs::path &folder : fs::directory_iterator(reports)) {
        if (!fs::exists(folder / "report.bin"))
            continue;
        SCOPED_TRACE(folder);
        Case genuine(folder);
        genuine.policy.allow_debug_guest = 1;
        genuine.policy.vmpl = genuine.report[0x30];
        genuine.policy.add_provider("CN=cc-us-east-2.amazonaws.com");
        const nsgx_result_t result = genuine.verify(genuine.report);
        EXPECT_EQ(result.verdict, NSGX_VERIFIED) << failures(result);
        kinds.insert(result.claims.guest.signed_by_vlek ? "VLEK"
                                                        : nsgx_product_name(result.claims.guest.product));

        genuine.report[0x50] ^= 1;
        EXPECT_EQ(failures(genuine.verify(genuine.report)), "report-signature");
        if (!fs::exists(folder / "hcl.bin"))
            continue;
        Bytes wrapped = read_file(folder / "hcl.bin", 1 << 16);
        EXPECT_EQ(genuine.verify(wrapped).verdict, NSGX_VERIFIED);
        wrapped[1240] ^= 1;
        EXPECT_EQ(failures(genuine.verify(wrapped)), "binding");
    }
    EXPECT_EQ(kinds, (std::set<std::string>{"Genoa", "Milan", "Turin", "VLEK"}));
}

TEST_F(Genuine, TheDefaultsRefuseDebugAndVmpl1ByName) {
    const Case debug(reports / "milan-v2-debug");
    EXPECT_EQ(failures(debug.verify(debug.report)), "guest-debug");
    const Case vmpl1(reports / "milan-v3-vlek-vmpl1");
    EXPECT_EQ(failures(vmpl1.verify(vmpl1.report)), "vmpl provider");
}

TEST_F(Genuine, AmdsCrlCountsWhileItIsCurrent) {
    Case genoa(reports / "genoa-v3-azure");
    genoa.policy.require_crl = genoa.policy.add_collateral_from(reports / "_crl");
    EXPECT_EQ(genoa.verify(genoa.report).findings[NSGX_CHECK_REVOCATION].outcome, NSGX_PASSED);
    genoa.time += 365 * day;
    EXPECT_EQ(failures(genoa.verify(genoa.report)), "revocation");
}

TEST_F(Genuine, AHostsWholeChainFitsInAQuote) {
    const Case genoa(reports / "genoa-v3-certtable");
    const std::vector<Bytes> chain = read_certificates(reports / "genoa-v3-certtable" / "auxblob.bin");
    ASSERT_EQ(chain.size(), 3U);
    Scene scene;
    scene.root.alter_evidence = [&](RootEvidence &evidence) {
        evidence.records = {{NSGX_RECORD_SNP_REPORT, genoa.report},
                            {NSGX_RECORD_LEAF, chain[0]},
                            {NSGX_RECORD_INTERMEDIATE, chain[1]},
                            {NSGX_RECORD_ROOT, chain[2]}};
    };
    scene.time = genoa.time;
    // The report is genuine and needs no collateral, but it was not made for this monitor.
    EXPECT_EQ(failures(scene.verify(scene.quote())), "tcb measurement binding");
}

} // namespace
} // namespace nsgx::testing
