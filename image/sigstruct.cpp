#include "image/sigstruct.hpp"

#include "image/attributes.hpp"
#include "image/records.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <openssl/bn.h>
#include <openssl/rsa.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <memory>

namespace nsgx {
namespace {

using Number = std::unique_ptr<BIGNUM, decltype(&BN_free)>;
using RsaBytes = std::array<uint8_t, NSGX_RSA_SIZE>;

constexpr uint32_t debug_type = 1U << 31;

/// With checked operands, OpenSSL's arithmetic fails only for lack of memory.
void require(bool succeeded) {
    if (!succeeded)
        throw std::bad_alloc();
}

Number number_from(ByteView little_endian) {
    Number number(BN_lebin2bn(little_endian.data(), static_cast<int>(little_endian.size()), nullptr),
                  BN_free);
    require(number != nullptr);
    return number;
}

sgx_measurement_t sha256(ByteView bytes) {
    SHA256_CTX hash;
    sgx_measurement_t digest;
    SHA256_Init(&hash);
    SHA256_Update(&hash, bytes.data(), bytes.size());
    SHA256_Final(digest.m, &hash);
    return digest;
}

/// The signature cubed modulo the modulus, by the two divisions whose quotients SIGSTRUCT carries.
struct Cube {
    RsaBytes q1;
    RsaBytes q2;
    RsaBytes message; ///< big-endian
};

Cube cube_signature(const nsgx_sigstruct &sigstruct) {
    const Number modulus = number_from(sigstruct.modulus);
    const Number signature = number_from(sigstruct.signature);
    if (BN_num_bytes(modulus.get()) != NSGX_RSA_SIZE || BN_cmp(signature.get(), modulus.get()) >= 0)
        fail(SGX_ERROR_INVALID_SIGNATURE,
             "the enclave's signature is not one of a 3072-bit key in SIGSTRUCT");

    const std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> context(BN_CTX_new(), BN_CTX_free);
    const Number power = number_from(sigstruct.signature);
    const Number product(BN_new(), BN_free);
    const Number quotient(BN_new(), BN_free);
    require(context && product && quotient);

    Cube cube{};
    for (RsaBytes *stored : {&cube.q1, &cube.q2}) {
        require(BN_mul(product.get(), power.get(), signature.get(), context.get()) == 1);
        require(BN_div(quotient.get(), power.get(), product.get(), modulus.get(), context.get()) == 1);
        BN_bn2lebinpad(quotient.get(), stored->data(), NSGX_RSA_SIZE);
    }
    BN_bn2binpad(power.get(), cube.message.data(), NSGX_RSA_SIZE);
    return cube;
}

/// EMSA-PKCS1-v1_5 for SHA-256 (RFC 8017, section 9.2). Comparing whole blocks leaves nothing to parse.
RsaBytes expected_message(const nsgx_sigstruct &sigstruct) {
    Bytes digest_info = {0x30, 0x31, 0x30, 0x0d, 0x06, 0x09, 0x60, 0x86, 0x48, 0x01,
                         0x65, 0x03, 0x04, 0x02, 0x01, 0x05, 0x00, 0x04, 0x20};
    std::ranges::copy(sha256(signed_material(sigstruct)).m, std::back_inserter(digest_info));
    RsaBytes message;
    RSA_padding_add_PKCS1_type_1(message.data(), NSGX_RSA_SIZE, digest_info.data(),
                                 static_cast<int>(digest_info.size()));
    return message;
}

void check_constants(const nsgx_sigstruct &sigstruct) {
    const nsgx_sigstruct blank = blank_sigstruct();
    if (!std::ranges::equal(sigstruct.header, blank.header) ||
        !std::ranges::equal(sigstruct.header2, blank.header2) || (sigstruct.type & ~debug_type) != 0 ||
        (sigstruct.vendor != 0 && sigstruct.vendor != NSGX_VENDOR_INTEL))
        fail(SGX_ERROR_INVALID_SIGNATURE, "the enclave's SIGSTRUCT has a wrong header");
    if (!all_zero(sigstruct.reserved1) || !all_zero(sigstruct.reserved2) || !all_zero(sigstruct.reserved3) ||
        !all_zero(sigstruct.reserved4))
        fail(SGX_ERROR_INVALID_SIGNATURE, "the enclave's SIGSTRUCT has reserved bytes set");
    if (sigstruct.exponent != NSGX_RSA_EXPONENT)
        fail(SGX_ERROR_INVALID_SIGNATURE, "the enclave's key has exponent {}, not 3", sigstruct.exponent);
}

} // namespace

nsgx_sigstruct blank_sigstruct() {
    nsgx_sigstruct sigstruct{};
    constexpr uint32_t header[] = {0x6, 0xe1, 0x10000};
    constexpr uint32_t header2[] = {0x101, 0x60, 0x60, 0x1};
    std::ranges::copy(bytes_of(header), sigstruct.header);
    std::ranges::copy(bytes_of(header2), sigstruct.header2);
    return sigstruct;
}

Bytes signed_material(const nsgx_sigstruct &sigstruct) {
    const uint8_t *const start = bytes_of(sigstruct).data();
    Bytes material(start, start + offsetof(nsgx_sigstruct, modulus));
    std::copy(start + offsetof(nsgx_sigstruct, misc_select), start + offsetof(nsgx_sigstruct, reserved4),
              std::back_inserter(material));
    return material;
}

void set_quotients(nsgx_sigstruct &sigstruct) {
    const Cube cube = cube_signature(sigstruct);
    std::ranges::copy(cube.q1, sigstruct.q1);
    std::ranges::copy(cube.q2, sigstruct.q2);
}

void verify_signature(const nsgx_sigstruct &sigstruct) {
    check_constants(sigstruct);
    const Cube cube = cube_signature(sigstruct);
    if (cube.message != expected_message(sigstruct))
        fail(SGX_ERROR_INVALID_SIGNATURE, "the enclave's signature does not match its SIGSTRUCT and key");
    if (!std::ranges::equal(cube.q1, sigstruct.q1) || !std::ranges::equal(cube.q2, sigstruct.q2))
        fail(SGX_ERROR_INVALID_SIGNATURE, "Q1 or Q2 in the enclave's SIGSTRUCT is wrong");
}

void check_launch(const nsgx_sigstruct &sigstruct, const sgx_measurement_t &mr_enclave,
                  const sgx_misc_attribute_t &secs) {
    verify_signature(sigstruct);
    if (!std::ranges::equal(mr_enclave.m, sigstruct.enclave_hash))
        fail(SGX_ERROR_INVALID_SIGNATURE,
             "the enclave changed after signing: it measures {}, but {} was signed", to_hex(mr_enclave.m),
             to_hex(sigstruct.enclave_hash));
    check_attributes(sigstruct, secs);
}

sgx_measurement_t mr_signer(const nsgx_sigstruct &sigstruct) {
    return sha256(sigstruct.modulus);
}

} // namespace nsgx
