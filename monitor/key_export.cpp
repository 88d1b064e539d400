// A stored format: a PEM block of Header, then the 32 key bytes under RSA-OAEP with SHA-256 for both hashes
// and the header as its label. RSA, since OpenSSL 3.0 has no other whole scheme that takes a bare public key.
#include "monitor/key_export.hpp"

#include "support/encoding.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/owned.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

#include <openssl/core_names.h>
#include <openssl/pem.h>
#include <openssl/sha.h>

#include <algorithm>
#include <cstring>

namespace nsgx {
namespace {

constexpr sgx_status_t refused = SGX_ERROR_INVALID_PARAMETER;
constexpr size_t max_file_size = 64 << 10;
constexpr int min_key_bits = 3072;

using Hash = std::array<uint8_t, SHA256_DIGEST_LENGTH>;
using RsaKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using Stream = Owned<BIO, BIO_free>;
using Cipher = Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;

struct Header {
    std::array<char, 12> magic = {'N', 'S', 'G', 'X', '-', 'W', 'R', 'A', 'P', 'P', 'E', 'D'};
    uint32_t version = 1;
    Hash recipient{}; ///< of its SubjectPublicKeyInfo
};
static_assert(sizeof(Header) == 48);

void require(bool done, const char *action) {
    if (!done)
        fail(SGX_ERROR_UNEXPECTED, "OpenSSL cannot {}", action);
}

Hash hash_of(ByteView bytes) {
    Hash hash{};
    require(SHA256(bytes.data(), bytes.size(), hash.data()) != nullptr, "compute SHA-256");
    return hash;
}

RsaKey read_rsa_key(const std::string &path, const char *kind, decltype(PEM_read_bio_PUBKEY) read) {
    const std::string text = read_text_file(path, max_file_size);
    const Stream stream(BIO_new_mem_buf(text.data(), int(text.size())));
    RsaKey key(stream ? read(stream.get(), nullptr, nullptr, nullptr) : nullptr);
    if (!key)
        fail(refused, "cannot read a {} key in PEM from {}", kind, path);
    if (!EVP_PKEY_is_a(key.get(), "RSA") || EVP_PKEY_get_bits(key.get()) < min_key_bits)
        fail(refused, "{} must be an RSA key of {} bits or more", path, min_key_bits);
    return key;
}

Hash name_of(const RsaKey &key) {
    Bytes der(std::max(i2d_PUBKEY(key.get(), nullptr), 0));
    uint8_t *next = der.data();
    require(!der.empty() && i2d_PUBKEY(key.get(), &next) > 0, "encode the public key");
    return hash_of(der);
}

Cipher start_oaep(const RsaKey &key, Header label, decltype(EVP_PKEY_encrypt_init_ex) start) {
    char mode[] = OSSL_PKEY_RSA_PAD_MODE_OAEP, digest[] = "SHA256";
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_ASYM_CIPHER_PARAM_PAD_MODE, mode, 0),
        OSSL_PARAM_construct_utf8_string(OSSL_ASYM_CIPHER_PARAM_OAEP_DIGEST, digest, 0),
        OSSL_PARAM_construct_utf8_string(OSSL_ASYM_CIPHER_PARAM_MGF1_DIGEST, digest, 0),
        OSSL_PARAM_construct_octet_string(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, &label, sizeof label),
        OSSL_PARAM_construct_end()};
    Cipher cipher(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), nullptr));
    require(cipher && start(cipher.get(), parameters) == 1, "use RSA-OAEP");
    return cipher;
}

} // namespace

std::string fingerprint_of(const RootKey &key) {
    const Hash hash = hash_of(as_bytes("NestedSGX-fingerprint-1" + std::string(as_text(key))));
    return to_hex(ByteView(hash).first(16));
}

void check_not_hardware_bound(const RootSettings &settings) {
    if (settings.choice == "tpm" || root_key_is_tpm_sealed(settings.state_folder))
        fail(refused, "the root key is bound to this machine's TPM, and cannot move");
    if (open_root_of_trust(settings)->sealing_secret())
        fail(refused, "the root key is bound to this SEV-SNP guest and its chip, and cannot move");
}

std::string export_root_key(const RootKey &key, const std::string &public_key) {
    const RsaKey recipient = read_rsa_key(public_key, "public", PEM_read_bio_PUBKEY);
    const Header header{.recipient = name_of(recipient)};
    size_t size = EVP_PKEY_get_size(recipient.get());
    Bytes content(sizeof header + size);
    std::ranges::copy(bytes_of(header), content.begin());
    require(EVP_PKEY_encrypt(start_oaep(recipient, header, EVP_PKEY_encrypt_init_ex).get(),
                             &content[sizeof header], &size, key.data(), key.size()) == 1,
            "encrypt to that key");

    const Stream stream(BIO_new(BIO_s_mem()));
    require(stream && PEM_write_bio(stream.get(), "NESTEDSGX WRAPPED ROOT KEY", "", content.data(),
                                    long(content.size())) > 0,
            "write PEM");
    char *text = nullptr;
    const long length = BIO_get_mem_data(stream.get(), &text);
    return {text, size_t(length)};
}

RootKey open_exported_key(const std::string &exported, const std::string &private_key) {
    const Bytes content = decode_binary(read_file(exported, max_file_size), exported);
    Header header;
    if (content.size() > sizeof header)
        std::memcpy(&header, content.data(), sizeof header);
    if (content.size() <= sizeof header || header.magic != Header().magic)
        fail(refused, "{} does not come from `nsgx key export`", exported);
    if (header.version > Header().version)
        fail(refused, "{} has format version {}, which needs a newer NestedSGX", exported, header.version);

    const RsaKey recipient = read_rsa_key(private_key, "private", PEM_read_bio_PrivateKey);
    if (header.recipient != name_of(recipient))
        fail(refused, "{} was exported to another key than {}", exported, private_key);
    RootKey key{};
    Bytes plain(EVP_PKEY_get_size(recipient.get()));
    size_t size = plain.size();
    if (EVP_PKEY_decrypt(start_oaep(recipient, header, EVP_PKEY_decrypt_init_ex).get(), plain.data(), &size,
                         &content[sizeof header], content.size() - sizeof header) != 1 ||
        size != key.size())
        fail(refused, "{} is damaged", exported);
    std::copy_n(plain.begin(), key.size(), key.begin());
    return key;
}

} // namespace nsgx
