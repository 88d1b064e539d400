#include "host_openssl.hpp"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <stdexcept>

namespace host {
namespace {

void require(bool succeeded) {
    if (!succeeded)
        throw std::runtime_error("the host's OpenSSL failed");
}

template <typename T>
std::unique_ptr<T, void (*)(T *)> own(T *object, void (*release)(T *)) {
    require(object != nullptr);
    return {object, release};
}

Bytes mac(const char *name, const char *primitive, const Bytes &key, const Bytes &data) {
    Bytes tag(EVP_MAX_MD_SIZE);
    size_t size = 0;
    require(EVP_Q_mac(nullptr, name, nullptr, primitive, nullptr, key.data(), key.size(), data.data(),
                      data.size(), tag.data(), tag.size(), &size));
    tag.resize(size);
    return tag;
}

EVP_PKEY *from_parameters(const char *type, OSSL_PARAM *parameters) {
    const auto context = own(EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr), EVP_PKEY_CTX_free);
    EVP_PKEY *key = nullptr;
    EVP_PKEY_fromdata_init(context.get());
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters);
    return key;
}

Bytes oaep(EVP_PKEY *key, const Bytes &data, decltype(EVP_PKEY_encrypt_init) start,
           decltype(EVP_PKEY_encrypt) run) {
    const auto context = own(EVP_PKEY_CTX_new(key, nullptr), EVP_PKEY_CTX_free);
    size_t size = EVP_PKEY_get_size(key);
    Bytes result(size);
    require(start(context.get()) == 1 &&
            EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_PKCS1_OAEP_PADDING) == 1 &&
            EVP_PKEY_CTX_set_rsa_oaep_md(context.get(), EVP_sha256()) == 1 &&
            run(context.get(), result.data(), &size, data.data(), data.size()) == 1);
    result.resize(size);
    return result;
}

} // namespace

Bytes digest(const char *name, const Bytes &data) {
    Bytes result(EVP_MAX_MD_SIZE);
    size_t size = 0;
    require(EVP_Q_digest(nullptr, name, nullptr, data.data(), data.size(), result.data(), &size));
    result.resize(size);
    return result;
}

Bytes hmac(const Bytes &key, const Bytes &data) {
    return mac("HMAC", "SHA256", key, data);
}

Bytes cmac(const Bytes &key, const Bytes &data) {
    return mac("CMAC", "AES-128-CBC", key, data);
}

Bytes encrypt_blocks(const Bytes &key, const Bytes &blocks) {
    const auto cipher = own(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    Bytes result(blocks.size());
    int size = 0;
    require(EVP_EncryptInit(cipher.get(), EVP_aes_128_ecb(), key.data(), nullptr) &&
            EVP_EncryptUpdate(cipher.get(), result.data(), &size, blocks.data(), blocks.size()));
    return result;
}

std::pair<Bytes, Bytes> gcm(const Bytes &key, const Bytes &iv, const Bytes &associated, const Bytes &data) {
    const auto cipher = own(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    Bytes result(data.size());
    Bytes tag(16);
    int size = 0;
    require(EVP_EncryptInit(cipher.get(), EVP_aes_128_gcm(), key.data(), iv.data()) &&
            EVP_EncryptUpdate(cipher.get(), nullptr, &size, associated.data(), associated.size()) &&
            EVP_EncryptUpdate(cipher.get(), result.data(), &size, data.data(), data.size()) &&
            EVP_EncryptFinal(cipher.get(), nullptr, &size) &&
            EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, 16, tag.data()));
    return {result, tag};
}

Key::Key(EVP_PKEY *key) : key_(own(key, EVP_PKEY_free)) {}

Key Key::p256() {
    return Key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
}

Key Key::p256(const sgx_ec256_public_t &point) {
    char curve[] = "P-256";
    uint8_t encoded[65] = {POINT_CONVERSION_UNCOMPRESSED};
    std::reverse_copy(point.gx, point.gx + 32, encoded + 1);
    std::reverse_copy(point.gy, point.gy + 32, encoded + 33);
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve, 0),
        OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, encoded, sizeof encoded),
        OSSL_PARAM_construct_end()};
    return Key(from_parameters("EC", parameters));
}

Key Key::rsa(size_t bits, unsigned exponent, int primes) {
    const OSSL_PARAM parameters[] = {OSSL_PARAM_construct_size_t(OSSL_PKEY_PARAM_RSA_BITS, &bits),
                                     OSSL_PARAM_construct_uint(OSSL_PKEY_PARAM_RSA_E, &exponent),
                                     OSSL_PARAM_construct_int(OSSL_PKEY_PARAM_RSA_PRIMES, &primes),
                                     OSSL_PARAM_construct_end()};
    const auto context = own(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr), EVP_PKEY_CTX_free);
    EVP_PKEY *key = nullptr;
    require(EVP_PKEY_keygen_init(context.get()) == 1 &&
            EVP_PKEY_CTX_set_params(context.get(), parameters) == 1 &&
            EVP_PKEY_generate(context.get(), &key) == 1);
    return Key(key);
}

