#include "image/sign/key.hpp"

#include "image/sigstruct.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <unistd.h>

#include <algorithm>

namespace nsgx {
namespace {

constexpr int key_bits = 8 * NSGX_RSA_SIZE;
constexpr sgx_status_t bad_key = SGX_ERROR_INVALID_PARAMETER;

template <typename Object, typename Free>
std::unique_ptr<Object, Free> own(Object *object, Free free) {
    if (object == nullptr)
        throw std::bad_alloc();
    return {object, free};
}

void require(bool succeeded, std::string_view action) {
    if (succeeded)
        return;
    const char *reason = ERR_reason_error_string(ERR_get_error());
    fail(SGX_ERROR_UNEXPECTED, "OpenSSL cannot {}: {}", action, reason != nullptr ? reason : "no reason");
}

auto reader_of(ByteView pem, const std::string &name) {
    if (as_text(pem).find("-----BEGIN ") == std::string_view::npos)
        fail(bad_key, "{} is {}", name,
             pem.empty() ? "empty" : "not a PEM file; convert a DER key with: openssl pkey -inform DER");
    return own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
}

bool has_block(ByteView pem, std::string_view kind) {
    return as_text(pem).find(format("{} KEY-----", kind)) != std::string_view::npos;
}

int ask_passphrase(char *buffer, int size, int for_writing, void *asked) {
    *static_cast<bool *>(asked) = true;
    return isatty(STDIN_FILENO) != 0 ? PEM_def_callback(buffer, size, for_writing, nullptr) : -1;
}

auto number_in(const EVP_PKEY *key, const char *parameter) {
    BIGNUM *number = nullptr;
    require(EVP_PKEY_get_bn_param(key, parameter, &number) == 1, "read the key");
    return own(number, BN_free);
}

} // namespace

SigningKey::SigningKey(EVP_PKEY *key) : key_(key, EVP_PKEY_free) {}

SigningKey SigningKey::from_private_pem(ByteView pem, const std::string &name) {
    bool encrypted = false;
    SigningKey key(PEM_read_bio_PrivateKey(reader_of(pem, name).get(), nullptr, ask_passphrase, &encrypted));
    if (!key.key_ && encrypted)
        fail(bad_key, "{} is encrypted, and {}; decrypt it with `openssl pkey`, or use gendata and catsig",
             name, isatty(STDIN_FILENO) != 0 ? "the passphrase is wrong" : "there is no terminal to ask on");
    if (!key.key_ && has_block(pem, "PUBLIC"))
        fail(bad_key, "{} is a public key; sign needs the private key", name);
    if (!key.key_)
        fail(bad_key, "{} holds no intact private key", name);
    key.check_shape(name);
    return key;
}

SigningKey SigningKey::from_public_pem(ByteView pem, const std::string &name) {
    if (has_block(pem, "PRIVATE") && !has_block(pem, "PUBLIC"))
        fail(bad_key, "{} is a private key; catsig needs the public key, from `openssl pkey -pubout`", name);
    bool encrypted = false;
    SigningKey key(PEM_read_bio_PUBKEY(reader_of(pem, name).get(), nullptr, ask_passphrase, &encrypted));
    if (!key.key_)
        fail(bad_key, "{} holds no intact public key", name);
    key.check_shape(name);
    return key;
}

void SigningKey::check_shape(const std::string &name) const {
    constexpr std::string_view advice = "SGX needs RSA-3072 with exponent 3, which `sgx_sign genkey` makes";
    if (EVP_PKEY_is_a(key_.get(), "RSA") != 1)
        fail(bad_key, "{} is a key of type {}; {}", name, EVP_PKEY_get0_type_name(key_.get()), advice);
    if (const int bits = EVP_PKEY_get_bits(key_.get()); bits != key_bits)
        fail(bad_key, "{} has {} bits; {}", name, bits, advice);
    if (const auto exponent = BN_get_word(number_in(key_.get(), OSSL_PKEY_PARAM_RSA_E).get());
        exponent != NSGX_RSA_EXPONENT)
        fail(bad_key, "{} has exponent {}; {}", name, exponent, advice);
}

SigningKey SigningKey::generate() {
    unsigned bits = key_bits;
    unsigned exponent = NSGX_RSA_EXPONENT;
    const OSSL_PARAM parameters[] = {OSSL_PARAM_construct_uint(OSSL_PKEY_PARAM_RSA_BITS, &bits),
                                     OSSL_PARAM_construct_uint(OSSL_PKEY_PARAM_RSA_E, &exponent),
                                     OSSL_PARAM_construct_end()};
    const auto context = own(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr), EVP_PKEY_CTX_free);
    EVP_PKEY *key = nullptr;
    require(EVP_PKEY_keygen_init(context.get()) == 1 &&
                EVP_PKEY_CTX_set_params(context.get(), parameters) == 1 &&
                EVP_PKEY_generate(context.get(), &key) == 1,
            "make an RSA-3072 key with exponent 3");
    return SigningKey(key);
}

Bytes SigningKey::private_pem() const {
    const auto writer = own(BIO_new(BIO_s_mem()), BIO_free);
    require(PEM_write_bio_PrivateKey(writer.get(), key_.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1,
            "encode the key");
    char *text = nullptr;
    const long size = BIO_get_mem_data(writer.get(), &text);
    return {text, text + size};
}

Bytes SigningKey::sign(ByteView material) const {
    const auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    Bytes signature(NSGX_RSA_SIZE);
    size_t size = signature.size();
    require(EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get()) == 1 &&
                EVP_DigestSign(context.get(), signature.data(), &size, material.data(), material.size()) == 1,
            "sign");
    return signature;
}

void SigningKey::attach(nsgx_sigstruct &sigstruct, ByteView signature) const {
    if (signature.size() != NSGX_RSA_SIZE)
        fail(SGX_ERROR_INVALID_SIGNATURE,
             "the signature has {} bytes, not the {} of a raw RSA-3072 signature", signature.size(),
             NSGX_RSA_SIZE);
    BN_bn2lebinpad(number_in(key_.get(), OSSL_PKEY_PARAM_RSA_N).get(), sigstruct.modulus, NSGX_RSA_SIZE);
    sigstruct.exponent = NSGX_RSA_EXPONENT;
    std::ranges::reverse_copy(signature, sigstruct.signature);
    set_quotients(sigstruct);
    verify_signature(sigstruct);
}

} // namespace nsgx
