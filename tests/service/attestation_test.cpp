// Reports, local attestation between two enclaves, and the placement of secrets.
#include "host_openssl.hpp"
#include "support/process.hpp"

#include <gtest/gtest.h>
#include <sgx_dh.h>
#include <sgx_report2.h>
#include <sgx_secure_align.h>

namespace {

sgx_target_info_t target_of(const Relay &enclave) {
    sgx_target_info_t target{};
    EXPECT_OK(enclave("sgx_self_target", target));
    return target;
}

sgx_report_t report_for(const sgx_target_info_t &target, const Relay &enclave,
                        const Bytes &data = Bytes(64)) {
    sgx_report_t report{};
    EXPECT_OK(enclave("sgx_create_report", target, data, report));
    return report;
}

Bytes joined(Bytes first, const Bytes &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

TEST(Report, OnlyItsTargetAcceptsItAndOnlyUnchanged) {
    const Relay maker("other_build"), target;
    const Bytes data = random_bytes(64);
    Bytes report = bytes_of(report_for(target_of(target), maker, data));
    EXPECT_EQ(Bytes(report.begin() + 320, report.begin() + 384), data);
    EXPECT_OK(target("sgx_verify_report", report));
    EXPECT_EQ(maker("sgx_verify_report", report), SGX_ERROR_MAC_MISMATCH);
    EXPECT_EQ(target("sgx_verify_report", report.data()), SGX_ERROR_INVALID_PARAMETER);
    for (uint8_t &byte : report) {
        byte ^= 0x10;
        EXPECT_EQ(target("sgx_verify_report", report), SGX_ERROR_MAC_MISMATCH) << &byte - report.data();
        byte ^= 0x10;
    }
}

TEST(Report, ATdxReportIsNeverAccepted) {
    const Relay enclave;
    sgx_report2_mac_struct_t report{};
    EXPECT_EQ(enclave("sgx_verify_report2", report), SGX_ERROR_INVALID_PARAMETER);
    report.report_type.type = TEE_REPORT2_TYPE;
    EXPECT_EQ(enclave("sgx_verify_report2", report), SGX_ERROR_FEATURE_NOT_SUPPORTED);
}

class LocalAttestation : public testing::TestWithParam<std::string> {
protected:
    /// Runs a session up to its first failure. `meddle` sees each message, with its number, on its way.
    sgx_status_t exchange(const std::function<void(int, Bytes &)> &meddle = [](int, Bytes &) {}) {
        Bytes msg1(sizeof(sgx_dh_msg1_t)), msg2(sizeof(sgx_dh_msg2_t));
        Bytes msg3 = fresh_msg3();
        start();
        EXPECT_OK(responder("sgx_dh_responder_gen_msg1", msg1, responder_session));
        meddle(1, msg1);
        if (const sgx_status_t status = initiator(step("msg1").c_str(), msg1, msg2, initiator_session))
            return status;
        meddle(2, msg2);
        if (const sgx_status_t status = respond(msg2, msg3))
            return status;
        meddle(3, msg3);
        return initiator(step("msg3").c_str(), msg3, initiator_session, initiator_key, responder_seen);
    }

    void start() {
        EXPECT_OK(responder("sgx_dh_init_session", SGX_DH_SESSION_RESPONDER, responder_session));
        EXPECT_OK(initiator("sgx_dh_init_session", SGX_DH_SESSION_INITIATOR, initiator_session));
    }

    sgx_status_t respond(const Bytes &msg2, Bytes &msg3) {
        return responder("sgx_dh_responder_proc_msg2", msg2, msg3, responder_session, responder_key,
                         initiator_seen);
    }

    Bytes fresh_msg3() const {
        Bytes msg3(sizeof(sgx_dh_msg3_t));
        msg3[msg3.size() - 4] = static_cast<uint8_t>(properties.size());
        return joined(msg3, properties);
    }

    std::string step(const char *message) const { return "sgx_" + GetParam() + "_initiator_proc_" + message; }

    const sgx_kss_config_t configuration{{7, 7, 7}, 3};
    const Relay initiator{"kss", {.configuration = &configuration}};
    const Relay responder{"other_build"};
    const Bytes properties{1, 2, 3};
    sgx_dh_session_t initiator_session{}, responder_session{};
    sgx_dh_session_enclave_identity_t initiator_seen{}, responder_seen{};
    Bytes initiator_key = Bytes(16), responder_key = Bytes(16);
};

INSTANTIATE_TEST_SUITE_P(, LocalAttestation, testing::Values("LAv1", "LAv2"),
                         [](const auto &test) { return test.param; });

TEST_P(LocalAttestation, BothLearnTheOthersIdentityAndOneFreshKey) {
    ASSERT_OK(exchange());
    EXPECT_EQ(initiator_key, responder_key);
    const auto identity = [](const Relay &enclave) {
        const Bytes report = bytes_of(report_for({}, enclave));
        return Bytes(report.begin(), report.begin() + sizeof(sgx_dh_session_enclave_identity_t));
    };
    EXPECT_EQ(bytes_of(initiator_seen), identity(initiator));
    EXPECT_EQ(bytes_of(responder_seen), identity(responder));
    const Bytes first_key = initiator_key;
    ASSERT_OK(exchange());
    EXPECT_NE(initiator_key, first_key);
}

TEST_P(LocalAttestation, AChangedMessageEndsTheSession) {
    // Of msg1's target, only the first fields select the key.
    const std::pair<int, size_t> messages[] = {
        {1, 64 + 48}, {2, sizeof(sgx_dh_msg2_t)}, {3, fresh_msg3().size()}};
    for (const auto &message : messages) {
        for (size_t offset = 0; offset < message.second; offset += 3) {
            const auto change = [&](int number, Bytes &bytes) {
                bytes[number == message.first ? offset : 0] ^= number == message.first;
            };
            EXPECT_NE(exchange(change), SGX_SUCCESS) << "msg" << message.first << " byte " << offset;
        }
    }
    EXPECT_EQ(initiator_key, Bytes(16));
}

TEST_P(LocalAttestation, AReplayedMessageIsRefused) {
    for (const int replayed : {2, 3}) {
        Bytes recorded;
        ASSERT_OK(
            exchange([&](int number, Bytes &bytes) { recorded = number == replayed ? bytes : recorded; }));
        EXPECT_EQ(exchange([&](int number, Bytes &bytes) { bytes = number == replayed ? recorded : bytes; }),
                  SGX_ERROR_UNEXPECTED);
    }
}

TEST_P(LocalAttestation, StepsOutOfOrderEndTheSession) {
    Bytes msg1(sizeof(sgx_dh_msg1_t)), msg2(sizeof(sgx_dh_msg2_t)), msg3 = fresh_msg3();
    start();
    EXPECT_EQ(respond(msg2, msg3), SGX_ERROR_INVALID_STATE);
    EXPECT_EQ(responder("sgx_dh_responder_gen_msg1", msg1, responder_session), SGX_ERROR_INVALID_STATE);
    EXPECT_EQ(initiator("sgx_dh_responder_gen_msg1", msg1, initiator_session), SGX_ERROR_INVALID_PARAMETER);
    start();
    EXPECT_EQ(responder("sgx_dh_responder_gen_msg1", msg1.data(), responder_session),
              SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(responder("sgx_dh_init_session", 2, responder_session), SGX_ERROR_INVALID_PARAMETER);
}

// The test plays the initiator with the host's OpenSSL, so that both ends cannot drift from Intel's together.
TEST_P(LocalAttestation, TheMessagesAreIntels) {
    start();
    sgx_dh_msg1_t msg1{};
    ASSERT_OK(responder("sgx_dh_responder_gen_msg1", msg1, responder_session));
    const host::Key ours = host::Key::p256();
    const Bytes a = bytes_of(msg1.g_a), b = bytes_of(ours.point());
    const Bytes extracted = host::cmac(Bytes(16), ours.agree(host::Key::p256(msg1.g_a)));
    const Bytes smk = host::cmac(extracted, {1, 'S', 'M', 'K', 0, 0x80, 0});
    const auto hashed = [](const Bytes &first, const Bytes &second) {
        return joined(host::digest("SHA256", joined(first, second)), Bytes(32));
    };
    Bytes description{'S',  'G',  'X',  ' ',  'L',  'A',  2,    0,    0,    6,    0x05,
                      0x04, 0x04, 0x03, 0x40, 0x01, 0x41, 0x10, 0x02, 0x01, 0x06, 0x0c};
    description.resize(64);

    const bool first_version = GetParam() == "LAv1";
    Bytes data = first_version ? hashed(a, b) : hashed(description, b);
    data[32] = first_version;
    sgx_report_t report = report_for(sgx_target_info_t(msg1.target), initiator, data);
    if (!first_version)
        std::memcpy(report.body.report_data.d, description.data(), 64);
    const Bytes msg2 =
        joined(joined(b, bytes_of(report)), host::cmac(smk, first_version ? bytes_of(report) : b));

    Bytes msg3 = fresh_msg3();
    ASSERT_OK(respond(msg2, msg3));
    EXPECT_EQ(responder_key, host::cmac(extracted, {1, 'A', 'E', 'K', 0, 0x80, 0}));
    const Bytes body(msg3.begin() + 16, msg3.end());
    EXPECT_OK(initiator("sgx_verify_report", body));
    EXPECT_EQ(Bytes(body.begin() + 320, body.begin() + 384),
              first_version ? hashed(b, a) : hashed(a, description));
    EXPECT_EQ(Bytes(msg3.begin(), msg3.begin() + 16),
              host::cmac(smk, first_version ? body : joined(properties, a)));
}

TEST(LocalAttestationSample, PassesTheSecretAndRefusesAChangedReport) {
    const test::Outcome outcome = test::run({LOCAL_ATTESTATION_SAMPLE});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(outcome.output,
              "The enclaves attested each other, and the worker received a secret of 19 characters.\n"
              "A report that the app had changed was refused.\n");
}

bool is_exposed(uintptr_t address, size_t size) {
    for (uintptr_t byte = address; byte < address + size; byte++) {
        if (byte % 64 == 0 || (byte % 64 >= 4 && byte % 64 <= 7))
            return true;
    }
    return false;
}

TEST(Placement, AnAllocationFailsOnlyWhenNoPlaceIsSafe) {
    const Relay enclave;
    for (const size_t alignment : {1, 4, 16, 32, 64, 256}) {
        for (const align_req_t part :
             {align_req_t{0, 16}, {0, 32}, {0, 56}, {0, 57}, {8, 56}, {61, 3}, {70, 48}}) {
            bool possible = false;
            for (size_t start = 0; start < 256; start += alignment)
                possible = possible || !is_exposed(start + part.offset, part.len);
            const auto object = enclave.call<uintptr_t>("sgx_aligned_malloc", 128, alignment, part, 1);
            EXPECT_EQ(object != 0, possible) << alignment << " " << part.offset << " " << part.len;
            EXPECT_EQ(object % alignment, 0U);
            EXPECT_TRUE(object == 0 || !is_exposed(object + part.offset, part.len));
            enclave("sgx_aligned_free", object);
        }
    }
    EXPECT_EQ(enclave.call<int32_t>("live_blocks"), 0);
}

TEST(Placement, BadRequestsAndSmallBuffersGiveNull) {
    const Relay enclave;
    const align_req_t overlapping[] = {{0, 8}, {7, 8}};
    EXPECT_EQ(enclave.call<uintptr_t>("sgx_aligned_malloc", 32, 8, overlapping, 2), 0U);
    EXPECT_EQ(enclave.call<uintptr_t>("sgx_aligned_malloc", 7, 8, overlapping, 1), 0U);
    EXPECT_EQ(enclave.call<uintptr_t>("sgx_aligned_malloc", SIZE_MAX - 8, 8, overlapping, 1), 0U);
    EXPECT_EQ(enclave.call<uintptr_t>("sgx_aligned_malloc", 16, 12, nullptr, 0), 0U);
    EXPECT_EQ(enclave.call<uintptr_t>("sgx_get_aligned_ptr", 0x1000, 32, 16, 16, nullptr, 0), 0x1010U);
    EXPECT_EQ(enclave.call<uintptr_t>("sgx_get_aligned_ptr", 0x1000, 31, 16, 16, nullptr, 0), 0U);
}

TEST(Placement, Variables) {
    struct Mixed {
        uint64_t open;
        uint8_t key[56];
    };
    const sgx::custom_alignment_aligned<sgx_key_128bit_t, 16, 0, 16> key;
    const sgx::custom_alignment<Mixed, offsetof(Mixed, key), 56> mixed;
    const sgx::custom_alignment<uint64_t, 0, 8> number(42U);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(key.v) % 64, 16U);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(&mixed.v) % 64, 0U);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(&number.v) % 64, 8U);
    EXPECT_EQ(number.v, 42U);
}

} // namespace
