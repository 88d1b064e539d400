// Policy files, version 1. A misspelt or repeated setting is an error, since either could weaken a policy
// without anybody noticing.
#include "quote-verify/policy.hpp"
#include "support/encoding.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/pcrs.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <set>

namespace nsgx {
namespace {

using Json = nlohmann::json;

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;
constexpr uint64_t policy_version = 1;
constexpr size_t policy_size_limit = 4 << 20;
constexpr int depth_limit = 8;

const Json &of_type(const Json &value, Json::value_t type, std::string_view name, const char *wanted) {
    if (value.type() != type)
        fail(invalid, "{} must be {}, not {}", name, wanted,
             value.is_primitive() ? value.dump() : value.type_name());
    return value;
}

const std::string &text_of(const Json &value, std::string_view name) {
    return of_type(value, Json::value_t::string, name, "a string").get_ref<const std::string &>();
}

uint64_t number_of(const Json &value, std::string_view name) {
    return of_type(value, Json::value_t::number_unsigned, name, "a whole number").get<uint64_t>();
}

/// An object whose every member has to be asked for.
class Settings {
public:
    Settings(const Json &object, std::string_view name)
        : object_(of_type(object, Json::value_t::object, name, "an object")), name_(name) {}

    const Json *find(const char *key) {
        asked_.insert(key);
        const auto member = object_.find(key);
        return member == object_.end() ? nullptr : &*member;
    }

    const std::string &text(const char *key) { return text_of(need(key), key); }
    uint64_t number(const char *key) { return number_of(need(key), key); }

    const Json &list(const char *key) {
        static const Json empty = Json::array();
        const Json *value = find(key);
        return value != nullptr ? of_type(*value, Json::value_t::array, key, "a list") : empty;
    }

    void finish() const {
        for (const auto &member : object_.items()) {
            if (!asked_.contains(member.key()))
                fail(invalid, "{} has an unknown setting, \"{}\"", name_, member.key());
        }
    }

private:
    const Json &need(const char *key) {
        const Json *value = find(key);
        if (value == nullptr)
            fail(invalid, "{} lacks \"{}\"", name_, key);
        return *value;
    }

    const Json &object_;
    std::string_view name_;
    std::set<std::string> asked_;
};

Json parse_json(const std::string &text) {
    std::vector<std::set<std::string>> open_objects;
    const auto refuse_repeats = [&](int depth, Json::parse_event_t event, Json &value) {
        if (depth > depth_limit)
            fail(invalid, "it is nested deeper than any policy");
        if (event == Json::parse_event_t::object_start)
            open_objects.emplace_back();
        else if (event == Json::parse_event_t::object_end)
            open_objects.pop_back();
        else if (event == Json::parse_event_t::key &&
                 !open_objects.back().insert(text_of(value, "a key")).second)
            fail(invalid, "{} is given twice", value.dump());
        return true;
    };
    try {
        return Json::parse(text, refuse_repeats, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    } catch (const Json::exception &error) {
        const std::string_view cause = error.what();
        fail(invalid, "not JSON: {}", cause.substr(cause.find(' ') + 1));
    }
}

void read_platform_rules(Settings &settings, Policy &policy) {
    if (settings.find("vmpl") != nullptr)
        policy.set_vmpl(settings.number("vmpl"));
    for (const Json &provider : settings.list("providers"))
        policy.add_provider(text_of(provider, "a provider"));
    for (const Json &item : settings.list("test_roots")) {
        Settings root(item, "a test root");
        policy.add_test_root(parse_product(root.text("product")), root.text("key_sha256"));
        root.finish();
    }
    for (const Json &item : settings.list("guests")) {
        Settings guest(item, "a guest");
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

void read_tpm_rules(Settings &settings, Policy &policy) {
    for (const Json &item : settings.list("tpms")) {
        const bool by_ca = item.contains("ca_sha256");
        Settings tpm(item, by_ca ? "a TPM named by its CA" : "a TPM named by its key");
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

void read_enclave_rules(Settings &settings, Policy &policy) {
    if (settings.find("minimum_level") != nullptr)
        policy.minimum_level = parse_level(settings.text("minimum_level"));
    for (const Json &item : settings.list("enclaves")) {
        const bool by_signer = item.contains("mrsigner");
        Settings enclave(item, by_signer ? "an enclave named by mrsigner" : "an enclave named by mrenclave");
        if (by_signer)
            policy.add_signer(enclave.text("mrsigner"), enclave.number("product_id"),
                              enclave.number("minimum_svn"));
        else
            policy.add_enclave(enclave.text("mrenclave"));
        enclave.finish();
    }
}

void read_policy(const Json &document, const std::filesystem::path &folder, Policy &policy) {
    Settings settings(document, "the policy");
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
    const std::optional<std::string> text = decode_text(read_file(path, policy_size_limit));
    try {
        if (!text)
            fail(invalid, "not a text file");
        read_policy(parse_json(*text), std::filesystem::path(path).parent_path(), *this);
    } catch (const Error &error) {
        fail(error.status(), "{}: {}", path, error.what());
    }
}

} // namespace nsgx
