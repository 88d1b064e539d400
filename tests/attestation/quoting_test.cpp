// From a real enclave's report to a quote, through each library.
#include "fixture.hpp"

#include <openssl/sha.h>
#include <sgx_uae_quote_ex.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace nsgx::testing {
namespace {

using Quoting = Attesting;

TEST_F(Quoting, AQuoteCarriesTheEnclavesReportInIntelsFrame) {
    const sgx_report_t made = report();
    uint32_t size = 0;
    ASSERT_EQ(sgx_qe_get_quote_size(&size), SGX_QL_SUCCESS);
    Bytes bytes(size + 100, 0xFF);
    ASSERT_EQ(sgx_qe_get_quote(&made, bytes.size(), bytes.data()), SGX_QL_SUCCESS);
    EXPECT_EQ(judge(bytes).verdict, NSGX_ACCEPTED_SIMULATED);
    EXPECT_EQ(judge(bytes).claims.enclave.level, NSGX_LEVEL_PROCESS);
    EXPECT_FALSE(judge(bytes).claims.enclave.debug);

    // As programs walk it.
    const auto *frame = reinterpret_cast<const sgx_quote3_t *>(bytes.data());
    const auto *signature = reinterpret_cast<const sgx_ql_ecdsa_sig_data_t *>(frame->signature_data);
    const auto *nonce = reinterpret_cast<const sgx_ql_auth_data_t *>(signature->auth_certification_data);
    const auto *evidence =
        reinterpret_cast<const sgx_ql_certification_data_t *>(nonce->auth_data + nonce->size);
    EXPECT_EQ(raw(frame->report_body), raw(made.body));
    EXPECT_EQ(sizeof *frame + frame->signature_data_len, size);
    EXPECT_EQ(evidence->cert_key_type + 0, 0x4E01);
    EXPECT_EQ(evidence->certification_data + evidence->size, &bytes[size]);
    EXPECT_EQ(sgx_qe_get_quote(&made, size - 1, bytes.data()), SGX_QL_ERROR_INVALID_PARAMETER);
}

TEST_F(Quoting, DebugAndSharedEnclavesAreQuotedAtLevelNone) {
    for (const bool shared : {false, true}) {
        setenv("NSGX_MODE", shared ? "shared" : "isolated", 1);
        load(NSGX_ENCLAVE_ATTESTING, shared ? 0 : 1);
        const nsgx_result_t result = judge(quote());
        ASSERT_EQ(result.verdict, NSGX_ACCEPTED_SIMULATED);
        EXPECT_EQ(result.claims.enclave.level, NSGX_LEVEL_NONE);
        EXPECT_TRUE(result.claims.enclave.debug);
    }
}

TEST_F(Quoting, OnlyAGenuineReportForTheMonitorIsQuoted) {
    Bytes bytes(NSGX_QUOTE_SIZE);
    const auto outcome = [&](const sgx_report_t &given) {
        return sgx_qe_get_quote(&given, bytes.size(), bytes.data());
    };
    const sgx_report_t genuine = report();
    for (const size_t offset :
         {offsetof(sgx_report_body_t, attributes), offsetof(sgx_report_body_t, mr_enclave),
          offsetof(sgx_report_body_t, report_data), offsetof(sgx_report_t, key_id),
          offsetof(sgx_report_t, mac)}) {
        sgx_report_t changed = genuine;
        reinterpret_cast<uint8_t *>(&changed)[offset] ^= 2;
        EXPECT_EQ(outcome(changed), SGX_QL_INVALID_REPORT) << offset;
    }
    EXPECT_EQ(outcome(report_for({})), SGX_QL_INVALID_REPORT);
    EXPECT_EQ(outcome(genuine), SGX_QL_SUCCESS);
    setenv("NSGX_STATE_DIR", (scratch / "another").c_str(), 1);
    EXPECT_EQ(outcome(genuine), SGX_QL_INVALID_REPORT);
}

TEST_F(Quoting, WorksWhereNoRootKeyCanBeStored) {
    setenv("NSGX_STATE_DIR", "/dev/null/state", 1);
    load(NSGX_ENCLAVE_ATTESTING, 0);
    EXPECT_EQ(judge(quote()).verdict, NSGX_ACCEPTED_SIMULATED);
}

TEST_F(Quoting, AMistakenRootIsAnErrorRatherThanASimulatedQuote) {
    const std::string nsgx = NSGX_SDK "/bin/nsgx";
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, "Root of trust    simulated", run({nsgx, "info"}).output);
    setenv("NSGX_ROOT", "spn", 1);
    load(NSGX_ENCLAVE_ATTESTING, 0);
    const sgx_report_t made = report();
    Bytes bytes(NSGX_QUOTE_SIZE);
    ::testing::internal::CaptureStderr();
    EXPECT_NE(sgx_qe_get_quote(&made, bytes.size(), bytes.data()), SGX_QL_SUCCESS);
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, "NSGX_ROOT is \"spn\"",
                        ::testing::internal::GetCapturedStderr());
}

