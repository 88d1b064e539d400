// Bad arguments, a full heap, and what is left behind in memory.
#include "host_openssl.hpp"

#include <gtest/gtest.h>

namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;

class Care : public testing::Test {
protected:
    Care() {
        EXPECT_OK(relay("sgx_ecc256_open_context", std::ref(curve)));
        std::memcpy(signing_key.mod, rsa.part("n", 384).data(), 384);
        std::memcpy(signing_key.d, rsa.part("d", 384).data(), 384);
        std::memcpy(checking_key.mod, signing_key.mod, 384);
    }

    sgx_status_t make_rsa_key() {
        return relay("sgx_create_rsa_priv2_key", 128, 0, nullptr, rsa.part("rsa-factor1", 64),
                     rsa.part("rsa-factor2", 64), rsa.part("rsa-exponent1", 64),
                     rsa.part("rsa-exponent2", 64), rsa.part("rsa-coefficient1", 64), std::ref(handle));
    }

    sgx_status_t decrypt() {
        size_t size = output.size();
        return relay("sgx_rsa_priv_decrypt_sha256", handle, output, std::ref(size), encrypted, 128);
    }

    /// Fails each of the operation's allocations in turn. `undo` frees what a success made.
    void expect_to_survive_a_full_heap(
        const std::function<sgx_status_t()> &operation, const std::function<void()> &undo = [] {}) {
        const auto blocks = relay.call<int32_t>("live_blocks");
        sgx_status_t status = SGX_ERROR_OUT_OF_MEMORY;
        int number = 0;
        while (status == SGX_ERROR_OUT_OF_MEMORY) {
            relay("fail_allocation", ++number);
            status = operation();
            if (status == SGX_SUCCESS)
                undo();
            ASSERT_EQ(relay.call<int32_t>("live_blocks"), blocks) << "leak after allocation " << number;
        }
        EXPECT_OK(status) << "at allocation " << number;
        EXPECT_GT(number, 1);
    }

    uint32_t sightings() const { return relay.call<uint32_t>("sightings"); }

    Relay relay;
    void *curve = nullptr;
    void *handle = nullptr;
    const Bytes key = random_bytes(32);
    const Bytes data = random_bytes(300);
    Bytes output = Bytes(400);
    Bytes tag = Bytes(64);
    uint32_t result = 0;
    const sgx_ec256_public_t point = host::Key::p256().point();
    const host::Key rsa = host::Key::rsa(1024);
    const Bytes encrypted = rsa.encrypt(key);
    sgx_rsa3072_key_t signing_key{};
    sgx_rsa3072_public_key_t checking_key{.mod = {}, .exp = {1, 0, 1, 0}};
};

TEST_F(Care, NullPointersAreRefused) {
    for (const char *function : {"sgx_sha1_msg",
                                 "sgx_sha256_init",
                                 "sgx_sha384_update",
                                 "sgx_sha256_get_hash",
                                 "sgx_sha256_close",
                                 "sgx_rijndael128GCM_encrypt",
                                 "sgx_rijndael128GCM_decrypt",
                                 "sgx_aes_gcm128_enc_init",
                                 "sgx_aes_gcm128_enc_update",
                                 "sgx_aes_gcm128_enc_get_mac",
                                 "sgx_aes_gcm_close",
                                 "sgx_aes_ctr_encrypt",
                                 "sgx_rijndael128_cmac_msg",
                                 "sgx_cmac128_init",
                                 "sgx_cmac128_update",
                                 "sgx_cmac128_final",
                                 "sgx_cmac128_close",
                                 "sgx_hmac_sha256_msg",
                                 "sgx_hmac256_init",
                                 "sgx_hmac256_update",
                                 "sgx_hmac256_final",
                                 "sgx_hmac256_close",
                                 "sgx_ecc256_open_context",
                                 "sgx_ecc256_close_context",
                                 "sgx_ecc256_create_key_pair",
                                 "sgx_ecc256_calculate_pub_from_priv",
                                 "sgx_calculate_ecdsa_priv_key",
                                 "sgx_ecc256_check_point",
                                 "sgx_ecc256_compute_shared_dhkey",
                                 "sgx_ecdsa_sign",
                                 "sgx_ecdsa_verify",
                                 "sgx_ecdsa_verify_hash",
                                 "sgx_rsa3072_sign",
                                 "sgx_rsa3072_verify",
                                 "sgx_create_rsa_key_pair",
                                 "sgx_create_rsa_pub1_key",
                                 "sgx_create_rsa_priv1_key",
                                 "sgx_create_rsa_priv2_key",
                                 "sgx_rsa_pub_encrypt_sha256",
                                 "sgx_rsa_priv_decrypt_sha256"})
        EXPECT_EQ(relay(function), invalid) << function;
}

