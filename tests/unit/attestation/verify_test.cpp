// Whole quotes, made by the monitor's own code under a synthetic chain.
#include "tests/unit/attestation/scene.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <thread>

namespace nsgx::testing {
namespace {

TEST(Verify, AcceptsEachProductAndSignerButNeverCallsATestRootVerified) {
    for (const nsgx_product_t product : {NSGX_PRODUCT_MILAN, NSGX_PRODUCT_GENOA, NSGX_PRODUCT_TURIN}) {
        for (const bool vlek : {false, true}) {
            Scene scene(product, vlek);
            const nsgx_result_t result = scene.verify(scene.quote());
            ASSERT_EQ(failures(result), "") << result.findings[result.failed].detail;
            EXPECT_EQ(result.verdict, NSGX_ACCEPTED_TEST_ROOT);
            EXPECT_EQ(result.claims.guest.product, product);
            EXPECT_EQ(result.claims.guest.reported_tcb.snp, 24);
            EXPECT_STREQ(result.claims.guest.provider, vlek ? "CN=cloud.example" : "");
            EXPECT_EQ(result.claims.enclave.level, NSGX_LEVEL_SERVICE);
            EXPECT_EQ(to_hex(result.claims.enclave.mrsigner), repeated_hex(0x51, 32));
            EXPECT_EQ(result.claims.enclave.report_data[0], 0xDA);
        }
    }
}

struct Fault {
    nsgx_check_t check;
    const char *cause; ///< part of the verifier's words
    void (*before_quoting)(Scene &);
    void (*after_quoting)(Bytes &) = [](Bytes &) {};
    nsgx_product_t product = NSGX_PRODUCT_MILAN;
    bool vlek = false;
};

void nothing(Scene & /*scene*/) {}

void keep(Bytes & /*quote*/) {}

void trust_signer(Scene &scene, uint64_t product, uint64_t svn) {
    scene.enclave.mr_enclave.m[0] ^= 1;
    scene.policy.add_signer(repeated_hex(0x51, 32), product, svn);
}

void drop(Scene &scene, nsgx_quote_tag tag) {
    scene.root.alter_evidence = [tag](RootEvidence &evidence) { evidence.records.erase(tag); };
}

void add_record(Scene &scene, int tag) {
    scene.root.alter_evidence = [tag](RootEvidence &evidence) {
        evidence.records[nsgx_quote_tag(tag)] = Bytes(NSGX_BINDING_SIZE, 1);
    };
}

const std::vector<Fault> &faults() {
    static const std::vector<Fault> all{
        {NSGX_CHECK_FORMAT, "vendor", nothing, [](Bytes &quote) { quote[12] = 0x93; }},
        {NSGX_CHECK_FORMAT, "has format 2", nothing, [](Bytes &quote) { quote[28] = 2; }},
        {NSGX_CHECK_FORMAT, "cut short", nothing, [](Bytes &quote) { quote.pop_back(); }},
        {NSGX_CHECK_FORMAT, "other data follows", nothing, [](Bytes &quote) { quote.push_back(1); }},
        {NSGX_CHECK_FORMAT, "padding", nothing, [](Bytes &quote) { quote.back() = 1; }},
        {NSGX_CHECK_FORMAT, "unknown, repeated", [](Scene &s) { add_record(s, NSGX_RECORD_LIMIT); }},
        {NSGX_CHECK_FORMAT, "records are not", [](Scene &s) { add_record(s, NSGX_RECORD_SIMULATED); }},
        {NSGX_CHECK_FORMAT, "version field is 6", [](Scene &s) { s.amd.report.version = 6; }},
        {NSGX_CHECK_FORMAT, "neither a VCEK", [](Scene &s) { s.amd.report.key_info = NSGX_SNP_KEY_MASKED; }},
        {NSGX_CHECK_CHAIN, "not a pinned root", [](Scene &s) { s.policy.test_root_count = 0; }},
        {NSGX_CHECK_CHAIN, "SEV-VCEK is missing", [](Scene &s) { drop(s, NSGX_RECORD_LEAF); }},
        {NSGX_CHECK_CHAIN, "SEV-Milan is missing", [](Scene &s) { drop(s, NSGX_RECORD_INTERMEDIATE); }},
        {NSGX_CHECK_CHAIN, "ARK-Milan is missing", [](Scene &s) { drop(s, NSGX_RECORD_ROOT); }},
        {NSGX_CHECK_CHAIN, "signature", [](Scene &s) { s.amd.signs_leaf = SyntheticAmd::stranger(); }},
        {NSGX_CHECK_CHAIN, "signature",
         [](Scene &s) { s.amd.signs_intermediate = SyntheticAmd::stranger(); }},
        {NSGX_CHECK_CHAIN, "CA", [](Scene &s) { s.amd.intermediate_is_ca = false; }},
        {NSGX_CHECK_CHAIN, "not by SEV-Milan", [](Scene &s) { s.amd.intermediate_name = "SEV-VLEK-Milan"; }},
        {NSGX_CHECK_VALIDITY, "not valid until 2025-01-01T00:00:00Z",
         [](Scene &s) { s.time = new_year_2025 - 1; }},
        {NSGX_CHECK_VALIDITY, "SEV-VCEK expired", [](Scene &s) { s.time = s.amd.leaf_until + 1; }},
        {NSGX_CHECK_REVOCATION, "none was given", [](Scene &s) { s.policy.require_crl = 1; }},
        {NSGX_CHECK_REVOCATION, "another time",
         [](Scene &s) {
             s.policy.require_crl = 1;
             s.policy.add_collateral(s.amd.crl(new_year_2025, test_time - 1));
         }},
        {NSGX_CHECK_REVOCATION, "SEV-Milan is revoked",
         [](Scene &s) { s.policy.add_collateral(s.amd.crl(0, day, intermediate_serial)); }},
        {NSGX_CHECK_REVOCATION, "did not sign",
         [](Scene &s) {
             s.amd.signs_crl = SyntheticAmd::stranger();
             s.policy.add_collateral(s.amd.crl(new_year_2025, test_time + day));
         }},
        {NSGX_CHECK_CHIP, "another chip", [](Scene &s) { s.amd.certified_chip[63] ^= 1; }},
        {NSGX_CHECK_CHIP, "another chip", [](Scene &s) { s.amd.report.chip_id[8] = 1; }, keep,
         NSGX_PRODUCT_TURIN},
        {NSGX_CHECK_CHIP, "is for TCB", [](Scene &s) { s.amd.certified_tcb.microcode--; }},
        {NSGX_CHECK_CHIP, "is for TCB fmc=1", [](Scene &s) { s.amd.certified_tcb.fmc--; }, keep,
         NSGX_PRODUCT_TURIN},
        {NSGX_CHECK_CHIP, "not a Milan", [](Scene &s) { s.amd.report.cpu_model = 0x11; }},
        {NSGX_CHECK_CHIP, "no provider", [](Scene &s) { s.amd.provider = ""; }, keep, NSGX_PRODUCT_MILAN,
         true},
        {NSGX_CHECK_REPORT_SIGNATURE, "did not sign",
         [](Scene &s) { s.amd.signs_report = SyntheticAmd().leaf_key; }},
        {NSGX_CHECK_REPORT_SIGNATURE, "P-384",
         [](Scene &s) { s.amd.leaf_key = s.amd.signs_report = make_p256_key(); }},
        {NSGX_CHECK_VMPL, "VMPL1", [](Scene &s) { s.amd.report.vmpl = 1; }},
        {NSGX_CHECK_VMPL, "VMPL4294967040", [](Scene &s) { s.amd.report.vmpl = 0xFFFFFF00; }},
        {NSGX_CHECK_GUEST_DEBUG, "debugging", [](Scene &s) { s.amd.report.policy |= 1 << 19; }},
        {NSGX_CHECK_MIGRATION, "migration", [](Scene &s) { s.amd.report.policy |= 1 << 18; }},
        {NSGX_CHECK_GUEST_POLICY, "unknown", [](Scene &s) { s.amd.report.policy |= 1ULL << 40; }},
        {NSGX_CHECK_PROVIDER, "CN=other?", [](Scene &s) { s.amd.provider = "CN=other\033"; }, keep,
         NSGX_PRODUCT_GENOA, true},
        // As one number, this floor would be below the report's TCB.
        {NSGX_CHECK_TCB, "below the floor",
         [](Scene &s) {
             s.policy.add_tcb_floor(NSGX_PRODUCT_MILAN, {0, 5, 0, 0, 0});
         }},
        {NSGX_CHECK_TCB, "launched under", [](Scene &s) { s.amd.report.launch_tcb[6]--; }},
        {NSGX_CHECK_TCB, "none for Milan",
         [](Scene &s) {
             static const nsgx_tcb_rule_t only_genoa{NSGX_PRODUCT_GENOA, {}};
             s.policy.tcb_floors = &only_genoa;
         }},
        {NSGX_CHECK_MEASUREMENT, "does not list", [](Scene &s) { s.amd.report.measurement[47] ^= 1; }},
        {NSGX_CHECK_MEASUREMENT, "does not list", [](Scene &s) { s.policy.guest_count = 0; }},
        {NSGX_CHECK_HOST_DATA, "7777", [](Scene &s) { s.policy.expect(policy_values[1], "77"); }},
        // What an SVSM would hand its guest: the right hash without our tag.
        {NSGX_CHECK_BINDING, "does not vouch",
         [](Scene &s) { s.root.alter_binding = [](Binding &data) { data[0] ^= 1; }; }},
        {NSGX_CHECK_BINDING, "does not vouch", nothing, [](Bytes &quote) { quote[30] = NSGX_LEVEL_PROCESS; }},
        {NSGX_CHECK_BINDING, "other root evidence",
         [](Scene &s) {
             s.root.alter_evidence = [](RootEvidence &evidence) { evidence.signed_bytes[4] ^= 1; };
         }},
        {NSGX_CHECK_QUOTE_SIGNATURE, "did not sign", nothing, [](Bytes &quote) { quote[368] ^= 1; }},
        {NSGX_CHECK_LEVEL, "at most service", [](Scene &s) { s.level = NSGX_LEVEL_VMPL; }},
        {NSGX_CHECK_LEVEL, "below the required vmpl",
         [](Scene &s) { s.policy.minimum_level = NSGX_LEVEL_VMPL; }},
        {NSGX_CHECK_LEVEL, "at most process",
         [](Scene &s) {
             s.policy.guest_count = 0;
             s.policy.any_measurement = 1;
         }},
        {NSGX_CHECK_LEVEL, "at most service",
         [](Scene &s) {
             s.amd.report.measurement[0] ^= 1;
             s.policy.add_guest(to_hex(s.amd.report.measurement), NSGX_LEVEL_VMPL);
             s.amd.report.vmpl = s.policy.vmpl = 2;
             s.level = NSGX_LEVEL_VMPL;
         }},
        {NSGX_CHECK_ENCLAVE, "lists neither", [](Scene &s) { s.enclave.mr_enclave.m[31] ^= 1; }},
        {NSGX_CHECK_ENCLAVE, "lists neither", [](Scene &s) { s.policy.enclave_count = 0; }},
        {NSGX_CHECK_ENCLAVE, "lists neither",
         [](Scene &s) { s.policy.any_enclave = s.enclave.mr_enclave.m[0] = 1; }},
        {NSGX_CHECK_MEASUREMENT, "does not list",
         [](Scene &s) { s.policy.any_measurement = s.amd.report.measurement[0] = 1; }},
        {NSGX_CHECK_ENCLAVE, "wants product 8", [](Scene &s) { trust_signer(s, 8, 3); }},
        {NSGX_CHECK_ENCLAVE, "SVN 4 or more", [](Scene &s) { trust_signer(s, 7, 4); }},
        {NSGX_CHECK_DEBUG, "debug", [](Scene &s) { s.enclave.attributes.flags |= SGX_FLAGS_DEBUG; }},
        {NSGX_CHECK_DEBUG, "unisolated",
         [](Scene &s) { s.level = s.policy.minimum_level = NSGX_LEVEL_NONE; }},
        {NSGX_CHECK_REPORT_DATA, "but da00", [](Scene &s) { s.policy.expect(policy_values[0], "da01"); }},
        {NSGX_CHECK_PLATFORM_NONCE, "but 0000", [](Scene &s) { s.policy.expect(policy_values[2], "01"); }},
    };
    return all;
}

TEST(Verify, EachCheckHasAFaultThatOnlyItRefuses) {
    std::set<nsgx_check_t> covered{NSGX_CHECK_ROOT, NSGX_CHECK_TLS_KEY}; // by the tests below
    for (const Fault &fault : faults()) {
        SCOPED_TRACE(fault.cause);
        Scene scene(fault.product, fault.vlek);
        fault.before_quoting(scene);
        Bytes quote = scene.quote();
        fault.after_quoting(quote);
        const nsgx_result_t result = scene.verify(quote);
        EXPECT_EQ(result.verdict, NSGX_REFUSED);
        EXPECT_EQ(result.failed, fault.check);
        EXPECT_EQ(failures(result), nsgx_check_name(fault.check));
        EXPECT_PRED_FORMAT2(::testing::IsSubstring, fault.cause, result.findings[fault.check].detail);
        EXPECT_EQ(std::ranges::count(bytes_of(result.claims), 0), sizeof result.claims);
        covered.insert(fault.check);
    }
    EXPECT_EQ(covered.size(), NSGX_CHECK_COUNT);
}

TEST(Verify, APolicyCanAllowWhatTheDefaultRefuses) {
    Scene scene;
    scene.amd.report.policy |= NSGX_SNP_POLICY_DEBUG | NSGX_SNP_POLICY_MIGRATION_AGENT;
    scene.amd.report.vmpl = scene.policy.vmpl = 2;
    scene.enclave.attributes.flags |= SGX_FLAGS_DEBUG;
    scene.policy.allow_debug = scene.policy.allow_debug_guest = scene.policy.allow_migration = 1;
    scene.policy.require_crl = 1;
    scene.policy.add_collateral(scene.amd.crl(test_time, test_time));
    std::ranges::fill(scene.amd.report.chip_id, 0);
    trust_signer(scene, 7, 3);
    scene.nonce[0] = 1;
    scene.policy.expect(policy_values[2], "01");
    Bytes quote = scene.quote();
    quote.resize(8192);
    EXPECT_EQ(failures(scene.verify(quote)), "");
}

TEST(Verify, ASimulatedQuoteIsRefusedByDefaultAndNeverPassesForHardware) {
    Scene scene;
    RootSettings settings;
    settings.choice = "simulated";
    const auto root = open_root_of_trust(settings);
    Quoter quoter(*root);
    Bytes quote = quoter.quote(scene.enclave, NSGX_LEVEL_PROCESS);
    EXPECT_EQ(failures(scene.verify(quote)), "root");

    scene.policy.allow_simulated = 1;
    EXPECT_EQ(scene.verify(quote).verdict, NSGX_ACCEPTED_SIMULATED);
    EXPECT_FALSE(scene.verify(quote).claims.has_guest);
    EXPECT_EQ(failures(scene.verify(quoter.quote(scene.enclave, NSGX_LEVEL_VMPL))), "level");
    quote[offsetof(nsgx_quote_header, root)] = NSGX_QUOTE_ROOT_SNP;
    EXPECT_EQ(failures(scene.verify(quote)), "format");
}

TEST(Verify, ChangingAnyByteOrTheLengthIsRefused) {
    Scene scene;
    const Cache cache(nsgx_evidence_cache_create());
    Bytes quote = scene.quote();
    ASSERT_EQ(failures(scene.verify(quote, cache.get())), "");
    for (size_t offset = 0; offset < quote.size(); offset++) {
        const uint8_t bit = 1 << (offset % 7);
        quote[offset] ^= bit;
        EXPECT_EQ(scene.verify(quote, cache.get()).verdict, NSGX_REFUSED) << "byte " << offset;
        quote[offset] ^= bit;
        const Bytes start(quote.begin(), quote.begin() + ptrdiff_t(offset));
        EXPECT_EQ(scene.verify(start).failed, NSGX_CHECK_FORMAT) << "length " << offset;
    }
}

TEST(Verify, FindsThePathAmongOtherAndOlderCertificates) {
    Scene scene;
    scene.root.alter_evidence = [](RootEvidence &evidence) {
        std::erase_if(evidence.records, [](auto &record) { return record.first != NSGX_RECORD_SNP_REPORT; });
    };
    SyntheticAmd older = scene.amd;
    older.leaf_until = test_time - day;
    for (Bytes der : {SyntheticAmd(NSGX_PRODUCT_GENOA).root(), scene.amd.root(), SyntheticAmd().leaf(),
                      older.leaf(), scene.amd.intermediate()})
        scene.policy.add_collateral(std::move(der));
    const Bytes quote = scene.quote();
    EXPECT_EQ(failures(scene.verify(quote)), "validity");
    scene.policy.add_collateral(scene.amd.leaf());
    EXPECT_EQ(failures(scene.verify(quote)), "");
}

TEST(Verify, TheCacheNeverOutlivesWhatAnEntryRestsOn) {
    Scene scene;
    const Cache cache(nsgx_evidence_cache_create());
    const Bytes quote = scene.quote();
    const auto outcome = [&] { return failures(scene.verify(quote, cache.get())); };
    ASSERT_EQ(outcome(), "");
    scene.time = scene.amd.leaf_until + 1;
    EXPECT_EQ(outcome(), "validity");
    scene.time = test_time;
    scene.policy.test_root_count = 0;
    EXPECT_EQ(outcome(), "chain");
    scene.policy.test_root_count = 1;
    scene.policy.require_crl = 1;
    EXPECT_EQ(outcome(), "revocation");
    scene.policy.add_collateral(scene.amd.crl(new_year_2025, test_time));
    EXPECT_EQ(outcome(), "");
    scene.time++;
    EXPECT_EQ(outcome(), "revocation");
    scene.time--;
    scene.policy.guest_count = 0;
    EXPECT_EQ(outcome(), "measurement");
    scene.policy.guest_count = 1;
    scene.policy.add_collateral(scene.amd.crl(new_year_2025, test_time, intermediate_serial));
    EXPECT_EQ(outcome(), "revocation");
}

TEST(Verify, ThreadsShareACacheThatOverflows) {
    Scene scene;
    std::vector<Bytes> quotes(140);
    std::ranges::generate(quotes, [&] { return scene.quote(); });
    const Cache cache(nsgx_evidence_cache_create());
    const auto verify_all = [&] {
        for (const Bytes &quote : quotes)
            EXPECT_EQ(scene.verify(quote, cache.get()).verdict, NSGX_ACCEPTED_TEST_ROOT);
    };
    const std::jthread other(verify_all);
    verify_all();
}

TEST(Verify, ATlsCertificateMustCarryAQuoteForItsOwnKey) {
    Scene scene;
    const Key key = make_p256_key();
    const Key other = make_p256_key();
    std::ranges::copy(hash_of(key), scene.enclave.report_data.d);
    const Bytes quote = scene.quote();
    const auto outcome = [&](const Bytes &der) {
        nsgx_result_t result;
        nsgx_verify_tls_certificate(&scene.policy, nullptr, der.data(), der.size(), test_time, &result);
        return failures(result);
    };
    EXPECT_EQ(outcome(make_tls_certificate(key, key, quote)), "");
    EXPECT_EQ(outcome(make_tls_certificate(other, other, quote)), "tls-key");
    EXPECT_EQ(outcome(make_tls_certificate(key, other, quote)), "tls-key");
    EXPECT_EQ(outcome(scene.amd.leaf()), "format");
    EXPECT_EQ(outcome(quote), "format");
}

TEST(Verify, AnEmptyOrAbsentPolicyAcceptsNothing) {
    Scene scene;
    const Bytes quote = scene.quote();
    const nsgx_policy_t empty{};
    nsgx_result_t result;
    EXPECT_EQ(nsgx_verify_quote(&empty, nullptr, quote.data(), quote.size(), test_time, &result),
              NSGX_REFUSED);
    EXPECT_EQ(nsgx_verify_quote(nullptr, nullptr, quote.data(), quote.size(), test_time, &result),
              NSGX_REFUSED);
    EXPECT_EQ(nsgx_verify_quote(&scene.policy, nullptr, nullptr, 9000, test_time, &result), NSGX_REFUSED);
}

} // namespace
} // namespace nsgx::testing
