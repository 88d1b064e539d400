// Key exchange between a real enclave and a mock provider, with real quotes by way of libsgx_uae_service.
#include "legacy_u.h"
#include "service_provider.hpp"
#include "support/enclave.hpp"

#include <gtest/gtest.h>
#include <sgx_uae_service.h>
#include <sgx_ukey_exchange.h>

namespace legacy_test {
namespace {

template <typename Ecall, typename... Arguments>
sgx_status_t call(Ecall ecall, sgx_enclave_id_t enclave, Arguments... arguments) {
    sgx_status_t result = SGX_ERROR_UNEXPECTED;
    EXPECT_EQ(ecall(enclave, &result, arguments...), SGX_SUCCESS);
    return result;
}

/// What the app does to the arguments of the last ECALL.
void (*spoil)(sgx_report_t &qe_report, sgx_ra_msg3_t &message, uint32_t &size);

sgx_status_t get_msg3(sgx_enclave_id_t enclave, sgx_status_t *result, sgx_ra_context_t context,
                      uint32_t quote_size, sgx_report_t *qe_report, sgx_ra_msg3_t *message, uint32_t size) {
    if (auto action = std::exchange(spoil, nullptr))
        action(*qe_report, *message, size);
    return sgx_ra_get_msg3_trusted(enclave, result, context, quote_size, qe_report, message, size);
}

class KeyExchange : public testing::Test {
protected:
    void SetUp() override { ASSERT_EQ(sgx_select_att_key_id(nullptr, 0, &key), SGX_SUCCESS); }

    void start(bool own_derivation = false) {
        sgx_ec256_public_t identity = provider.identity.public_key();
        ASSERT_EQ(call(start_exchange, enclave, &identity, own_derivation, &context), SGX_SUCCESS);
    }

    sgx_status_t get_msg1() { return sgx_ra_get_msg1_ex(&key, context, enclave, sgx_ra_get_ga, &msg1); }

    void reach_msg2(uint16_t kdf_id = 1, bool own_derivation = false) {
        start(own_derivation);
        ASSERT_EQ(get_msg1(), SGX_SUCCESS);
        provider.answer(msg1, kdf_id, *msg2);
    }

    sgx_status_t process_msg2(uint32_t size = sizeof(sgx_ra_msg2_t)) {
        sgx_ra_msg3_t *message = nullptr;
        uint32_t message_size = 0;
        sgx_status_t status = sgx_ra_proc_msg2_ex(&key, context, enclave, sgx_ra_proc_msg2_trusted, get_msg3,
                                                  msg2.get(), size, &message, &message_size);
        EXPECT_EQ(message != nullptr, status == SGX_SUCCESS);
        if (message)
            msg3.assign(reinterpret_cast<char *>(message), message_size);
        std::free(message);
        return status;
    }

    sgx_status_t get_key(int type) { return call(reveal_key, enclave, context, type, revealed); }

    void expect_agreement() {
        ASSERT_EQ(process_msg2(), SGX_SUCCESS);
        ASSERT_GT(msg3.size(), 336 + sizeof(sgx_quote_t));
        EXPECT_EQ(msg3.substr(0, 16), cmac(provider.smk, msg3.substr(16)));
        EXPECT_EQ(msg3.substr(16, 320), bytes_of(msg1.g_a) + std::string(256, 0));
        EXPECT_EQ(msg3.substr(336 + offsetof(sgx_quote_t, report_body.report_data), 64),
                  provider.report_data);
        EXPECT_EQ(get_key(SGX_RA_KEY_SK), SGX_SUCCESS);
        EXPECT_EQ(bytes_of(revealed), provider.sk);
        EXPECT_EQ(get_key(SGX_RA_KEY_MK), SGX_SUCCESS);
        EXPECT_EQ(bytes_of(revealed), provider.mk);
    }