TEST_F(Care, SizesAndKeysOutOfRangeGetIntelsCodes) {
    const Bytes zeros(800), ones(800, 0xff);
    EXPECT_EQ(relay("sgx_sha256_msg", data, UINT32_MAX, tag), invalid);
    EXPECT_EQ(relay("sgx_rijndael128GCM_encrypt", key, data, 1, output, key, 16, nullptr, 0, tag), invalid);
    EXPECT_EQ(relay("sgx_rijndael128GCM_encrypt", key, nullptr, 0, nullptr, key, 12, nullptr, 0, tag),
              invalid);
    EXPECT_OK(relay("sgx_rijndael128GCM_encrypt", key, nullptr, 0, nullptr, key, 12, data, 5, tag));
    EXPECT_EQ(relay("sgx_aes_ctr_encrypt", key, data, 0, tag, 32, output), invalid);
    EXPECT_EQ(relay("sgx_aes_ctr_encrypt", key, data, 1, tag, 0, output), invalid);
    EXPECT_EQ(relay("sgx_aes_ctr_encrypt", key, data, 1, tag, 129, output), invalid);
    EXPECT_EQ(relay("sgx_aes_ctr_encrypt", key, data, 33, tag, 1, output), invalid)
        << "the counter would repeat";
    EXPECT_EQ(relay("sgx_hmac_sha256_msg", data, 0, key, 32, tag, 32), invalid);
    EXPECT_EQ(relay("sgx_hmac_sha256_msg", data, 1, key, -1, tag, 32), invalid);
    EXPECT_EQ(relay("sgx_hmac_sha256_msg", data, 1, key, 32, tag, 33), SGX_ERROR_UNEXPECTED);

    EXPECT_EQ(relay("sgx_ecdsa_sign", data, 0, key, tag, curve), invalid);
    EXPECT_EQ(relay("sgx_ecdsa_sign", data, 1, zeros, tag, curve), SGX_ERROR_UNEXPECTED);
    EXPECT_EQ(relay("sgx_ecdsa_sign", data, 1, ones, tag, curve), SGX_ERROR_UNEXPECTED);
    EXPECT_EQ(relay("sgx_ecc256_check_point", ones, curve, std::ref(result)), invalid);
    EXPECT_EQ(relay("sgx_ecc256_compute_shared_dhkey", key, zeros, tag, curve), invalid);
    EXPECT_OK(relay("sgx_ecdsa_verify", data, 1, point, zeros, std::ref(result), curve));
    EXPECT_EQ(result, SGX_EC_INVALID_SIGNATURE);
    EXPECT_EQ(relay("sgx_rsa3072_sign", data, 1, zeros, output), invalid);
    EXPECT_EQ(relay("sgx_rsa3072_verify", data, 1, zeros, output, std::ref(result)), invalid);
    EXPECT_EQ(result, SGX_RSA_INVALID_SIGNATURE);
    EXPECT_EQ(
        relay("sgx_create_rsa_key_pair", 128, 4, output, output, Bytes{4, 0, 0, 0}, tag, tag, tag, tag, tag),
        SGX_ERROR_UNEXPECTED);
}

