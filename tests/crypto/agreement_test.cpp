// libsgx_tcrypto agrees with the host's OpenSSL on random input, whole and in pieces, in both directions.
#include "host_openssl.hpp"

#include <gtest/gtest.h>

#include <set>
#include <thread>

namespace {

constexpr size_t sizes[] = {1, 15, 16, 17, 55, 56, 64, 111, 112, 128, 289, 2048, 2049, 20011};

class Symmetric : public testing::TestWithParam<const char *> {
protected:
    /// Calls `update` with random pieces of the data, and the size so far.
    static void in_pieces(const Bytes &data, const std::function<void(Bytes &, size_t)> &update) {
        for (size_t done = 0; done < data.size();) {
            const size_t size = std::min<size_t>(data.size() - done, 1 + random_bytes(1)[0] % 40 + done / 2);
            Bytes piece(data.begin() + done, data.begin() + done + size);
            update(piece, done += size);
        }
    }

    Relay relay{GetParam()};
    const Bytes key = random_bytes(16);
    const Bytes iv = random_bytes(12);
    void *handle = nullptr;
};

INSTANTIATE_TEST_SUITE_P(, Symmetric, testing::Values("relay", "relay_old_processor"),
                         [](const auto &test) { return test.param; });

TEST_P(Symmetric, HashesGiveTheDigestSoFar) {
    for (const std::string name : {"sha1", "sha256", "sha384"}) {
        const auto function = [&](const char *suffix) { return "sgx_" + name + suffix; };
        const Bytes data = random_bytes(5000);
        Bytes digest(host::digest(name.c_str(), data).size());
        ASSERT_OK(relay(function("_init").c_str(), std::ref(handle)));
        in_pieces(data, [&](Bytes &piece, size_t done) {
            EXPECT_OK(relay(function("_update").c_str(), piece, piece.size(), handle));
            EXPECT_OK(relay(function("_get_hash").c_str(), handle, digest));
            EXPECT_EQ(digest, host::digest(name.c_str(), {data.begin(), data.begin() + done}));
        });
        EXPECT_OK(relay(function("_close").c_str(), handle));
    }
}

TEST_P(Symmetric, CmacHandleServesOneMessageAfterAnother) {
    ASSERT_OK(relay("sgx_cmac128_init", key, std::ref(handle)));
    for (const size_t size : sizes) {
        const Bytes data = random_bytes(size);
        in_pieces(data, [&](Bytes &piece, size_t) {
            EXPECT_OK(relay("sgx_cmac128_update", piece, piece.size(), handle));
        });
        Bytes tag(16);
        EXPECT_OK(relay("sgx_cmac128_final", handle, tag));
        EXPECT_EQ(tag, host::cmac(key, data)) << size;
    }
    EXPECT_OK(relay("sgx_cmac128_close", handle));
}

TEST_P(Symmetric, HmacTakesAnyKeyAndTruncates) {
    for (const size_t size : sizes) {
        const Bytes any_key = random_bytes(size);
        ASSERT_OK(relay("sgx_hmac256_init", any_key, size, std::ref(handle)));
        for (const size_t tag_size : {32, 5}) {
            const Bytes data = random_bytes(size);
            in_pieces(data, [&](Bytes &piece, size_t) {
                EXPECT_OK(relay("sgx_hmac256_update", piece, piece.size(), handle));
            });
            Bytes tag(32);
            EXPECT_OK(relay("sgx_hmac256_final", tag, tag_size, handle));
            Bytes expected = host::hmac(any_key, data);
            std::fill(expected.begin() + tag_size, expected.end(), 0);
            EXPECT_EQ(tag, expected) << size;
        }
        EXPECT_OK(relay("sgx_hmac256_close", handle));
    }
}

TEST_P(Symmetric, GcmInEnclaveAndAppMemory) {
    for (const size_t size : sizes) {
        const Bytes data = random_bytes(size);
        const Bytes associated = random_bytes(size % 50);
        const auto expected = host::gcm(key, iv, associated, data);
        Bytes inside(size), outside(size), tag(16);
        const auto run = [&](const char *function, auto &&input, auto &&output) {
            return relay(function, key, input, size, output, iv, 12, associated, associated.size(), tag);
        };
        EXPECT_OK(run("sgx_rijndael128GCM_encrypt", data, inside));
        EXPECT_EQ(std::pair(inside, tag), expected) << size;
        EXPECT_OK(run("sgx_rijndael128GCM_encrypt", data, outside.data()));
        EXPECT_EQ(std::pair(outside, tag), expected) << size;
        EXPECT_OK(run("sgx_rijndael128GCM_decrypt", outside.data(), inside));
        EXPECT_EQ(inside, data) << size;
    }
}

TEST_P(Symmetric, GcmOntoOverlappingOutput) {
    for (const int shift : {-40, -1, 1, 40}) {
        Bytes buffer = random_bytes(600), tag(16);
        const auto expected = host::gcm(key, key, {}, {buffer.begin() + 50, buffer.begin() + 550});
        EXPECT_OK(relay("encrypt_shifted", key, buffer, 50, 500, shift, tag));
        EXPECT_EQ(std::pair(Bytes(buffer.begin() + 50 + shift, buffer.begin() + 550 + shift), tag), expected);
    }
}

TEST_P(Symmetric, GcmInPiecesGivesTheTagSoFar) {
    const Bytes data = random_bytes(5000);
    const Bytes associated = random_bytes(21);
    ASSERT_OK(relay("sgx_aes_gcm128_enc_init", key, iv, 12, associated, 21, std::ref(handle)));
    Bytes encrypted, tag(16);
    in_pieces(data, [&](Bytes &piece, size_t done) {
        EXPECT_OK(relay("sgx_aes_gcm128_enc_update", piece, piece.size(), piece, handle));
        EXPECT_OK(relay("sgx_aes_gcm128_enc_get_mac", tag, handle));
        encrypted.insert(encrypted.end(), piece.begin(), piece.end());
        EXPECT_EQ(std::pair(encrypted, tag),
                  host::gcm(key, iv, associated, {data.begin(), data.begin() + done}));
    });
    EXPECT_OK(relay("sgx_aes_gcm_close", handle));
}

TEST_P(Symmetric, CounterWrapsWithinItsBits) {
    for (const int bits : {4, 8, 13, 32, 33, 64, 127, 128}) {
        Bytes counter(16, 0xff);
        counter[15] = 0xfa;
        const Bytes data = random_bytes(250);

        Bytes next = counter, blocks;
        while (blocks.size() < data.size()) {
            blocks.insert(blocks.end(), next.begin(), next.end());
            for (int bit = 0; bit < bits; bit++) { // add one, a bit at a time
                if ((next[15 - bit / 8] ^= 1 << bit % 8) & 1 << bit % 8)
                    break;
            }
        }
        Bytes expected = host::encrypt_blocks(key, blocks);
        expected.resize(data.size());
        for (size_t i = 0; i < data.size(); i++)
            expected[i] ^= data[i];

        Bytes output(data.size());
        EXPECT_OK(relay("sgx_aes_ctr_decrypt", key, data, data.size(), counter, bits, output));
        EXPECT_EQ(output, expected) << bits;
        EXPECT_EQ(counter, next) << bits;
    }
}

class PublicKey : public testing::Test {
protected:
    Bytes decrypt(void *key, const Bytes &encrypted) const {
        size_t size = 0;
        EXPECT_OK(
            relay("sgx_rsa_priv_decrypt_sha256", key, nullptr, std::ref(size), encrypted, encrypted.size()));
        EXPECT_EQ(size, encrypted.size());
        Bytes message(size);
        EXPECT_OK(
            relay("sgx_rsa_priv_decrypt_sha256", key, message, std::ref(size), encrypted, encrypted.size()));
        message.resize(size);
        return message;
    }

