// libsgx_tcrypto in an enclave, against the loops of `openssl speed -evp` on the host's OpenSSL. The two take
// turns, so that both see the same machine.
#include "crypto_bench_u.h"
#include "frame.hpp"
#include "operations.h"

#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>

#include <algorithm>

namespace {

using bench::require;

sgx_enclave_id_t enclave;

double enclave_seconds(operation which, size_t count) {
    sgx_status_t status = SGX_SUCCESS;
    const double seconds =
        bench::seconds_of([&] { require(repeat(enclave, &status, which, count), "an ECALL"); });
    require(status, "the enclave's operation");
    return seconds / static_cast<double>(count);
}

void compare(const std::string &name, operation which, size_t count, const std::function<bool()> &on_host) {
    std::vector<double> times, ratios;
    for (size_t round = 0; round < std::max<size_t>(1, bench::scaled(25)); round++) {
        const double host = bench::seconds_of([&] {
            for (size_t done = 0; done < count; done++)
                require(on_host(), "the host's operation");
        });
        times.push_back(enclave_seconds(which, count));
        ratios.push_back(host / static_cast<double>(count) / times.back());
    }
    if (which == AES_GCM || which == SHA_256)
        bench::row(name, double{BLOCK_SIZE} / bench::median(times) / 1e9, "GB/s");
    else
        bench::row(name, bench::median(times) * 1e6, "us");
    bench::row("  speed against the host's OpenSSL", bench::median(ratios), "x",
               {{bench::Target::at_least, 0.8}});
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

/// All that an sgx_rsa3072_key_t holds.
EVP_PKEY *without_factors(rsa_params_t parts) {
    OSSL_PARAM parameters[] = {OSSL_PARAM_BN("n", parts.n, sizeof parts.n),
                               OSSL_PARAM_BN("e", parts.e, sizeof parts.e),
                               OSSL_PARAM_BN("d", parts.d, sizeof parts.d), OSSL_PARAM_END};
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr);
    EVP_PKEY *key = nullptr;
    EVP_PKEY_fromdata_init(context);
    EVP_PKEY_fromdata(context, &key, EVP_PKEY_KEYPAIR, parameters);
    EVP_PKEY_CTX_free(context);
    return key;
}

void compare_blocks() {
    static uint8_t block[BLOCK_SIZE];
    uint8_t digest[32];
    int size = 0;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    EVP_EncryptInit(cipher, EVP_aes_128_gcm(), block, block);
    EVP_MD *sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    compare("AES-128-GCM, 16 KiB", AES_GCM, 1000,
            [&] { return EVP_EncryptUpdate(cipher, block, &size, block, BLOCK_SIZE); });
    compare("SHA-256, 16 KiB", SHA_256, 500,
            [&] { return EVP_Digest(block, BLOCK_SIZE, digest, nullptr, sha256, nullptr); });
    EVP_MD_free(sha256);
    EVP_CIPHER_CTX_free(cipher);
}

} // namespace

void bench::run() {
    EVP_PKEY *const keys[] = {EVP_EC_gen("P-256"), EVP_RSA_gen(3072)};
    const rsa_params_t parts = parts_of(keys[1]);
    EVP_PKEY *const plain_key = without_factors(parts);
    Signer ecdsa(keys[0]), rsa(keys[1]), plain_rsa(plain_key);
    for (EVP_PKEY *key : {keys[0], keys[1], plain_key})
        EVP_PKEY_free(key);

    enclave = create(NSGX_ENCLAVE_CRYPTO_BENCH_ENCLAVE);
    sgx_status_t status = SGX_SUCCESS;
    require(prepare(enclave, &status, &parts), "an ECALL");
    require(status, "making the enclave's keys");

    heading("Cryptography in an enclave");
    compare_blocks();
    compare("ECDSA P-256, sign", ECDSA_SIGN, 200, [&] { return ecdsa.sign(); });
    compare("ECDSA P-256, verify", ECDSA_VERIFY, 100, [&] { return ecdsa.verify(); });
    compare("RSA-3072, private key with factors (decrypt)", RSA_DECRYPT, 5, [&] { return rsa.sign(); });
    compare("RSA-3072, sign, against a key with factors", RSA_SIGN, 2, [&] { return rsa.sign(); });
    compare("RSA-3072, sign, against the same key without", RSA_SIGN, 2, [&] { return plain_rsa.sign(); });
    compare("RSA-3072, verify", RSA_VERIFY, 100, [&] { return rsa.verify(); });

    heading("Sealing 32 bytes");
    row("seal", enclave_seconds(SEAL, scaled(5000)) * 1e6, "us");
    row("unseal", enclave_seconds(UNSEAL, scaled(5000)) * 1e6, "us");
    sgx_destroy_enclave(enclave);
}
