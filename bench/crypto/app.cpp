// libsgx_tcrypto in an enclave, against the loops of `openssl speed -evp` on the host's OpenSSL. The two take
// turns, so that both see the same machine.
#include "compare.hpp"
#include "crypto_bench_u.h"
#include "floors.hpp"
#include "operations.h"

#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>

namespace {

using bench::require;

std::vector<bench::Side> sides;

/// Without `on_host` there is no baseline.
void compare(const std::string &name, operation which, size_t count,
             const std::function<bool()> &on_host = {}) {
    const bool is_rate = which == AES_GCM || which == SHA_256;
    const auto slice = [&](const bench::Side &side) {
        sgx_status_t status = SGX_SUCCESS;
        if (!side.is_baseline)
            require(repeat(side.enclave, &status, which, count), "an ECALL");
        require(status, "the enclave's operation");
        for (size_t done = 0; side.is_baseline && done < count; done++)
            require(on_host(), "the host's operation");
    };
    bench::compare({.name = name,
                    .unit = is_rate ? "GB/s" : "us",
                    .amount = is_rate ? double{BLOCK_SIZE} / 1e3 : 0,
                    .seconds = 0.3,
                    .most_times = 1.25},
                   {sides.begin() + !on_host, sides.end()}, [&](const bench::Side &side) {
                       return 1e6 * bench::seconds_of([&] { slice(side); }) / static_cast<double>(count);
                   });
}

/// The host's signing and verifying with one key.
class Signer {
public:
    explicit Signer(EVP_PKEY *key)
        : signing_(EVP_PKEY_CTX_new(key, nullptr)), verifying_(EVP_PKEY_CTX_new(key, nullptr)) {
        require(EVP_PKEY_sign_init(signing_) == 1 && EVP_PKEY_verify_init(verifying_) == 1, "the host's key");
    }
    Signer(const Signer &) = delete;
    ~Signer() {
        EVP_PKEY_CTX_free(signing_);
        EVP_PKEY_CTX_free(verifying_);
    }

    bool sign() {
        size_ = sizeof signature_;
        return EVP_PKEY_sign(signing_, signature_, &size_, digest_, sizeof digest_) == 1;
    }

    bool verify() { return EVP_PKEY_verify(verifying_, signature_, size_, digest_, sizeof digest_) == 1; }

private:
    EVP_PKEY_CTX *signing_, *verifying_;
    uint8_t digest_[MESSAGE_SIZE] = {1}, signature_[N_SIZE_IN_BYTES] = {};
    size_t size_ = 0;
};

template <size_t words>
void read_part(EVP_PKEY *key, const char *name, uint32_t (&part)[words]) {
    BIGNUM *number = nullptr;
    require(EVP_PKEY_get_bn_param(key, name, &number) == 1, name);
    BN_bn2lebinpad(number, reinterpret_cast<uint8_t *>(part), sizeof part);
    BN_free(number);
}

rsa_params_t parts_of(EVP_PKEY *key) {
    rsa_params_t parts{};
    read_part(key, "n", parts.n);
    read_part(key, "e", parts.e);
    read_part(key, "d", parts.d);
    read_part(key, "rsa-factor1", parts.p);
    read_part(key, "rsa-factor2", parts.q);
    read_part(key, "rsa-exponent1", parts.dmp1);
    read_part(key, "rsa-exponent2", parts.dmq1);
    read_part(key, "rsa-coefficient1", parts.iqmp);
    return parts;
}

void compare_blocks() {
    static uint8_t block[BLOCK_SIZE];
    uint8_t digest[32];
    int size = 0;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    EVP_EncryptInit(cipher, EVP_aes_128_gcm(), block, block);
    EVP_MD *sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    compare("AES-128-GCM, 16 KiB", AES_GCM, 300,
            [&] { return EVP_EncryptUpdate(cipher, block, &size, block, BLOCK_SIZE); });
    compare("SHA-256, 16 KiB", SHA_256, 200,
            [&] { return EVP_Digest(block, BLOCK_SIZE, digest, nullptr, sha256, nullptr); });
    EVP_MD_free(sha256);
    EVP_CIPHER_CTX_free(cipher);
}

void compare_all() {
    EVP_PKEY *const keys[] = {EVP_EC_gen("P-256"), EVP_RSA_gen(3072)};
    const rsa_params_t parts = parts_of(keys[1]);
    Signer ecdsa(keys[0]), rsa(keys[1]);
    for (EVP_PKEY *key : keys)
        EVP_PKEY_free(key);

    const bench::Enclaves enclaves(NSGX_ENCLAVE_CRYPTO_BENCH_ENCLAVE);
    sides = enclaves.sides("OpenSSL");
    for (const bench::Side &side : enclaves.sides()) {
        sgx_status_t status = SGX_SUCCESS;
        require(prepare(side.enclave, &status, &parts), "an ECALL");
        require(status, "making the enclave's keys");
    }

    bench::heading("libsgx_tcrypto");
    compare_blocks();
    compare("ECDSA P-256, sign", ECDSA_SIGN, 60, [&] { return ecdsa.sign(); });
    compare("ECDSA P-256, verify", ECDSA_VERIFY, 20, [&] { return ecdsa.verify(); });
    compare("RSA-3072, private key with factors (decrypt)", RSA_DECRYPT, 1, [&] { return rsa.sign(); });
    compare("RSA-3072, sign again with one key", RSA_SIGN, 1, [&] { return rsa.sign(); });
    compare("RSA-3072, verify", RSA_VERIFY, 30, [&] { return rsa.verify(); });

    bench::heading("Sealing 32 bytes");
    compare("seal", SEAL, 500);
    compare("unseal", UNSEAL, 500);
}

} // namespace

void bench::run() {
    on_one_cpu(usable_cpus().back(), compare_all);
}