TEST_F(Quoting, QuoteExGivesAReceiptThatTheEnclaveCanCheck) {
    sgx_att_key_id_t key{};
    sgx_target_info_t monitor{};
    size_t hash_size = 0;
    std::array<uint8_t, 32> key_hash{};
    ASSERT_EQ(sgx_select_att_key_id(nullptr, 0, &key), SGX_SUCCESS);
    ASSERT_EQ(sgx_init_quote_ex(&key, &monitor, &hash_size, nullptr), SGX_SUCCESS);
    ASSERT_EQ(hash_size, key_hash.size());
    ASSERT_EQ(sgx_init_quote_ex(&key, &monitor, &hash_size, key_hash.data()), SGX_SUCCESS);

    sgx_qe_report_info_t info{{{1, 2, 3}}, {}, {}};
    sgx_status_t status{};
    ASSERT_EQ(own_target(enclave, &status, &info.app_enclave_target_info), SGX_SUCCESS);
    uint32_t size = 0;
    ASSERT_EQ(sgx_get_quote_size_ex(&key, &size), SGX_SUCCESS);
    Bytes message(sizeof info.nonce + size);
    std::ranges::copy(info.nonce.rand, message.begin());
    uint8_t *bytes = &message[sizeof info.nonce];
    const sgx_report_t made = report_for(monitor);
    ASSERT_EQ(sgx_get_quote_ex(&made, &key, &info, bytes, size), SGX_SUCCESS);

    sgx_report_data_t expected{};
    SHA256(message.data(), message.size(), expected.d);
    EXPECT_EQ(enclave_checks(info.qe_report), SGX_SUCCESS);
    EXPECT_EQ(raw(info.qe_report.body.report_data), raw(expected));
    EXPECT_EQ(raw(info.qe_report.body.mr_enclave), raw(monitor.mr_enclave));
    SHA256(bytes + 500, 64, expected.d);
    EXPECT_EQ(std::memcmp(key_hash.data(), expected.d, key_hash.size()), 0);
}

TEST_F(Quoting, SelectsTheEcdsaKeyFromAList) {
    struct __attribute__((packed)) {
        sgx_ql_att_key_id_list_header_t header{0, 0, 2};
        sgx_att_key_id_ext_t epid{};
        sgx_att_key_id_ext_t ecdsa{};
    } list;
    ASSERT_EQ(sgx_get_supported_att_key_ids(&list.ecdsa, 1), SGX_SUCCESS);
    const auto *bytes = reinterpret_cast<const uint8_t *>(&list);
    sgx_att_key_id_t key{};
    uint32_t size = 0;
    EXPECT_EQ(sgx_get_quote_size_ex(&key, &size), SGX_ERROR_UNSUPPORTED_ATT_KEY_ID);
    EXPECT_EQ(sgx_select_att_key_id(bytes, sizeof list, &key), SGX_SUCCESS);
    EXPECT_EQ(raw(key), raw(list.ecdsa));
    EXPECT_EQ(sgx_select_att_key_id(bytes, sizeof list - 1, &key), SGX_ERROR_INVALID_PARAMETER);
    list.header.num_att_ids = 1;
    EXPECT_EQ(sgx_select_att_key_id(bytes, sizeof list, &key), SGX_ERROR_UNSUPPORTED_ATT_KEY_ID);
}

TEST_F(Quoting, ThreadsGetQuotesWithTheirOwnNonces) {
    const sgx_report_t made = report();
    std::vector<std::jthread> threads;
    for (uint8_t number = 0; number < 8; number++) {
        threads.emplace_back([&made, number] {
            const std::array<uint8_t, NSGX_QUOTE_NONCE_SIZE> nonce{number};
            Bytes bytes(NSGX_QUOTE_SIZE);
            for (int round = 0; round < 20; round++) {
                ASSERT_EQ(nsgx_get_quote(&made, nonce.data(), nullptr, bytes.data(), bytes.size()),
                          SGX_SUCCESS);
                const nsgx_result_t result = judge(bytes);
                ASSERT_EQ(result.verdict, NSGX_ACCEPTED_SIMULATED);
                ASSERT_EQ(result.claims.enclave.platform_nonce[0], number);
            }
        });
    }
}

TEST_F(Quoting, TheSampleAnswersOnlyItsOwnChallenge) {
    const std::string file = scratch / "quote";
    ASSERT_EQ(run({PROVER_SAMPLE, "abc", file}).status, 0);
    const auto status = [&](const char *data) {
        return run({verify_program, "quote", file, "--policy", test_policy, "--report-data", data}).status;
    };
    EXPECT_EQ(status("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"), 0);
    EXPECT_EQ(status("00"), 1);
}

} // namespace
} // namespace nsgx::testing
