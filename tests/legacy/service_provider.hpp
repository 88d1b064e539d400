// A mock of the remote party in a key exchange, on the host's OpenSSL.
#pragma once

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <sgx_key_exchange.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>

namespace legacy_test {

template <typename Object>
std::string bytes_of(const Object &object) {
    return {reinterpret_cast<const char *>(&object), sizeof object};
}

inline const uint8_t *data_of(const std::string &bytes) {
    return reinterpret_cast<const uint8_t *>(bytes.data());
}

inline std::string reversed(std::string bytes) {
    std::reverse(bytes.begin(), bytes.end());
    return bytes;
}

inline std::string sha256(const std::string &message) {
    uint8_t digest[32] = {};
    EVP_Digest(message.data(), message.size(), digest, nullptr, EVP_sha256(), nullptr);
    return bytes_of(digest);
}

inline std::string cmac(const std::string &key, const std::string &message) {
    uint8_t tag[16] = {};
    EVP_Q_mac(nullptr, "CMAC", nullptr, "AES-128-CBC", nullptr, key.data(), key.size(), data_of(message),
              message.size(), tag, sizeof tag, nullptr);
    return bytes_of(tag);
}

/// A P-256 key, with SGX's little-endian forms.
class KeyPair {
public:
    sgx_ec256_public_t public_key() const {
        char encoded[65] = {};
        EVP_PKEY_get_octet_string_param(key_.get(), OSSL_PKEY_PARAM_PUB_KEY,
                                        reinterpret_cast<uint8_t *>(encoded), sizeof encoded, nullptr);
        sgx_ec256_public_t point;
        std::reverse_copy(encoded + 1, encoded + 33, point.gx);
        std::reverse_copy(encoded + 33, encoded + 65, point.gy);
        return point;
    }

    sgx_ec256_signature_t sign(const std::string &message) const {
        Context context = make_context();
        uint8_t encoded[80] = {};
        size_t size = sizeof encoded;
        EVP_PKEY_sign_init(context.get());
        EVP_PKEY_sign(context.get(), encoded, &size, data_of(sha256(message)), 32);
        const uint8_t *cursor = encoded;
        ECDSA_SIG *parsed = d2i_ECDSA_SIG(nullptr, &cursor, static_cast<long>(size));
        sgx_ec256_signature_t signature;
        BN_bn2lebinpad(ECDSA_SIG_get0_r(parsed), reinterpret_cast<uint8_t *>(signature.x), 32);
        BN_bn2lebinpad(ECDSA_SIG_get0_s(parsed), reinterpret_cast<uint8_t *>(signature.y), 32);
        ECDSA_SIG_free(parsed);
        return signature;
    }

    std::string agree(const sgx_ec256_public_t &point) const {
        KeyPair peer;
        std::string encoded = "\4" + reversed(bytes_of(point.gx)) + reversed(bytes_of(point.gy));
        EVP_PKEY_set1_encoded_public_key(peer.key_.get(), data_of(encoded), encoded.size());
        Context context = make_context();
        uint8_t secret[32] = {};
        size_t size = sizeof secret;
        EVP_PKEY_derive_init(context.get());
        EVP_PKEY_derive_set_peer_ex(context.get(), peer.key_.get(), 0);
        EVP_PKEY_derive(context.get(), secret, &size);
        return reversed(bytes_of(secret));
    }

private:
    using Context = std::unique_ptr<EVP_PKEY_CTX, void (*)(EVP_PKEY_CTX *)>;
    Context make_context() const { return {EVP_PKEY_CTX_new(key_.get(), nullptr), EVP_PKEY_CTX_free}; }

    std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY *)> key_{EVP_EC_gen("P-256"), EVP_PKEY_free};
};

struct ServiceProvider {
    /// Derivation 1 is the standard one. Any other is the test enclave's own.
    void answer(const sgx_ra_msg1_t &msg1, uint16_t kdf_id, sgx_ra_msg2_t &msg2) {
        KeyPair ephemeral;
        std::string secret = ephemeral.agree(msg1.g_a);
        auto derive = [&](const std::string &label, size_t slice) {
            if (kdf_id != 1)
                return secret.substr(slice, 16);
            return cmac(cmac(std::string(16, 0), secret), "\1" + label + std::string("\0\x80\0", 3));
        };
        smk = derive("SMK", 0);
        sk = derive("SK", 4);
        mk = derive("MK", 8);

        std::memset(&msg2, 0, sizeof msg2);
        msg2.g_b = ephemeral.public_key();
        msg2.kdf_id = kdf_id;
        msg2.sign_gb_ga = identity.sign(bytes_of(msg2.g_b) + bytes_of(msg1.g_a));
        std::memcpy(msg2.mac, cmac(smk, bytes_of(msg2).substr(0, 148)).data(), sizeof msg2.mac);
        report_data = sha256(bytes_of(msg1.g_a) + bytes_of(msg2.g_b) + derive("VK", 12)) + std::string(32, 0);
    }

    KeyPair identity;
    std::string smk, sk, mk;
    std::string report_data; ///< what the quote must hold
};

} // namespace legacy_test
