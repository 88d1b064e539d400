// NIST's and the RFCs' test vectors, as the distribution's python3-cryptography-vectors ships them.
#include "relay.hpp"

#include <gtest/gtest.h>
#include <sgx_tcrypto.h>

#include <algorithm>
#include <fstream>
#include <map>

namespace {

/// The latest value of every name in a file of `Name = value` lines, and the latest `[section]`.
class Vector {
public:
    Bytes bytes(const std::string &name) const {
        std::string digits = text(name);
        digits.insert(0, digits.size() % 2, '0');
        Bytes bytes;
        for (size_t i = 0; i < digits.size(); i += 2)
            bytes.push_back(static_cast<uint8_t>(std::stoi(digits.substr(i, 2), nullptr, 16)));
        return bytes;
    }

    /// As a little-endian number of that size.
    Bytes number(const std::string &name, size_t size = 32) const {
        const Bytes big_endian = bytes(name);
        Bytes little_endian(big_endian.rbegin(), big_endian.rend());
        little_endian.resize(size);
        return little_endian;
    }

    Bytes pair(const std::string &first, const std::string &second) const {
        Bytes both = number(first);
        const Bytes rest = number(second);
        both.insert(both.end(), rest.begin(), rest.end());
        return both;
    }

    const std::string &text(const std::string &name) const { return values.at(name); }
    bool passes() const { return text("Result")[0] == 'P'; }

    std::map<std::string, std::string> values;
    std::string section;
    std::string last_name;
};

/// Visits each record under a section that starts with `section`. A record ends at a line in `last_names`.
int for_each_vector(const std::string &file, const std::string &section,
                    const std::vector<std::string> &last_names,
                    const std::function<void(const Vector &)> &visit) {
    std::ifstream input(VECTOR_FOLDER "/" + file);
    EXPECT_TRUE(input) << "cannot read " << file << ": install python3-cryptography-vectors";
    Vector vector;
    int count = 0;
    int line_number = 0;
    for (std::string line; std::getline(input, line);) {
        line_number++;
        line.erase(line.find_last_not_of("\r ") + 1);
        if (line.starts_with('[') && !line.starts_with("[B.4")) // that one is a subheading
            vector.section = line;
        if (line.empty() || line[0] == '#' || line[0] == '[')
            continue;
        vector.last_name = line.substr(0, line.find(' '));
        vector.values[vector.last_name] = line.substr(std::min(line.size(), vector.last_name.size() + 3));
        if (vector.section.starts_with(section) &&
            std::count(last_names.begin(), last_names.end(), vector.last_name)) {
            SCOPED_TRACE(file + ":" + std::to_string(line_number));
            visit(vector);
            count++;
        }
    }
    return count;
}

class KnownAnswers : public testing::TestWithParam<const char *> {
protected:
    void SetUp() override { ASSERT_OK(relay("sgx_ecc256_open_context", std::ref(curve))); }

