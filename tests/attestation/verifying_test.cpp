// Intel's verification and attested-TLS functions, on the host and inside an enclave.
#include "fixture.hpp"

#include <openssl/pem.h>
#include <sgx_dcap_quoteverify.h>
#include <sgx_default_quote_provider.h>
#include <sgx_utls.h>

#include <memory>

namespace nsgx::testing {
namespace {

using ::testing::IsSubstring;

constexpr time_t sample_time = 1744329600;

struct Verdict {
    quote3_error_t error = SGX_QL_ERROR_UNEXPECTED;
    uint32_t expired = 9;
    sgx_ql_qv_result_t result = SGX_QL_QV_RESULT_OK;
    sgx_ql_qv_supplemental_t supplemental{};
};

struct KeyPair {
    explicit KeyPair(EVP_PKEY *made) {
        const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(made, EVP_PKEY_free);
        const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new(BIO_s_mem()), BIO_free);
        const auto take = [&] {
            std::string pem(BIO_ctrl_pending(text.get()), '\0');
            BIO_read(text.get(), pem.data(), int(pem.size()));
            return pem;
        };
        PEM_write_bio_PrivateKey(text.get(), made, nullptr, nullptr, 0, nullptr, nullptr);
        private_pem = take();
        PEM_write_bio_PUBKEY(text.get(), made);
        public_pem = take();
    }

    std::string private_pem, public_pem;
};

Bytes snp_sample() {
    const std::string text = test::read_file(NSGX_TEST_DATA "/attestation/snp-v1.quote");
    return {text.begin(), text.end()};
}

Verdict host_verdict(const Bytes &quote, time_t time = sample_time) {
    Verdict verdict;
    tee_supp_data_descriptor_t supplemental{0, sizeof verdict.supplemental,
                                            reinterpret_cast<uint8_t *>(&verdict.supplemental)};
    verdict.error = tee_verify_quote(quote.data(), quote.size(), nullptr, time, &verdict.expired,
                                     &verdict.result, nullptr, &supplemental);
    return verdict;
}

class Verifying : public Attesting {
protected:
    quote3_error_t enclave_agrees(const Bytes &bytes, const Verdict &verdict,
                                  time_t time = sample_time) const {
        const sgx_ql_qe_report_info_t unused{};
        quote3_error_t error = SGX_QL_ERROR_UNEXPECTED;
        EXPECT_EQ(sgx_tvl_verify_qve_report_and_identity(
                      enclave, &error, bytes.data(), bytes.size(), &unused, time, verdict.expired,
                      verdict.result, reinterpret_cast<const uint8_t *>(&verdict.supplemental),
                      sizeof verdict.supplemental, 7),
                  SGX_SUCCESS);
        return error;
    }

    quote3_error_t certify(const char *subject, const std::string &private_pem,
                           const std::string &public_pem) {
        quote3_error_t error = SGX_QL_ERROR_UNEXPECTED;
        size_t size = 0;
        certificate.resize(16384);
        EXPECT_EQ(make_certificate(enclave, &error, subject, private_pem.c_str(), public_pem.c_str(),
                                   certificate.data(), certificate.size(), &size),
                  SGX_SUCCESS);
        certificate.resize(size);
        return error;
    }

    /// The host and the enclave must agree.
    sgx_ql_qv_result_t certificate_result() const {
        Verdict host, inside;
        uint8_t *supplemental = nullptr;
        uint32_t size = 0;
        host.error = tee_verify_certificate_with_evidence_host(certificate.data(), certificate.size(), 0,
                                                               &host.result, &supplemental, &size);
        EXPECT_EQ(size, host.error == SGX_QL_SUCCESS ? sizeof host.supplemental : 0);
        tee_free_supplemental_data_host(supplemental);
        EXPECT_EQ(
            check_certificate(enclave, &inside.error, certificate.data(), certificate.size(), &inside.result),
            SGX_SUCCESS);
        EXPECT_EQ(inside.error, host.error);
        EXPECT_EQ(inside.result, host.result);
        return host.result;
    }

