// libsgx_enclave_common, with pages, a measurement and a SIGSTRUCT that are all made here, from the SDM.
#include "abi/sgx.h"
#include "fixture.hpp"

#include <openssl/bn.h>
#include <openssl/core_names.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
#include <sgx_enclave_common.h>
#include <ucontext.h>

#include <csetjmp>
#include <cstring>

extern "C" {
extern const uint8_t raw_code[], raw_code_end[], raw_exit_point[];
uint64_t raw_enter(uint64_t rdi, uint64_t rsi, uint64_t rdx, void *tcs, uint64_t r8);
}

namespace {

constexpr size_t page = NSGX_PAGE_SIZE;

template <typename Value>
void append(std::string &log, const Value &value, size_t size = sizeof(Value)) {
    log.append(reinterpret_cast<const char *>(&value), sizeof value).append(size - sizeof value, '\0');
}

void sign(nsgx_sigstruct &sigstruct) {
    const std::string path = SIGNING_KEY;
    const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(path.c_str(), "r"), BIO_free);
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
        PEM_read_bio_PrivateKey(file.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> signer(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    const std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> numbers(BN_CTX_new(), BN_CTX_free);

    const auto *bytes = reinterpret_cast<const uint8_t *>(&sigstruct);
    size_t size = sizeof sigstruct.signature;
    EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, key.get());
    EVP_DigestSignUpdate(signer.get(), bytes, 128);
    EVP_DigestSignUpdate(signer.get(), bytes + 900, 128);
    ASSERT_EQ(EVP_DigestSignFinal(signer.get(), sigstruct.signature, &size), 1);
    std::ranges::reverse(sigstruct.signature);

    BN_CTX_start(numbers.get());
    BIGNUM *modulus = BN_CTX_get(numbers.get()), *quotient = BN_CTX_get(numbers.get()),
           *rest = BN_CTX_get(numbers.get());
    const BIGNUM *signature = BN_lebin2bn(sigstruct.signature, NSGX_RSA_SIZE, BN_CTX_get(numbers.get()));
    EVP_PKEY_get_bn_param(key.get(), OSSL_PKEY_PARAM_RSA_N, &modulus);
    BN_bn2lebinpad(modulus, sigstruct.modulus, NSGX_RSA_SIZE);
    BN_copy(rest, signature);
    for (uint8_t *field : {sigstruct.q1, sigstruct.q2}) {
        BN_mul(rest, rest, signature, numbers.get());
        BN_div(quotient, rest, rest, modulus, numbers.get());
        BN_bn2lebinpad(quotient, field, NSGX_RSA_SIZE);
    }
    BN_CTX_end(numbers.get());
}

/// The code, a TCS and two SSA frames. 32 pages leave a gap for the cell's state; 4 do not.
struct Loader : testing::TestWithParam<std::tuple<const char *, size_t>> {
    void SetUp() override {
        nsgx_secs secs{};
        secs.size = std::get<1>(GetParam()) * page;
        secs.ssa_frame_pages = 1;
        secs.attributes = {SGX_FLAGS_MODE64BIT, SGX_XFRM_LEGACY};
        base = static_cast<char *>(
            enclave_create(nullptr, secs.size, 0, ENCLAVE_TYPE_SGX2, &secs, sizeof secs, &error));
        ASSERT_TRUE(base) << error;
        log.assign("ECREATE", 8);
        append(log, secs.ssa_frame_pages);
        append(log, secs.size, 52);

        std::string tcs;
        append(tcs, nsgx_tcs{0, 0, 2 * page, 0, 2, 0, 0, 0, 0, 0xfff, 0xfff}, page);
        add(0, std::string(raw_code, raw_code_end).append(page - (raw_code_end - raw_code), '\0'),
            NSGX_SECINFO_REG | 5);
        add(page, tcs, NSGX_SECINFO_TCS);
        add(2 * page, "", NSGX_SECINFO_REG | 3);
        add(3 * page, "", NSGX_SECINFO_REG | 3);

        std::memcpy(sigstruct.header, "\x06\0\0\0\xe1\0\0\0\0\0\x01", 12);
        std::memcpy(sigstruct.header2, "\x01\x01\0\0\x60\0\0\0\x60\0\0\0\x01\0\0", 16);
        sigstruct.exponent = 3;
        sigstruct.attributes = secs.attributes;
        SHA256(reinterpret_cast<const uint8_t *>(log.data()), log.size(), sigstruct.enclave_hash);
        sign(sigstruct);
    }