TEST_F(Care, AFullHeapIsAnErrorAndLeaksNothing) {
    expect_to_survive_a_full_heap(
        [&] { return relay("sgx_rijndael128GCM_encrypt", key, data, 9, output, key, 12, nullptr, 0, tag); });
    expect_to_survive_a_full_heap(
        [&] { return relay("sgx_aes_gcm128_enc_init", key, key, 12, nullptr, 0, std::ref(handle)); },
        [&] { relay("sgx_aes_gcm_close", handle); });
    expect_to_survive_a_full_heap([&] { return relay("sgx_ecc256_create_key_pair", output, tag, curve); });
    expect_to_survive_a_full_heap(
        [&] { return relay("sgx_ecc256_compute_shared_dhkey", key, point, output, curve); });
    expect_to_survive_a_full_heap([&] { return relay("sgx_ecdsa_sign", data, 9, key, tag, curve); });
    expect_to_survive_a_full_heap(
        [&] { return relay("sgx_ecdsa_verify", data, 9, point, tag, std::ref(result), curve); });
    // Keeps the key, and fills its caches, which a signature above the modulus would not reach.
    ASSERT_OK(relay("sgx_rsa3072_verify", data, 9, checking_key, Bytes(384), std::ref(result)));
    expect_to_survive_a_full_heap(
        [&] { return relay("sgx_rsa3072_sign_ex", data, 9, signing_key, checking_key, output); });
    expect_to_survive_a_full_heap([&] { return make_rsa_key(); }, [&] { relay("sgx_free_rsa_key", handle); });
    ASSERT_OK(make_rsa_key());
    ASSERT_OK(decrypt()); // fills the key's caches
    expect_to_survive_a_full_heap([&] { return decrypt(); });
}

TEST_F(Care, RepeatedSigningFallsBackWhenAnAllocationFails) {
    const host::Key small = host::Key::rsa(512);
    const sgx_rsa3072_key_t whole = small.signing_key();
    const auto blocks = relay.call<int32_t>("live_blocks");
    const auto sign_failing_at = [&, expected = small.sign(data)](int number) {
        relay("fail_allocation", number);
        Bytes signature(384);
        EXPECT_OK(relay("sgx_rsa3072_sign", data, data.size(), whole, signature)) << number;
        EXPECT_EQ(Bytes(signature.begin(), signature.begin() + 64), expected) << number;
        EXPECT_EQ(relay.call<int32_t>("live_blocks"), blocks) << number;
        return relay.call<uint32_t>("signatures_with_d");
    };
    sign_failing_at(0);
    sign_failing_at(20); // while factoring, which is then tried again
    uint32_t with_d = sign_failing_at(0);
    EXPECT_EQ(relay.call<uint32_t>("factorings"), 2U);
    int number = 1;
    while (sign_failing_at(number) == ++with_d)
        number++;
    EXPECT_GT(number, 20);
}

TEST_F(Care, RepeatedSigningFitsTheHeapOfSigningWithD) {
    const host::Key full = host::Key::rsa(3072, 3);
    const sgx_rsa3072_key_t whole = full.signing_key();
    Bytes signature(384);
    ASSERT_OK(relay("sgx_rsa3072_sign", data, data.size(), whole, signature));
    relay("limit_heap", relay.call<size_t>("peak_heap"));
    for (int round = 0; round < 12; round++) {
        EXPECT_OK(relay("sgx_rsa3072_sign", data, data.size(), whole, signature));
        EXPECT_EQ(signature, full.sign(data));
    }
    EXPECT_LE(relay.call<uint32_t>("factorings"), 4U);
}

TEST_F(Care, TheObserverSeesCarelessCode) {
    relay("watch_for", key);
    relay("leave_on_stack");
    EXPECT_EQ(sightings(), 1U);
    relay("leave_on_heap");
    EXPECT_EQ(sightings(), 2U);
    relay("search_statics");
    EXPECT_EQ(sightings(), 2U);
    relay("leave_in_statics");
    relay("search_statics");
    EXPECT_EQ(sightings(), 3U);
}

