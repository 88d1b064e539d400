#pragma once

#include "software_tpm.hpp"
#include "vault_u.h"

#include <gmock/gmock.h>
#include <nsgx_quote.h>
#include <nsgx_verify.h>
#include <sgx_dcap_ql_wrapper.h>
#include <support/enclave.hpp>

#include <array>
#include <cstring>

namespace test {

using Words = std::vector<std::string>;
using Blob = std::array<uint8_t, 568>;

inline const std::string samples = NSGX_TEST_DATA "/tpm/";

/// Where a record's value lies in a quote, by docs/quote-format.md.
inline std::pair<size_t, size_t> find_record(const std::string &quote, uint32_t wanted) {
    for (size_t offset = 1052; offset + 8 <= quote.size();) {
        uint32_t header[2];
        std::memcpy(header, &quote[offset], sizeof header);
        if (header[0] == wanted)
            return {offset + 8, header[1]};
        offset += 8 + header[1];
    }
    throw std::runtime_error("the quote lacks record " + std::to_string(wanted));
}

inline std::string record(const std::string &quote, uint32_t tag) {
    const auto [offset, size] = find_record(quote, tag);
    return quote.substr(offset, size);
}

inline std::string make_quote() {
    const Enclave enclave(NSGX_ENCLAVE_TPM_VAULT, release);
    sgx_target_info_t monitor{};
    sgx_report_t report{};
    sgx_status_t status = SGX_ERROR_UNEXPECTED;
    std::string quote(NSGX_QUOTE_SIZE, '\0');
    if (sgx_qe_get_target_info(&monitor) != SGX_QL_SUCCESS ||
        make_report(enclave, &status, &monitor, &report) != SGX_SUCCESS ||
        sgx_qe_get_quote(&report, quote.size(), reinterpret_cast<uint8_t *>(quote.data())) != SGX_QL_SUCCESS)
        throw std::runtime_error("the monitor gives no quote");
    return quote;
}

/// A machine whose monitors have a TPM root.
class Tpm : public testing::Test {
protected:
    void SetUp() override {
        if (run({"sh", "-c", "command -v swtpm && command -v tpm2_checkquote"}).status != 0)
            GTEST_SKIP() << "needs swtpm and tpm2-tools";
        use_tpm();
    }

    void use_tpm(const std::string &saved_state = "") {
        setenv("NSGX_TPM", tpm.emplace(saved_state).name().c_str(), 1);
    }

    /// urts starts another monitor when a variable that the monitor gets has changed.
    static void restart_monitor() {
        static int count = 0;
        setenv("NSGX_TEST_MONITOR", std::to_string(++count).c_str(), 1);
    }

    static Outcome nsgx(Words arguments) {
        arguments.insert(arguments.begin(), NSGX_SDK "/bin/nsgx");
        return run(arguments);
    }

    std::string file(const std::string &name, const std::string &content) const {
        write_file(scratch / name, content);
        chmod((scratch / name).c_str(), 0600);
        return scratch / name;
    }

    /// Pins this machine as it is now.
    std::string policy() const {
        return file("policy.json",
                    R"({"version": 1, "any_enclave": true, "tpms": [)" + nsgx({"tpm", "rule"}).output + "]}");
    }

    Outcome verify(const std::string &quote, Words flags) const {
        flags.insert(flags.begin(), {NSGX_SDK "/bin/nsgx-verify", "quote", file("quote", quote)});
        return run(flags);
    }

    static Blob seal(uint64_t number) {
        restart_monitor();
        Blob blob{};
        sgx_status_t status = SGX_ERROR_UNEXPECTED;
        seal_number(Enclave(NSGX_ENCLAVE_TPM_VAULT, release), &status, number, blob.data());
        EXPECT_EQ(status, SGX_SUCCESS) << nsgx({"info"}).output;
        return blob;
    }

    /// Under a new monitor.
    static std::optional<uint64_t> unseal(const Blob &blob) {
        restart_monitor();
        uint64_t number = 0;
        sgx_status_t status = SGX_ERROR_UNEXPECTED;
        EXPECT_EQ(unseal_number(Enclave(NSGX_ENCLAVE_TPM_VAULT, release), &status, blob.data(), &number),
                  SGX_SUCCESS);
        return status == SGX_SUCCESS ? std::optional(number) : std::nullopt;
    }

    Scratch scratch;
    const std::string root_key = scratch / "root.key";
    const Variable state{"NSGX_STATE_DIR", scratch.path()}, root{"NSGX_ROOT", "tpm"},
        name{"NSGX_TPM", nullptr}, pcrs{"NSGX_TPM_PCRS", nullptr},
        certificates{"NSGX_TPM_CERTIFICATES", nullptr};
    std::optional<SoftwareTpm> tpm;
};

} // namespace test
