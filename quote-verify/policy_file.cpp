// Policy files, version 1.
#include "quote-verify/policy.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/pcrs.hpp"
#include "support/settings_file.hpp"

#include <filesystem>

namespace nsgx {
namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;
constexpr uint64_t policy_version = 1;
constexpr size_t policy_size_limit = 4 << 20;

void read_platform_rules(JsonSettings &settings, Policy &policy) {
    if (settings.find("vmpl") != nullptr)
        policy.set_vmpl(settings.number("vmpl"));
    for (const Json &provider : settings.list("providers"))
        policy.add_provider(text_of(provider, "a provider"));
    for (const Json &item : settings.list("test_roots")) {
        JsonSettings root(item, "a test root");
        policy.add_test_root(parse_product(root.text("product")), root.text("key_sha256"));
        root.finish();
    }
    for (const Json &item : settings.list("guests")) {
        JsonSettings guest(item, "a guest");
        policy.add_guest(guest.text("measurement"), parse_level(guest.text("highest_level")));
        guest.finish();
    }
    if (const Json *floors = settings.find("minimum_tcb")) {
        for (const auto &floor :
             of_type(*floors, Json::value_t::object, "minimum_tcb", "an object").items()) {
            const nsgx_product_t product = parse_product(floor.key());
            nsgx_tcb_t tcb{};
            for (const auto &part :
                 of_type(floor.value(), Json::value_t::object, floor.key(), "an object").items())
                set_tcb_component(tcb, product, part.key(), number_of(part.value(), part.key()));
            policy.add_tcb_floor(product, tcb);
        }
    }
}

void read_tpm_rules(JsonSettings &settings, Policy &policy) {
    for (const Json &item : settings.list("tpms")) {
        const bool by_ca = item.contains("ca_sha256");
        JsonSettings tpm(item, by_ca ? "a TPM named by its CA" : "a TPM named by its key");
        nsgx_pcrs_t pcrs{};
        if (const Json *values = tpm.find("pcrs")) {
            for (const auto &pcr : of_type(*values, Json::value_t::object, "pcrs", "an object").items())
                set_boot_pcr(pcrs, pcr.key(), text_of(pcr.value(), "a PCR's value"));
        }
        policy.add_tpm(tpm.text(by_ca ? "ca_sha256" : "key_sha256"), by_ca, pcrs,
                       parse_level(tpm.text("highest_level")));
        tpm.finish();
    }
}

void read_enclave_rules(JsonSettings &settings, Policy &policy) {
    if (settings.find("minimum_level") != nullptr)
        policy.minimum_level = parse_level(settings.text("minimum_level"));
    for (const Json &item : settings.list("enclaves")) {
        const bool by_signer = item.contains("mrsigner");
        JsonSettings enclave(item,
                             by_signer ? "an enclave named by mrsigner" : "an enclave named by mrenclave");
        if (by_signer)
            policy.add_signer(enclave.text("mrsigner"), enclave.number("product_id"),
                              enclave.number("minimum_svn"));
        else
            policy.add_enclave(enclave.text("mrenclave"));
        enclave.finish();
    }
}

void read_policy(const Json &document, const std::filesystem::path &folder, Policy &policy) {
    JsonSettings settings(document, "the policy");
    if (const uint64_t version = settings.number("version"); version != policy_version)
        fail(invalid, "the policy has version {}; this verifier reads version {}", version, policy_version);
    for (const PolicySwitch &setting : policy_switches) {
        if (const Json *value = settings.find(setting.name))
            policy.*setting.member =
                of_type(*value, Json::value_t::boolean, setting.name, "true or false").get<bool>();
    }
    for (const PolicyValue &value : policy_values) {
        if (settings.find(value.name) != nullptr)
            policy.expect(value, settings.text(value.name));
    }
    read_platform_rules(settings, policy);
    read_tpm_rules(settings, policy);
    read_enclave_rules(settings, policy);
    for (const Json &file : settings.list("collateral"))
        policy.add_collateral_from(folder / text_of(file, "a collateral file"));
    settings.finish();
}

} // namespace

void Policy::load(const std::string &path) {
    const Bytes content = read_file(path, policy_size_limit);
    try {
        read_policy(parse_settings(content), std::filesystem::path(path).parent_path(), *this);
    } catch (const Error &error) {
        fail(error.status(), "{}: {}", path, error.what());
    }
}

} // namespace nsgx