    Relay relay{GetParam()};
    sgx_ecc_state_handle_t curve = nullptr;
};

INSTANTIATE_TEST_SUITE_P(, KnownAnswers, testing::Values("relay", "relay_old_processor"),
                         [](const auto &test) { return test.param; });

TEST_P(KnownAnswers, Hashes) {
    const std::pair<const char *, std::string> hashes[] = {
        {"sgx_sha1_msg", "SHA1/SHA1"}, {"sgx_sha256_msg", "SHA2/SHA256"}, {"sgx_sha384_msg", "SHA2/SHA384"}};
    for (const auto &hash : hashes) {
        const auto check = [&](const Vector &vector) {
            Bytes digest(vector.bytes("MD").size());
            EXPECT_OK(relay(hash.first, vector.bytes("Msg"), std::stoi(vector.text("Len")) / 8, digest));
            EXPECT_EQ(digest, vector.bytes("MD"));
        };
        EXPECT_GE(for_each_vector("hashes/" + hash.second + "ShortMsg.rsp", "", {"MD"}, check), 65);
    }
}

TEST_P(KnownAnswers, MacsAndCounterMode) {
    const auto hmac = [&](const Vector &vector) {
        const Bytes key = vector.bytes("Key");
        const Bytes message = vector.bytes("Msg");
        Bytes tag(32);
        EXPECT_OK(relay("sgx_hmac_sha256_msg", message, message.size(), key, key.size(), tag, tag.size()));
        EXPECT_EQ(tag, vector.bytes("MD"));
    };
    const auto cmac = [&](const Vector &vector) {
        const Bytes message = vector.bytes("MESSAGE");
        Bytes tag(16);
        EXPECT_OK(relay("sgx_rijndael128_cmac_msg", vector.bytes("KEY"), message, message.size(), tag));
        EXPECT_EQ(tag, vector.bytes("OUTPUT"));
    };
    const auto counter_mode = [&](const Vector &vector) {
        Bytes text = vector.bytes("PLAINTEXT");
        EXPECT_OK(relay("sgx_aes_ctr_encrypt", vector.bytes("KEY"), text, text.size(), vector.bytes("IV"), 32,
                        text));
        EXPECT_EQ(text, vector.bytes("CIPHERTEXT"));
    };
    EXPECT_EQ(for_each_vector("HMAC/rfc-4231-sha256.txt", "", {"MD"}, hmac), 6);
    EXPECT_EQ(for_each_vector("CMAC/nist-800-38b-aes128.txt", "", {"OUTPUT"}, cmac), 4);
    EXPECT_EQ(for_each_vector("ciphers/AES/CTR/aes-128-ctr.txt", "", {"CIPHERTEXT"}, counter_mode), 3);
}

TEST_P(KnownAnswers, Gcm) {
    int checked = 0;
    for_each_vector(
        "ciphers/AES/GCM/gcmDecrypt128.rsp", "[Taglen = 128]", {"PT", "FAIL"}, [&](const Vector &vector) {
            const Bytes iv = vector.bytes("IV");
            if (iv.size() != SGX_AESGCM_IV_SIZE)
                return;
            checked++;
            const Bytes associated = vector.bytes("AAD");
            Bytes text = vector.bytes("CT");
            Bytes tag = vector.bytes("Tag");
            const auto run = [&](const char *function) {
                return relay(function, vector.bytes("Key"), text, text.size(), text, iv, 12, associated,
                             associated.size(), tag);
            };
            const bool genuine = vector.last_name == "PT";
            EXPECT_EQ(run("sgx_rijndael128GCM_decrypt"), genuine ? SGX_SUCCESS : SGX_ERROR_MAC_MISMATCH);
            EXPECT_EQ(text, genuine ? vector.bytes("PT") : Bytes(text.size()));
            if (genuine) {
                tag.assign(16, 0);
                EXPECT_OK(run("sgx_rijndael128GCM_encrypt"));
                EXPECT_EQ(text, vector.bytes("CT"));
                EXPECT_EQ(tag, vector.bytes("Tag"));
            }
        });
    EXPECT_EQ(checked, 375);
}

TEST_P(KnownAnswers, P256) {
    const auto key_pair = [&](const Vector &vector) {
        Bytes point(64);
        EXPECT_OK(relay("sgx_ecc256_calculate_pub_from_priv", vector.number("d"), point));
        EXPECT_EQ(point, vector.pair("Qx", "Qy"));
    };
    const auto signature = [&](const Vector &vector) {
        const Bytes message = vector.bytes("Msg");
        uint8_t result = 0xff;
        EXPECT_OK(relay("sgx_ecdsa_verify", message, message.size(), vector.pair("Qx", "Qy"),
                        vector.pair("R", "S"), std::ref(result), curve));
        EXPECT_EQ(result, vector.passes() ? SGX_EC_VALID : SGX_EC_INVALID_SIGNATURE);
    };
    const auto agreement = [&](const Vector &vector) {
        const Bytes peer = vector.pair("QsCAVSx", "QsCAVSy");
        const bool off_curve = vector.text("Result").find("CAVS's Static public key") != std::string::npos;
        int valid = -1;
        EXPECT_OK(relay("sgx_ecc256_check_point", peer, curve, std::ref(valid)));
        EXPECT_EQ(valid, !off_curve);
        Bytes shared(32);
        EXPECT_EQ(relay("sgx_ecc256_compute_shared_dhkey", vector.number("dsIUT"), peer, shared, curve),
                  off_curve ? SGX_ERROR_INVALID_PARAMETER : SGX_SUCCESS);
        EXPECT_TRUE(!vector.passes() || shared == vector.number("Z"));
    };
    EXPECT_EQ(for_each_vector("asymmetric/ECDSA/FIPS_186-3/KeyPair.rsp", "[P-256]", {"Qy"}, key_pair), 10);
    EXPECT_EQ(
        for_each_vector("asymmetric/ECDSA/FIPS_186-3/SigVer.rsp", "[P-256,SHA-256]", {"Result"}, signature),
        15);
    EXPECT_EQ(for_each_vector("asymmetric/ECDH/KASValidityTest_ECCStaticUnified_NOKC_ZZOnly_init.fax",
                              "[EC - ", {"Result"}, agreement),
              30);
}

TEST_P(KnownAnswers, Rsa3072Signatures) {
    int checked = 0;
    for_each_vector("asymmetric/RSA/FIPS_186-2/SigGen15_186-2.txt", "[mod = 3072]", {"S"},
                    [&](const Vector &vector) {
                        sgx_rsa3072_key_t key{};
                        sgx_rsa3072_public_key_t public_key{};
                        std::memcpy(key.mod, vector.number("n", 384).data(), 384);
                        std::memcpy(key.d, vector.number("d", 384).data(), 384);
                        std::memcpy(public_key.mod, key.mod, 384);
                        std::memcpy(public_key.exp, vector.number("e", 4).data(), 4);
                        const Bytes message = vector.bytes("Msg");
                        const bool is_sha256 = vector.text("SHAAlg") == "SHA256";
                        sgx_rsa_result_t result{};
                        EXPECT_OK(relay("sgx_rsa3072_verify", message, message.size(), public_key,
                                        vector.bytes("S"), std::ref(result)));
                        EXPECT_EQ(result, is_sha256 ? SGX_RSA_VALID : SGX_RSA_INVALID_SIGNATURE);
                        if (is_sha256) {
                            Bytes signature(384);
                            EXPECT_OK(relay("sgx_rsa3072_sign", message, message.size(), key, signature));
                            EXPECT_EQ(signature, vector.bytes("S"));
                            checked++;
                        }
                    });
    EXPECT_EQ(checked, 10);
}

} // namespace