    Bytes certificate;
};

TEST_F(Verifying, SimulatedAndTestRootsAreNeverPlainOk) {
    for (const auto &[bytes, advisory] :
         {std::pair(quote(), "NSGX-SIMULATED"), {snp_sample(), "NSGX-TEST-ROOT"}}) {
        const Verdict verdict = host_verdict(bytes);
        EXPECT_EQ(verdict.error, SGX_QL_SUCCESS);
        EXPECT_EQ(verdict.result, SGX_QL_QV_RESULT_CONFIG_NEEDED);
        EXPECT_EQ(verdict.expired, 0U);
        EXPECT_STREQ(verdict.supplemental.sa_list, advisory);
        EXPECT_EQ(enclave_agrees(bytes, verdict), SGX_QL_SUCCESS);
    }
    EXPECT_EQ(host_verdict(snp_sample()).supplemental.earliest_issue_date, 1735689600);
}

TEST_F(Verifying, ARefusalIsBothAnErrorAndABadResult) {
    Bytes changed = quote();
    changed[368] ^= 1;
    EXPECT_EQ(host_verdict(changed).error, SGX_QL_QE_REPORT_INVALID_SIGNATURE);
    EXPECT_EQ(host_verdict(changed).result, SGX_QL_QV_RESULT_INVALID_SIGNATURE);
    EXPECT_EQ(host_verdict(Bytes(5000, 3)).error, SGX_QL_QUOTE_FORMAT_UNSUPPORTED);
    const Verdict late = host_verdict(snp_sample(), 2 * sample_time);
    EXPECT_EQ(late.error, SGX_QL_SGX_PCK_CERT_CHAIN_EXPIRED);
    EXPECT_EQ(late.result, SGX_QL_QV_RESULT_UNSPECIFIED);
    EXPECT_EQ(late.expired, 1U);
}

TEST_F(Verifying, TheHostFailsClosedAndFollowsItsPolicyFile) {
    const Bytes bytes = quote();
    setenv("NSGX_VERIFY_POLICY", (scratch / "policy").c_str(), 1);
    static std::string logged;
    sgx_ql_set_logging_callback([](sgx_ql_log_level_t, const char *line) { logged += line; });
    EXPECT_EQ(host_verdict(bytes).error, SGX_QL_NO_QUOTE_COLLATERAL_DATA);
    EXPECT_PRED_FORMAT2(IsSubstring, "NSGX_VERIFY_POLICY", logged);
    sgx_ql_set_logging_callback(nullptr);
    scratch.write("policy", std::string(R"({"version": 1, "any_enclave": true, "allow_simulated": true})"));
    EXPECT_EQ(host_verdict(bytes).error, SGX_QL_SUCCESS);
    scratch.write("policy", std::string(R"({"version": 1, "any_enclave": true})"));
    EXPECT_EQ(host_verdict(bytes).error, SGX_QL_ROOT_CA_UNTRUSTED);
}

TEST_F(Verifying, TheAppCannotTalkTheEnclaveIntoAVerdict) {
    const Bytes bytes = snp_sample();
    const Verdict honest = host_verdict(bytes);
    Verdict lie = honest;
    lie.result = SGX_QL_QV_RESULT_OK;
    EXPECT_EQ(enclave_agrees(bytes, lie), SGX_QL_ERROR_REPORT);
    lie = honest;
    lie.supplemental.tcb_cpusvn.svn[3]++;
    EXPECT_EQ(enclave_agrees(bytes, lie), SGX_QL_ERROR_REPORT);
    EXPECT_EQ(enclave_agrees(bytes, honest, 2 * sample_time), SGX_QL_SGX_PCK_CERT_CHAIN_EXPIRED);
    Bytes forged = bytes;
    forged[112] ^= 1;
    EXPECT_EQ(enclave_agrees(forged, honest), SGX_QL_QE_REPORT_INVALID_SIGNATURE);

    const Bytes simulated = quote();
    load(CLOSED_ENCLAVE, 0);
    EXPECT_EQ(enclave_agrees(simulated, host_verdict(simulated)), SGX_QL_ROOT_CA_UNTRUSTED);
    EXPECT_EQ(enclave_agrees(bytes, honest), SGX_QL_PCK_CERT_CHAIN_ERROR);
}

TEST_F(Verifying, AttestedCertificatesHoldForRsaAndEcKeys) {
    for (const KeyPair &keys : {KeyPair(EVP_EC_gen("P-384")), KeyPair(EVP_RSA_gen(2048))}) {
        ASSERT_EQ(certify("CN=a server, O=Example,C=US", keys.private_pem, keys.public_pem), SGX_QL_SUCCESS);
        EXPECT_EQ(certificate_result(), SGX_QL_QV_RESULT_CONFIG_NEEDED);
        const Outcome tool = run({verify_program, "certificate", scratch.write("certificate", certificate),
                                  "--policy", test_policy});
        EXPECT_PRED_FORMAT2(IsSubstring, "[ ok ] tls-key", tool.output);
        certificate.back() ^= 1;
        EXPECT_EQ(certificate_result(), SGX_QL_QV_RESULT_INVALID_SIGNATURE);
    }
}

TEST_F(Verifying, NoCertificateIsMadeFromWrongArguments) {
    const KeyPair keys(EVP_EC_gen("P-256"));
    EXPECT_EQ(certify("CN=a", keys.private_pem, KeyPair(EVP_EC_gen("P-256")).public_pem),
              SGX_QL_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(certify("CN=a", "not a key", keys.public_pem), SGX_QL_ERROR_INVALID_PARAMETER);
    for (const char *subject : {"", "a server", "CN=a,unknown=b"})
        EXPECT_EQ(certify(subject, keys.private_pem, keys.public_pem), SGX_QL_ERROR_INVALID_PARAMETER)
            << subject;
    EXPECT_EQ(certify("/CN=a, b/O=c", keys.private_pem, keys.public_pem), SGX_QL_SUCCESS);
}

TEST_F(Verifying, TheTlsSampleHandsItsSecretOnlyToTheEnclaveThatItsPolicyNames) {
    Server server({TLS_SERVER});
    const std::string line = server.first_line();
    ASSERT_TRUE(line.starts_with("listening on 127.0.0.1:")) << line;
    const auto deliver_to = [&](const std::string &mrenclave) {
        const std::string policy =
            R"({"version": 1, "allow_simulated": true, "enclaves": [{"mrenclave": ")" + mrenclave + "\"}]}";
        return run(
            {TLS_CLIENT, line.substr(line.rfind(' ') + 1), scratch.write("policy", policy), "a secret"});
    };
    const Outcome wrong = deliver_to(hex(report().body.mr_enclave));
    EXPECT_EQ(wrong.status, 1);
    EXPECT_PRED_FORMAT2(IsSubstring, "refused (enclave)", wrong.errors);

    load(TLS_ENCLAVE, 0);
    sgx_target_info_t keeper{};
    ASSERT_EQ(sgx_get_target_info(enclave, &keeper), SGX_SUCCESS);
    const Outcome right = deliver_to(hex(keeper.mr_enclave));
    ASSERT_EQ(right.status, 0) << right.errors;
    EXPECT_PRED_FORMAT2(IsSubstring, "no hardware vouches", right.output);
    EXPECT_EQ(server.stop(0), 0);
    EXPECT_EQ(server.output(),
              line + "\na client left without sending a secret\nthe enclave received a secret\n");
}

} // namespace
} // namespace nsgx::testing
