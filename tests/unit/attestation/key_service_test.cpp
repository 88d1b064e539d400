#include "quote-verify/cli/key_service.hpp"
#include "support/error.hpp"
#include "tests/attestation/harness.hpp"
#include "tests/unit/attestation/fake_key_service.hpp"
#include "tests/unit/attestation/scene.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

namespace nsgx::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::IsSubstring;
using Paths = std::vector<std::string>;

const char *const crl_path = "/vcek/v1/Milan/crl";

class KeyServiceTest : public ::testing::Test {
protected:
    std::vector<Bytes> get_crl() { return KeyService(settings).crl({}, NSGX_PRODUCT_MILAN); }

    std::string failure() {
        try {
            get_crl();
            return "no failure";
        } catch (const Error &error) {
            return error.what();
        }
    }

    void age_cache() {
        for (const auto &entry : std::filesystem::directory_iterator(settings.cache_folder))
            std::filesystem::last_write_time(entry, entry.last_write_time() - 25h);
    }

    Outcome verify_with_fetch(const SyntheticAmd &amd) {
        setenv("XDG_CACHE_HOME", (scratch / "xdg").c_str(), 1);
        const std::string policy = format(
            R"({{"version": 1, "any_measurement": true, "test_roots": [{{"product": "{}", "key_sha256": "{}"}}]}})",
            nsgx_product_name(amd.product), to_hex(amd.root_key_hash()));
        return run({NSGX_VERIFY_PROGRAM, "report", scratch.write("report", amd.signed_report({})), "--policy",
                    scratch.write("policy", policy), "--fetch", "--key-service", service.url});
    }

    void offer_platform(const SyntheticAmd &amd, const std::string &vcek_path) {
        const std::string product =
            format("/{}/v1/{}", amd.vlek ? "vlek" : "vcek", nsgx_product_name(amd.product));
        service.offer_file(product + "/cert_chain", to_pem(amd.intermediate()) + to_pem(amd.root()));
        service.offer_file(product + "/crl", amd.crl(now - day, now + day));
        service.offer_file(vcek_path, amd.leaf());
    }

    SyntheticAmd lasting(nsgx_product_t product, bool vlek = false) const {
        SyntheticAmd amd(product, vlek);
        amd.leaf_until = now + 365 * day;
        return amd;
    }

    const int64_t now = std::time(nullptr);
    const Bytes crl = SyntheticAmd().crl(now - day, now + 7 * day);
    const std::string crl_text{crl.begin(), crl.end()};
    Scratch scratch;
    FakeKeyService service;
    KeyService::Settings settings{service.url, scratch / "cache", 30s, 1ms};
};

TEST_F(KeyServiceTest, FetchesWhatATurinReportNeedsOnceOnly) {
    const SyntheticAmd amd = lasting(NSGX_PRODUCT_TURIN);
    const std::string vcek =
        "/vcek/v1/Turin/c1c1c1c1c1c1c1c1?fmcSPL=2&blSPL=4&teeSPL=1&snpSPL=24&ucodeSPL=219";
    offer_platform(amd, vcek);
    const Outcome first = verify_with_fetch(amd);
    EXPECT_EQ(first.status, 0) << first.output << first.errors;
    EXPECT_PRED_FORMAT2(IsSubstring, "[ ok ] revocation", first.output);
    EXPECT_EQ(service.take_requests(), (Paths{"/vcek/v1/Turin/cert_chain", "/vcek/v1/Turin/crl", vcek}));
    EXPECT_EQ(verify_with_fetch(amd).status, 0);
    EXPECT_EQ(service.take_requests(), Paths{});
}

TEST_F(KeyServiceTest, FindsTheProductOfAVersion2Report) {
    SyntheticAmd amd = lasting(NSGX_PRODUCT_GENOA);
    amd.report.version = 2;
    const Outcome absent = verify_with_fetch(amd);
    EXPECT_EQ(absent.status, 2);
    EXPECT_PRED_FORMAT2(IsSubstring, "Genoa/cert_chain: HTTP status 404", absent.errors);
    offer_platform(amd,
                   "/vcek/v1/Genoa/" + repeated_hex(0xC1, 64) + "?blSPL=4&teeSPL=1&snpSPL=24&ucodeSPL=219");
    EXPECT_EQ(verify_with_fetch(amd).status, 0);
}

TEST_F(KeyServiceTest, SaysWhenOnlyTheHostHasTheCertificate) {
    SyntheticAmd masked = lasting(NSGX_PRODUCT_MILAN);
    std::ranges::fill(masked.report.chip_id, 0);
    offer_platform(masked, "/unused");
    EXPECT_PRED_FORMAT2(IsSubstring, "masks the chip id", verify_with_fetch(masked).errors);
    const SyntheticAmd vlek = lasting(NSGX_PRODUCT_MILAN, true);
    offer_platform(vlek, "/unused");
    EXPECT_PRED_FORMAT2(IsSubstring, "does not hand out VLEK", verify_with_fetch(vlek).errors);
}

TEST_F(KeyServiceTest, RetriesThrottlingAndOutagesAndHonoursRetryAfter) {
    service.offer(crl_path, {{503, ""}, {429, ""}, {429, "", "Retry-After: 1\r\n"}, {200, crl_text}});
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EQ(get_crl(), std::vector<Bytes>{crl});
    EXPECT_GE(std::chrono::steady_clock::now() - start, 1s);
    EXPECT_EQ(service.take_requests().size(), 4U);
}

TEST_F(KeyServiceTest, GivesUpWithinItsTimeLimit) {
    service.offer(crl_path, {{429, "", "Retry-After: 3600\r\n"}});
    EXPECT_PRED_FORMAT2(IsSubstring, "within the time limit: HTTP status 429", failure());
    EXPECT_EQ(service.take_requests().size(), 1U);
    service.offer(crl_path, {{0, ""}});
    settings.time_limit = 200ms;
    EXPECT_PRED_FORMAT2(IsSubstring, "within the time limit: Timeout", failure());
}

TEST_F(KeyServiceTest, CachesNoGarbageAndReplacesADamagedEntry) {
    service.offer(crl_path,
                  {{200, "<html>Sign in</html>"}, {200, std::string(2 << 20, 'x')}, {200, crl_text}});
    EXPECT_PRED_FORMAT2(IsSubstring, "not a whole certificate or CRL", failure());
    EXPECT_PRED_FORMAT2(IsSubstring, "too large", failure());
    EXPECT_EQ(get_crl(), std::vector<Bytes>{crl});
    for (const auto &entry : std::filesystem::directory_iterator(settings.cache_folder))
        std::filesystem::resize_file(entry, 100);
    EXPECT_EQ(get_crl(), std::vector<Bytes>{crl});
    EXPECT_EQ(service.take_requests().size(), 4U);
}

TEST_F(KeyServiceTest, RefreshesACrlDailyAndFallsBackOnlyOnAnUnexpiredOne) {
    const Bytes expired = SyntheticAmd().crl(now - 9 * day, now - day);
    service.offer(crl_path, {{200, crl_text}, {404, ""}, {200, {expired.begin(), expired.end()}}, {404, ""}});
    get_crl();
    age_cache();
    EXPECT_EQ(get_crl(), std::vector<Bytes>{crl});
    EXPECT_EQ(get_crl(), std::vector<Bytes>{expired});
    EXPECT_PRED_FORMAT2(IsSubstring, "404", failure());
}

} // namespace
} // namespace nsgx::testing
