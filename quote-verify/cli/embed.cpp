#include "quote-verify/cli/embed.hpp"

#include "quote-verify/policy.hpp"
#include "support/format.hpp"

#include <cstring>

namespace nsgx {
namespace {

/// Users' text goes in as numbers too, so it cannot turn into code.
std::string braced(ByteView bytes) {
    std::string text;
    for (size_t index = 0; index < bytes.size(); index++)
        text += format("{}{:#04x},", index % 16 == 0 ? "\n        " : " ", bytes[index]);
    return "{" + text + "}";
}

std::string level_text(nsgx_level level) {
    return format("(enum nsgx_level){}", int(level));
}

std::string product_text(nsgx_product_t product) {
    return format("(nsgx_product_t){}", int(product));
}

/// Collects the arrays that the policy points to, and its fields in their declared order, as C++ wants.
class PolicyWriter {
public:
    explicit PolicyWriter(const nsgx_policy_t &policy) : policy_(policy) {}

    std::string define_bytes(ByteView bytes) {
        std::string name = format("bytes_{}", byte_arrays_++);
        definitions_ += format("static const uint8_t {}[] = {};\n", name, braced(bytes));
        return name;
    }

    void field(std::string_view name, std::string_view value) {
        fields_ += format("    {}, /* {} */\n", value, name);
    }

    void number(std::string_view name, int64_t value) { field(name, std::to_string(value)); }

    void value(const uint8_t *nsgx_policy_t::*member) {
        for (const PolicyValue &known : policy_values) {
            if (known.member == member)
                field(known.name, policy_.*member ? define_bytes({policy_.*member, known.size}) : "NULL");
        }
    }

    template <typename Item, typename Describe>
    void list(const char *name, const char *type, const Item *items, size_t count, Describe describe) {
        std::string text;
        for (const Item &item : std::span(items, count))
            text += format("    {},\n", describe(item));
        if (count != 0)
            definitions_ += format("static {} const {}[] = {{\n{}}};\n", type, name, text);
        field(name, format("{}, {}", count != 0 ? name : "NULL", count));
    }

    std::string source() const {
        return format("/* Made by `nsgx-verify embed`. */\n#include <nsgx_verify.h>\n\n{}\n"
                      "const nsgx_policy_t nsgx_enclave_policy = {{\n{}}};\n",
                      definitions_, fields_);
    }

private:
    const nsgx_policy_t &policy_;
    std::string definitions_;
    std::string fields_;
    int byte_arrays_ = 0;
};

std::string tpm_source(const nsgx_tpm_policy_t &tpms) {
    if (tpms.rule_count == 0)
        return "";
    std::string rules;
    for (const nsgx_tpm_rule_t &rule : std::span(tpms.rules, tpms.rule_count)) {
        std::string values;
        for (const auto &value : rule.pcrs.values)
            values += braced(value) + ",";
        rules += format("    {{{}, {}, {}, {{{:#x}, {{{}}}}}}},\n", braced(rule.key_hash), rule.by_ca,
                        level_text(rule.highest_level), rule.pcrs.mask, values);
    }
    return format("\nstatic const nsgx_tpm_rule_t tpms[] = {{\n{}}};\n\n"
                  "const nsgx_tpm_policy_t nsgx_enclave_tpm_policy = {{tpms, {}}};\n",
                  rules, tpms.rule_count);
}

} // namespace

std::string policy_source(const nsgx_policy_t &policy, const nsgx_tpm_policy_t &tpms) {
    PolicyWriter out(policy);
    out.number("allow_simulated", policy.allow_simulated);
    out.list("test_roots", "nsgx_test_root_t", policy.test_roots, policy.test_root_count, [](auto &root) {
        return format("{{{}, {}}}", product_text(root.product), braced(root.key_hash));
    });
    out.list("collateral", "nsgx_bytes_t", policy.collateral, policy.collateral_count, [&](auto &der) {
        return format("{{{}, {}}}", out.define_bytes({der.data, der.size}), der.size);
    });
    out.number("require_crl", policy.require_crl);
    out.number("vmpl", policy.vmpl);
    out.number("allow_debug_guest", policy.allow_debug_guest);
    out.number("allow_migration", policy.allow_migration);
    out.list("providers", "const char *", policy.providers, policy.provider_count, [&](const char *name) {
        return "(const char *)" +
               out.define_bytes({reinterpret_cast<const uint8_t *>(name), std::strlen(name) + 1});
    });
    out.list("tcb_floors", "nsgx_tcb_rule_t", policy.tcb_floors, policy.tcb_floor_count, [](auto &floor) {
        return format("{{{}, {}}}", product_text(floor.product), braced(bytes_of(floor.minimum)));
    });
    out.list("guests", "nsgx_guest_rule_t", policy.guests, policy.guest_count, [](auto &guest) {
        return format("{{{}, {}}}", braced(guest.measurement), level_text(guest.highest_level));
    });
    out.number("any_measurement", policy.any_measurement);
    out.value(&nsgx_policy_t::host_data);
    out.field("minimum_level", level_text(policy.minimum_level));
    out.list("enclaves", "nsgx_enclave_rule_t", policy.enclaves, policy.enclave_count, [](auto &rule) {
        return format("{{{}, {}, {}, {}}}", braced(rule.hash), rule.by_signer, rule.product_id,
                      rule.minimum_svn);
    });
    out.number("any_enclave", policy.any_enclave);
    out.number("allow_debug", policy.allow_debug);
    out.value(&nsgx_policy_t::report_data);
    out.value(&nsgx_policy_t::platform_nonce);
    return out.source() + tpm_source(tpms);
}

} // namespace nsgx