Key Key::rsa(const Bytes &little_endian_modulus, uint32_t exponent) {
    Bytes modulus = little_endian_modulus;
    OSSL_PARAM parameters[] = {OSSL_PARAM_construct_BN(OSSL_PKEY_PARAM_RSA_N, modulus.data(), modulus.size()),
                               OSSL_PARAM_construct_uint32(OSSL_PKEY_PARAM_RSA_E, &exponent),
                               OSSL_PARAM_construct_end()};
    return Key(from_parameters("RSA", parameters));
}

Bytes Key::part(const char *name, size_t size) const {
    BIGNUM *number = nullptr;
    EVP_PKEY_get_bn_param(key_.get(), name, &number);
    Bytes bytes(size);
    require(BN_bn2lebinpad(own(number, BN_free).get(), bytes.data(), size) > 0);
    return bytes;
}

sgx_ec256_public_t Key::point() const {
    sgx_ec256_public_t point;
    std::memcpy(point.gx, part(OSSL_PKEY_PARAM_EC_PUB_X, 32).data(), 32);
    std::memcpy(point.gy, part(OSSL_PKEY_PARAM_EC_PUB_Y, 32).data(), 32);
    return point;
}

sgx_rsa3072_key_t Key::signing_key(bool modulo_phi) const {
    const auto scratch = own(BN_CTX_new(), BN_CTX_free);
    const auto number = [&](const char *name) {
        return own(BN_lebin2bn(part(name, 384).data(), 384, nullptr), BN_free);
    };
    const auto order = own(BN_dup(BN_value_one()), BN_free), common = own(BN_new(), BN_free);
    for (const char *name : {"rsa-factor1", "rsa-factor2", "rsa-factor3"}) {
        BIGNUM *found = nullptr;
        if (!EVP_PKEY_get_bn_param(key_.get(), name, &found))
            break;
        const auto prime = own(found, BN_free);
        require(BN_sub_word(prime.get(), 1) &&
                BN_gcd(common.get(), order.get(), prime.get(), scratch.get()) &&
                BN_mul(order.get(), order.get(), prime.get(), scratch.get()) &&
                (modulo_phi || BN_div(order.get(), nullptr, order.get(), common.get(), scratch.get())));
    }
    const auto d = own(BN_mod_inverse(nullptr, number("e").get(), order.get(), scratch.get()), BN_free);
    sgx_rsa3072_key_t key{};
    BN_bn2lebinpad(number("n").get(), key.mod, sizeof key.mod);
    BN_bn2lebinpad(number("e").get(), key.e, sizeof key.e);
    BN_bn2lebinpad(d.get(), key.d, sizeof key.d);
    return key;
}

Bytes Key::sign(const Bytes &data) const {
    const auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    size_t size = EVP_PKEY_get_size(key_.get());
    Bytes signature(size);
    require(EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get()) &&
            EVP_DigestSign(context.get(), signature.data(), &size, data.data(), data.size()));
    if (EVP_PKEY_is_a(key_.get(), "EC")) {
        const uint8_t *encoded = signature.data();
        const auto pair = own(d2i_ECDSA_SIG(nullptr, &encoded, size), ECDSA_SIG_free);
        signature.resize(64);
        BN_bn2lebinpad(ECDSA_SIG_get0_r(pair.get()), signature.data(), 32);
        BN_bn2lebinpad(ECDSA_SIG_get0_s(pair.get()), signature.data() + 32, 32);
    }
    return signature;
}

bool Key::verifies(const Bytes &data, const Bytes &signature) const {
    Bytes encoded = signature;
    if (EVP_PKEY_is_a(key_.get(), "EC")) {
        const auto pair = own(ECDSA_SIG_new(), ECDSA_SIG_free);
        ECDSA_SIG_set0(pair.get(), BN_lebin2bn(signature.data(), 32, nullptr),
                       BN_lebin2bn(signature.data() + 32, 32, nullptr));
        encoded.resize(i2d_ECDSA_SIG(pair.get(), nullptr));
        uint8_t *end = encoded.data();
        i2d_ECDSA_SIG(pair.get(), &end);
    }
    const auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    require(EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get()));
    return EVP_DigestVerify(context.get(), encoded.data(), encoded.size(), data.data(), data.size()) == 1;
}

Bytes Key::agree(const Key &peer) const {
    const auto context = own(EVP_PKEY_CTX_new(key_.get(), nullptr), EVP_PKEY_CTX_free);
    size_t size = 32;
    Bytes shared(size);
    require(EVP_PKEY_derive_init(context.get()) == 1 &&
            EVP_PKEY_derive_set_peer(context.get(), peer.key_.get()) == 1 &&
            EVP_PKEY_derive(context.get(), shared.data(), &size) == 1);
    return {shared.rbegin(), shared.rend()};
}

Bytes Key::encrypt(const Bytes &data) const {
    return oaep(key_.get(), data, EVP_PKEY_encrypt_init, EVP_PKEY_encrypt);
}

Bytes Key::decrypt(const Bytes &data) const {
    return oaep(key_.get(), data, EVP_PKEY_decrypt_init, EVP_PKEY_decrypt);
}

} // namespace host