    void *from_factors(const host::Key &key, const Bytes &exponent,
                       const char *coefficient = "rsa-coefficient1") {
        void *made = nullptr;
        EXPECT_OK(relay("sgx_create_rsa_priv2_key", 128, exponent.size(), exponent,
                        key.part("rsa-factor1", 64), key.part("rsa-factor2", 64),
                        key.part("rsa-exponent1", 64), key.part("rsa-exponent2", 64),
                        key.part(coefficient, 64), std::ref(made)));
        return made;
    }

    Relay relay;
};

// Enough rounds that some numbers have a leading zero byte.
TEST_F(PublicKey, P256) {
    void *curve = nullptr;
    ASSERT_OK(relay("sgx_ecc256_open_context", std::ref(curve)));
    for (int round = 0; round < 150; round++) {
        const host::Key theirs = host::Key::p256();
        sgx_ec256_private_t secret{};
        sgx_ec256_public_t point{};
        ASSERT_OK(relay("sgx_ecc256_create_key_pair", secret, point, curve));
        const host::Key ours = host::Key::p256(point);

        Bytes shared(32);
        ASSERT_OK(relay("sgx_ecc256_compute_shared_dhkey", secret, theirs.point(), shared, curve));
        ASSERT_EQ(shared, theirs.agree(ours));

        const Bytes data = random_bytes(1 + round);
        Bytes signature(64);
        ASSERT_OK(relay("sgx_ecdsa_sign", data, data.size(), secret, signature, curve));
        ASSERT_TRUE(ours.verifies(data, signature));

        uint8_t result = 0xff;
        ASSERT_OK(relay("sgx_ecdsa_verify_hash", host::digest("SHA256", data), theirs.point(),
                        theirs.sign(data), std::ref(result), curve));
        ASSERT_EQ(result, SGX_EC_VALID);
    }
    EXPECT_OK(relay("sgx_ecc256_close_context", curve));
}

TEST_F(PublicKey, EcdsaNeverRepeatsANonce) {
    void *curve = nullptr;
    ASSERT_OK(relay("sgx_ecc256_open_context", std::ref(curve)));
    const Bytes secret = host::Key::p256().part("priv", 32);
    sgx_ec256_signature_t first{}, second{};
    ASSERT_OK(relay("sgx_ecdsa_sign", Bytes{1}, 1, secret, first, curve));
    ASSERT_OK(relay("sgx_ecdsa_sign", Bytes{2}, 1, secret, second, curve));
    EXPECT_NE(bytes_of(first.x), bytes_of(second.x));
}

TEST_F(PublicKey, KeyFromASeedIsBigEndian) {
    Bytes seed(40), modulus(32), key(32), expected(32);
    seed[0] = 0x34, seed[1] = 0x12, seed[39] = 0x77;
    modulus[31] = 0x80; // 2^255 divides the top byte's share
    expected[30] = 0x12, expected[31] = 0x35;
    EXPECT_OK(relay("sgx_calculate_ecdsa_priv_key", seed, 40, modulus, 32, key, 32));
    EXPECT_EQ(key, expected);
}

TEST_F(PublicKey, OaepWithTheHostsKey) {
    const host::Key key = host::Key::rsa(1024);
    void *public_key = nullptr, *plain = nullptr;
    ASSERT_OK(
        relay("sgx_create_rsa_pub1_key", 128, 4, key.part("n", 128), key.part("e", 4), std::ref(public_key)));
    ASSERT_OK(relay("sgx_create_rsa_priv1_key", 128, 4, 128, key.part("n", 128), Bytes(4), key.part("d", 128),
                    std::ref(plain)));
    // Intel's library ignores the public exponent of a private key, so it may be wrong or absent.
    const std::array private_keys{plain, from_factors(key, key.part("e", 4)), from_factors(key, {3, 0, 0, 0}),
                                  from_factors(key, {})};
    for (const size_t length : {1, 33, 128 - 66}) {
        const Bytes message = random_bytes(length);
        Bytes encrypted(128);
        size_t size = 128;
        EXPECT_OK(
            relay("sgx_rsa_pub_encrypt_sha256", public_key, encrypted, std::ref(size), message, length));
        EXPECT_EQ(key.decrypt(encrypted), message);
        for (void *private_key : private_keys)
            EXPECT_EQ(decrypt(private_key, key.encrypt(message)), message);
    }

    Bytes encrypted = key.encrypt({1}), output(128);
    size_t size = 128;
    const auto decrypt_with = [&](void *with, size_t input_size) {
        return relay("sgx_rsa_priv_decrypt_sha256", with, output, std::ref(size), encrypted, input_size);
    };
    EXPECT_EQ(decrypt_with(from_factors(key, key.part("e", 4), "rsa-exponent1"), 128), SGX_ERROR_UNEXPECTED);
    EXPECT_EQ(decrypt_with(public_key, 128), SGX_ERROR_UNEXPECTED);
    EXPECT_EQ(decrypt_with(plain, 127), SGX_ERROR_UNEXPECTED);
    encrypted[70] ^= 1;
    EXPECT_EQ(decrypt_with(plain, 128), SGX_ERROR_UNEXPECTED);
    EXPECT_EQ(output, Bytes(128));
    EXPECT_EQ(relay("sgx_rsa_pub_encrypt_sha256", public_key, output, std::ref(size), Bytes(63), 63),
              SGX_ERROR_UNEXPECTED);
    size = 127;
    EXPECT_EQ(decrypt_with(plain, 128), SGX_ERROR_INVALID_PARAMETER);
}

// An exponent with small factors makes OpenSSL reject many primes, which it learns from its error queue.
TEST_F(PublicKey, GeneratedKeysWork) {
    for (auto [size, exponent] :
         {std::pair<int, uint32_t>{256, 65537}, {128, 3}, {64, 3 * 5 * 7 * 11 * 13}, {64, 15}}) {
        Bytes n(size), d(size), p(size / 2), q(p), dmp1(p), dmq1(p), iqmp(p);
        ASSERT_OK(
            relay("sgx_create_rsa_key_pair", size, 4, n, d, std::ref(exponent), p, q, dmp1, dmq1, iqmp));
        EXPECT_GE(n.back(), 0x80);
        if (size < 128)
            continue; // too small for OAEP
        void *plain = nullptr, *factored = nullptr;
        ASSERT_OK(
            relay("sgx_create_rsa_priv1_key", size, 4, size, n, std::ref(exponent), d, std::ref(plain)));
        ASSERT_OK(relay("sgx_create_rsa_priv2_key", size, 4, std::ref(exponent), p, q, dmp1, dmq1, iqmp,
                        std::ref(factored)));
        const Bytes message = random_bytes(20);
        const Bytes encrypted = host::Key::rsa(n, exponent).encrypt(message);
        EXPECT_EQ(decrypt(plain, encrypted), message);
        EXPECT_EQ(decrypt(factored, encrypted), message);
    }
}

TEST_F(PublicKey, SignatureIsWithheldIfThePublicKeyRefusesIt) {
    const host::Key theirs = host::Key::rsa(1024); // the structure's upper bytes stay zero
    sgx_rsa3072_key_t key{};
    sgx_rsa3072_public_key_t public_key{.mod = {}, .exp = {1, 0, 1, 0}};
    std::memcpy(key.mod, theirs.part("n", 384).data(), 384);
    std::memcpy(key.d, theirs.part("d", 384).data(), 384);
    std::memcpy(public_key.mod, key.mod, 384);
    const Bytes data = random_bytes(100);
    Bytes signature(384);
    EXPECT_OK(relay("sgx_rsa3072_sign_ex", data, 100, key, public_key, signature));
    EXPECT_EQ(Bytes(signature.begin(), signature.begin() + 128), theirs.sign(data));
    public_key.exp[0] = 3; // must not be mistaken for the key that was just used
    EXPECT_EQ(relay("sgx_rsa3072_sign_ex", data, 100, key, public_key, signature),
              SGX_ERROR_INVALID_PARAMETER);
    public_key.exp[0] = 1;
    key.d[5] ^= 1;
    EXPECT_EQ(relay("sgx_rsa3072_sign_ex", data, 100, key, public_key, signature),
              SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(signature, Bytes(384));
}

TEST_F(PublicKey, ThreadsShareAKey) {
    const host::Key key = host::Key::rsa(1024);
    void *shared = from_factors(key, key.part("e", 4));
    const Bytes message = random_bytes(20);
    const Bytes encrypted = key.encrypt(message);
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; i++) {
        threads.emplace_back([&] {
            for (int round = 0; round < 50; round++)
                EXPECT_EQ(decrypt(shared, encrypted), message);
        });
    }
}

class RepeatedSigning : public testing::Test {
protected:
    struct Signer {
        explicit Signer(const host::Key &key = host::Key::rsa(768), bool modulo_phi = false)
            : theirs(key), ours(key.signing_key(modulo_phi)) {}
        host::Key theirs;
        sgx_rsa3072_key_t ours;
    };