    void TearDown() override { EXPECT_TRUE(enclave_delete(base, &error)); }

    /// No content: not extended.
    void add(uint64_t offset, const std::string &content, uint64_t flags) {
        ASSERT_EQ(enclave_load_data(base + offset, page, content.empty() ? nullptr : content.data(),
                                    flags | (content.empty() ? ENCLAVE_PAGE_UNVALIDATED : 0), &error),
                  page);
        log.append("EADD\0\0\0", 8);
        append(log, offset);
        append(log, flags, 48);
        for (uint64_t chunk = 0; chunk < content.size(); chunk += 256) {
            log.append("EEXTEND", 8);
            append(log, offset + chunk, 56);
            log.append(content, chunk, 256);
        }
    }

    bool initialise() { return enclave_initialize(base, &sigstruct, sizeof sigstruct, &error); }

    const test::Variable mode{"NSGX_MODE", std::get<0>(GetParam())};
    char *base = nullptr;
    std::string log;
    nsgx_sigstruct sigstruct{};
    uint32_t error = 0;
};
INSTANTIATE_TEST_SUITE_P(ModeAndPages, Loader,
                         testing::Combine(testing::Values("isolated", "shared"), testing::Values(4, 32)),
                         [](auto both) {
                             return std::get<0>(both.param) + std::to_string(std::get<1>(both.param));
                         });

TEST_P(Loader, PassesRegistersAndItsStackThroughItsOwnEnclu) {
    ASSERT_TRUE(initialise()) << error;
    for (uint64_t round = 2; round < 50; round++)
        ASSERT_EQ(raw_enter(round, 20, 300, base + page, 4000), 4320 + round);
}

TEST_P(Loader, GetsFaultsAsSignalsAndResumes) {
    static char *tcs;
    static int faults;
    static sigjmp_buf refusal;
    tcs = base + page;
    faults = 0;
    const test::Outcome outcome = test::run_forked([&] {
        struct sigaction action {};
        action.sa_flags = SA_SIGINFO | SA_NODEFER;
        action.sa_sigaction = [](int number, siginfo_t *, void *context) {
            const greg_t *saved = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
            if (number == SIGSEGV)
                siglongjmp(refusal, 1);
            faults += saved[REG_RIP] == reinterpret_cast<greg_t>(raw_exit_point) && saved[REG_RAX] == 3 &&
                      saved[REG_RSI] == 0;
            raw_enter(0, 0, 0, tcs, 0);
        };
        sigaction(SIGSEGV, &action, nullptr);
        struct sigaction before {};
        if (sigaction(SIGILL, &action, &before) != 0 || before.sa_handler != SIG_DFL)
            return 77;
        if (!initialise() || raw_enter(1, 20, 300, tcs, 4000) != 4321 || faults != 1)
            return 1;
        return sigsetjmp(refusal, 1) == 0 ? static_cast<int>(raw_enter(2, 0, 0, base, 0)) + 2 : 0;
    });
    if (outcome.status == 77)
        GTEST_SKIP() << "an earlier test in this process installed the library's handler";
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
}

TEST_P(Loader, IsToldWhatItDidWrong) {
    EXPECT_EQ(enclave_load_data(base, page, nullptr, ENCLAVE_PAGE_READ, &error), 0U);
    EXPECT_EQ(error, ENCLAVE_INVALID_ADDRESS);
    EXPECT_EQ(enclave_alloc(base, page, ENCLAVE_PAGE_REG, ENCLAVE_EMA_COMMIT_NOW, nullptr),
              ENCLAVE_NOT_INITIALIZED);

    sigstruct.isv_svn ^= 1;
    EXPECT_FALSE(initialise());
    EXPECT_EQ(error, ENCLAVE_INVALID_SIGNATURE);
    sigstruct.isv_svn ^= 1;
    ASSERT_TRUE(initialise()) << error;
    EXPECT_FALSE(initialise());
    EXPECT_EQ(error, ENCLAVE_ALREADY_INITIALIZED);

    EXPECT_EQ(enclave_modify(base + 3 * page, page, ENCLAVE_PAGE_REG | 3, ENCLAVE_PAGE_REG | 1, nullptr),
              ENCLAVE_ERROR_SUCCESS);
    EXPECT_EQ(enclave_modify(base + 3 * page, page, ENCLAVE_PAGE_TRIM, ENCLAVE_PAGE_TRIM, nullptr),
              ENCLAVE_INVALID_PARAMETER);
}

} // namespace