    test::Enclave enclave{NSGX_ENCLAVE_LEGACY_ENCLAVE};
    ServiceProvider provider;
    sgx_att_key_id_t key{};
    sgx_ra_context_t context = 0;
    sgx_ra_msg1_t msg1{};
    std::unique_ptr<sgx_ra_msg2_t> msg2 = std::make_unique<sgx_ra_msg2_t>();
    std::string msg3;
    uint8_t revealed[16] = {};
};

TEST_F(KeyExchange, AgreesWithTheProvider) {
    reach_msg2();
    expect_agreement();
}

TEST_F(KeyExchange, FindsTheSameKeyInTheList) {
    uint32_t count = 0;
    ASSERT_EQ(sgx_get_supported_att_key_id_num(&count), SGX_SUCCESS);
    std::vector<sgx_att_key_id_ext_t> keys(count);
    ASSERT_EQ(sgx_get_supported_att_key_ids(keys.data(), count), SGX_SUCCESS);
    EXPECT_TRUE(
        std::any_of(keys.begin(), keys.end(), [&](auto &one) { return bytes_of(one) == bytes_of(key); }));
}

TEST_F(KeyExchange, UsesTheEnclavesOwnDerivation) {
    reach_msg2(7, true);
    expect_agreement();
    reach_msg2(1, true);
    EXPECT_EQ(process_msg2(), SGX_ERROR_KDF_MISMATCH);
    reach_msg2(7, false);
    EXPECT_EQ(process_msg2(), SGX_ERROR_KDF_MISMATCH);
}

TEST_F(KeyExchange, RefusesAnyChangeToMessage2AndThenAcceptsTheRealOne) {
    reach_msg2();
    auto *bytes = reinterpret_cast<uint8_t *>(msg2.get());
    for (size_t offset = 0; offset < sizeof *msg2; offset++) {
        bytes[offset] ^= 2;
        EXPECT_NE(process_msg2(), SGX_SUCCESS) << offset;
        bytes[offset] ^= 2;
    }
    EXPECT_EQ(process_msg2(sizeof *msg2 - 1), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(get_key(SGX_RA_KEY_SK), SGX_ERROR_INVALID_STATE);
    expect_agreement();
}

TEST_F(KeyExchange, RefusesAnotherProviderAndAReplay) {
    reach_msg2();
    ServiceProvider().answer(msg1, 1, *msg2);
    EXPECT_EQ(process_msg2(), SGX_ERROR_INVALID_SIGNATURE);

    provider.answer(msg1, 1, *msg2);
    start();
    ASSERT_EQ(get_msg1(), SGX_SUCCESS);
    EXPECT_EQ(process_msg2(), SGX_ERROR_INVALID_SIGNATURE);

    sgx_ec256_public_t off_curve = provider.identity.public_key();
    off_curve.gy[0] ^= 1;
    EXPECT_EQ(call(start_exchange, enclave, &off_curve, 0, &context), SGX_ERROR_INVALID_PARAMETER);
}

TEST_F(KeyExchange, RefusesAQuoteThatTheQuotingEnclaveDidNotVouchFor) {
    reach_msg2();
    spoil = [](sgx_report_t &, sgx_ra_msg3_t &message, uint32_t &size) { message.quote[size - 337] ^= 1; };
    EXPECT_EQ(process_msg2(), SGX_ERROR_MAC_MISMATCH);
    reach_msg2();
    spoil = [](sgx_report_t &qe_report, sgx_ra_msg3_t &, uint32_t &) { qe_report.mac[0] ^= 1; };
    EXPECT_EQ(process_msg2(), SGX_ERROR_MAC_MISMATCH);
    reach_msg2();
    spoil = [](sgx_report_t &, sgx_ra_msg3_t &, uint32_t &size) { size = 336; };
    EXPECT_EQ(process_msg2(), SGX_ERROR_INVALID_PARAMETER);
}

TEST_F(KeyExchange, TakesEachStepOnceAndInOrder) {
    start();
    std::memset(msg2.get(), 0, sizeof *msg2);
    EXPECT_EQ(process_msg2(), SGX_ERROR_INVALID_STATE);
    ASSERT_EQ(get_msg1(), SGX_SUCCESS);
    provider.answer(msg1, 1, *msg2);
    sgx_ec256_public_t again;
    EXPECT_EQ(call(sgx_ra_get_ga, enclave, context, &again), SGX_ERROR_INVALID_STATE);
    expect_agreement();
    EXPECT_EQ(process_msg2(), SGX_ERROR_INVALID_STATE);

    EXPECT_EQ(get_key(3), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(call(copy_key_to_app, enclave, context, revealed), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(call(end_exchange, enclave, context), SGX_SUCCESS);
    EXPECT_EQ(call(end_exchange, enclave, context), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(get_key(SGX_RA_KEY_SK), SGX_ERROR_INVALID_PARAMETER);
}

TEST_F(KeyExchange, KeepsContextsApart) {
    start();
    sgx_ra_context_t older = context;
    reach_msg2();
    sgx_ra_context_t middle = context;
    start();
    EXPECT_EQ(call(end_exchange, enclave, older), SGX_SUCCESS);
    EXPECT_EQ(call(end_exchange, enclave, context), SGX_SUCCESS);
    context = middle;
    expect_agreement();
}

TEST_F(KeyExchange, RefusesEpidAndAnUnknownKeyWithoutSpendingTheContext) {
    start();
    testing::internal::CaptureStderr();
    EXPECT_EQ(sgx_ra_get_msg1(context, enclave, sgx_ra_get_ga, &msg1), SGX_ERROR_SERVICE_UNAVAILABLE);
    sgx_ra_msg3_t *message = nullptr;
    uint32_t size = 0;
    EXPECT_EQ(sgx_ra_proc_msg2(context, enclave, sgx_ra_proc_msg2_trusted, sgx_ra_get_msg3_trusted,
                               msg2.get(), sizeof *msg2, &message, &size),
              SGX_ERROR_SERVICE_UNAVAILABLE);
    EXPECT_NE(testing::internal::GetCapturedStderr().find("use sgx_ra_get_msg1_ex"), std::string::npos);

    key.att_key_id[10] ^= 1;
    EXPECT_EQ(get_msg1(), SGX_ERROR_UNSUPPORTED_ATT_KEY_ID);
    key.att_key_id[10] ^= 1;
    ASSERT_EQ(get_msg1(), SGX_SUCCESS);
    provider.answer(msg1, 1, *msg2);
    expect_agreement();
}

} // namespace
} // namespace legacy_test