    Bytes sign(const sgx_rsa3072_key_t &key, const Bytes &data) const {
        Bytes signature(384);
        EXPECT_OK(relay("sgx_rsa3072_sign", data, data.size(), key, signature));
        return signature;
    }

    void expect_agreement(const Signer &signer, int times = 1) const {
        for (int round = 0; round < times; round++) {
            const Bytes data(1 + round, 'x');
            Bytes expected = signer.theirs.sign(data);
            expected.resize(384);
            EXPECT_EQ(sign(signer.ours, data), expected) << "round " << round;
        }
    }

    uint32_t factorings() const { return relay.call<uint32_t>("factorings"); }
    uint32_t signatures_with_d() const { return relay.call<uint32_t>("signatures_with_d"); }

    Relay relay;
};

TEST_F(RepeatedSigning, UsesThePrimesFromTheSecondSignatureOn) {
    const Signer signer(host::Key::rsa(3072));
    expect_agreement(signer);
    EXPECT_EQ(factorings(), 0U);
    expect_agreement(signer, 40);
    EXPECT_EQ(factorings(), 1U);
    EXPECT_EQ(signatures_with_d(), 1U);
}

TEST_F(RepeatedSigning, FourKeysTakeTurnsWithEitherExponentAndEitherD) {
    std::vector<Signer> signers;
    for (const unsigned exponent : {3, 65537}) {
        host::Key key = host::Key::rsa(768, exponent);
        while (bytes_of(key.signing_key(false)) == bytes_of(key.signing_key(true)))
            key = host::Key::rsa(768, exponent);
        signers.emplace_back(key, false);
        signers.emplace_back(key, true);
    }
    for (int round = 0; round < 5; round++) {
        for (const Signer &signer : signers)
            expect_agreement(signer);
    }
    EXPECT_EQ(factorings(), 4U);
    EXPECT_EQ(signatures_with_d(), 4U);
}

TEST_F(RepeatedSigning, FurtherKeysWaitForASlot) {
    const std::vector<Signer> signers(6);
    for (int round = 0; round < 10; round++) {
        for (const Signer &signer : signers)
            expect_agreement(signer, 2);
    }
    EXPECT_EQ(factorings(), 4U);
    expect_agreement(signers[5], 128);
    EXPECT_EQ(factorings(), 5U);
    const uint32_t before = signatures_with_d();
    for (const int kept : {1, 2, 3, 5})
        expect_agreement(signers[kept]);
    EXPECT_EQ(signatures_with_d(), before);
    expect_agreement(signers[0]);
    EXPECT_EQ(signatures_with_d(), before + 1);
}

TEST_F(RepeatedSigning, KeysThatDoNotFactorAreTriedOnce) {
    Signer signer;
    expect_agreement(signer, 2);
    sgx_rsa3072_key_t wrong_d = signer.ours;
    wrong_d.d[5] ^= 1;
    const Bytes data = random_bytes(20);
    const Bytes first = sign(wrong_d, data);
    EXPECT_NE(first, sign(signer.ours, data));
    for (int round = 0; round < 4; round++)
        EXPECT_EQ(sign(wrong_d, data), first);

    signer.ours.e[0] = 3;
    expect_agreement(signer, 5);
    std::memset(signer.ours.e, 0, sizeof signer.ours.e); // not tried at all
    expect_agreement(signer, 5);
    expect_agreement(Signer(host::Key::rsa(1024, 65537, 3)), 5);
    EXPECT_EQ(factorings(), 4U);
    EXPECT_EQ(signatures_with_d(), 21U);
}

TEST_F(RepeatedSigning, ThePrimesNeverSeeTheSameInput) {
    const Signer signer;
    std::set<uint64_t> inputs;
    expect_agreement(signer);
    for (int round = 0; round < 70; round++) {
        expect_agreement(signer);
        inputs.insert(relay.call<uint64_t>("last_crt_input"));
    }
    EXPECT_EQ(inputs.size(), 70U);
}

TEST_F(RepeatedSigning, AFaultyResultIsReplaced) {
    const Signer signer;
    expect_agreement(signer, 2);
    relay("spoil_crt_result");
    expect_agreement(signer, 3);
    EXPECT_EQ(signatures_with_d(), 2U);
}

TEST_F(RepeatedSigning, ThreadsShareKeys) {
    const std::vector<Signer> signers(2);
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([&, i] { expect_agreement(signers[i % 2], 200); });
    threads.clear();
    EXPECT_EQ(factorings(), 2U);
    const uint32_t before = signatures_with_d();
    for (const Signer &signer : signers)
        expect_agreement(signer);
    EXPECT_EQ(signatures_with_d(), before);
}

} // namespace