TEST_F(Care, SymmetricKeysAndPlaintextAreWiped) {
    for (const char *name : {"relay", "relay_old_processor"}) {
        const Relay enclave(name);
        enclave("watch_for", key);
        EXPECT_OK(enclave("sgx_rijndael128GCM_encrypt", key, key, 32, output, data, 12, nullptr, 0, tag));
        EXPECT_OK(enclave("sgx_rijndael128GCM_decrypt", key, output.data(), 32, Bytes(32), data, 12, nullptr,
                          0, tag));
        EXPECT_OK(enclave("sgx_aes_ctr_encrypt", key, key, 31, tag, 32, output));
        EXPECT_OK(enclave("sgx_rijndael128_cmac_msg", key, key, 16, tag));
        EXPECT_OK(enclave("sgx_hmac_sha256_msg", key, 32, key, 32, tag, 32));
        EXPECT_OK(enclave("sgx_sha384_msg", key, 32, tag));
        EXPECT_OK(enclave("sgx_cmac128_init", key, std::ref(handle)));
        EXPECT_OK(enclave("sgx_cmac128_close", handle));
        EXPECT_OK(enclave("sgx_aes_gcm128_enc_init", key, data, 12, nullptr, 0, std::ref(handle)));
        EXPECT_OK(enclave("sgx_aes_gcm_close", handle));
        EXPECT_OK(enclave("sgx_sha256_init", std::ref(handle)));
        EXPECT_OK(enclave("sgx_sha256_update", key, 32, handle));
        EXPECT_OK(enclave("sgx_sha256_close", handle));
        EXPECT_EQ(enclave.call<uint32_t>("sightings"), 0U) << name;
    }
}

TEST_F(Care, PrivateKeysAreWiped) {
    relay("watch_for", key);
    EXPECT_OK(relay("sgx_ecdsa_sign", data, 9, key, tag, curve));
    EXPECT_OK(relay("sgx_ecc256_compute_shared_dhkey", key, point, output, curve));
    EXPECT_EQ(sightings(), 0U);

    relay("watch_for", signing_key.d);
    EXPECT_OK(relay("sgx_rsa3072_sign", data, 9, signing_key, output));
    EXPECT_EQ(sightings(), 0U);

    for (const Bytes &secret : {rsa.part("rsa-factor1", 64), key}) {
        relay("watch_for", secret);
        EXPECT_OK(make_rsa_key());
        EXPECT_OK(decrypt());
        EXPECT_OK(relay("sgx_free_rsa_key", handle));
        EXPECT_EQ(sightings(), 0U);
    }
}

TEST_F(Care, RecoveredPrimesAreWiped) {
    const host::Key full = host::Key::rsa(3072);
    const sgx_rsa3072_key_t whole = full.signing_key();
    const Bytes hash = host::digest("SHA256", bytes_of(whole));
    const Bytes cipher_key(hash.begin() + 16, hash.end());
    for (const Bytes &secret : {full.part("rsa-factor1", 192), full.part("rsa-factor2", 192),
                                full.part("rsa-exponent1", 192), bytes_of(whole.d), cipher_key}) {
        const Relay enclave;
        enclave("watch_for", Bytes(secret.end() - 16, secret.end())); // p - 1 has these bytes too
        for (int round = 0; round < 3; round++)
            EXPECT_OK(enclave("sgx_rsa3072_sign", data, 9, whole, output));
        enclave("search_statics");
        EXPECT_EQ(enclave.call<uint32_t>("sightings"), 0U);
        EXPECT_EQ(enclave.call<uint32_t>("signatures_with_d"), 1U);
        EXPECT_EQ(enclave.call<int32_t>("live_blocks"), 0);
    }
}

} // namespace
