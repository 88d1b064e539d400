#include "quote-verify/cli/output.hpp"

#include "abi/level.h"
#include "abi/snp.h"
#include "quote-verify/policy.hpp"
#include "support/format.hpp"
#include "support/pcrs.hpp"
#include "support/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace nsgx {
namespace {

using Json = nlohmann::ordered_json;

constexpr int output_version = 1;

struct Wording {
    const char *json;
    const char *text;
};

constexpr std::array<Wording, 4> outcomes{{
    {"not-reached", ""},
    {"passed", "ok"},
    {"waived", "--"},
    {"failed", "FAIL"},
}};

constexpr std::array<Wording, 5> verdicts{{
    {"refused", "REFUSED"},
    {"verified", "VERIFIED: AMD's hardware vouches for these claims."},
    {"accepted-test-root", "ACCEPTED under a TEST root: AMD does not vouch for these claims."},
    {"accepted-simulated", "ACCEPTED as SIMULATED: no hardware vouches for these claims."},
    {"accepted-tpm",
     "ACCEPTED under a TPM root: it vouches for how the machine booted, and does not keep out the host."},
}};

const char *advice_for(nsgx_check_t check, bool is_tpm) {
    if (is_tpm && check == NSGX_CHECK_CHAIN)
        return "--tpm-key or --tpm-ca names a key to trust; --cert gives certificates.";
    if (is_tpm && check == NSGX_CHECK_MEASUREMENT)
        return "--pcr names a value to expect; without any, --any-measurement skips this check.";
    switch (check) {
    case NSGX_CHECK_ROOT:
        return "For development, --allow-simulated accepts it.";
    case NSGX_CHECK_CHAIN:
        return "--cert and --chain give certificates; --fetch asks AMD for them.";
    case NSGX_CHECK_VALIDITY:
        return "--at checks as of another time.";
    case NSGX_CHECK_VMPL:
        return "--vmpl names another level to expect.";
    case NSGX_CHECK_GUEST_DEBUG:
        return "For development, --allow-debug-guest accepts it.";
    case NSGX_CHECK_PROVIDER:
        return "--provider names one to trust.";
    case NSGX_CHECK_MEASUREMENT:
        return "--measurement names a guest to trust; --any-measurement skips this check.";
    case NSGX_CHECK_ENCLAVE:
        return "--mrenclave or --mrsigner names an enclave to trust; --any-enclave skips this check.";
    case NSGX_CHECK_DEBUG:
        return "For development, --allow-debug accepts it.";
    default:
        return nullptr;
    }
}

Json tcb_json(const nsgx_tcb_t &tcb, nsgx_product_t product) {
    Json parts;
    for (const TcbComponent &component : tcb_components) {
        if (component.member != &nsgx_tcb_t::fmc || product == NSGX_PRODUCT_TURIN)
            parts[component.name] = tcb.*component.member;
    }
    return parts;
}

Json guest_json(const nsgx_guest_claims_t &guest) {
    Json claims;
    claims["report_version"] = guest.version;
    claims["product"] = nsgx_product_name(guest.product);
    claims["signer"] = guest.signed_by_vlek ? "VLEK" : "VCEK";
    if (guest.provider[0] != '\0')
        claims["provider"] = guest.provider;
    claims["vmpl"] = guest.vmpl;
    claims["debug"] = (guest.policy & NSGX_SNP_POLICY_DEBUG) != 0;
    claims["policy"] = format("{:#x}", guest.policy);
    claims["platform_info"] = format("{:#x}", guest.platform_info);
    claims["guest_svn"] = guest.guest_svn;
    claims["firmware"] = format("{}.{}.{}", guest.firmware_major, guest.firmware_minor, guest.firmware_build);
    claims["reported_tcb"] = tcb_json(guest.reported_tcb, guest.product);
    claims["current_tcb"] = tcb_json(guest.current_tcb, guest.product);
    claims["committed_tcb"] = tcb_json(guest.committed_tcb, guest.product);
    claims["launch_tcb"] = tcb_json(guest.launch_tcb, guest.product);
    if (guest.version >= 5) {
        claims["launch_mitigations"] = format("{:#x}", guest.launch_mitigations);
        claims["current_mitigations"] = format("{:#x}", guest.current_mitigations);
    }
    claims["measurement"] = to_hex(guest.measurement);
    claims["host_data"] = to_hex(guest.host_data);
    claims["report_data"] = to_hex(guest.report_data);
    claims["id_key_digest"] = to_hex(guest.id_key_digest);
    claims["author_key_digest"] = to_hex(guest.author_key_digest);
    claims["chip_id"] = to_hex(guest.chip_id);
    if (const nsgx_bytes_t data = guest.azure_runtime_data; data.data != nullptr)
        claims["azure_runtime_data"] = std::string(as_text({data.data, data.size}));
    return claims;
}

Json enclave_json(const nsgx_enclave_claims_t &enclave) {
    Json claims;
    claims["level"] = nsgx_level_name(enclave.level);
    claims["debug"] = enclave.debug != 0;
    claims["mrenclave"] = to_hex(enclave.mrenclave);
    claims["mrsigner"] = to_hex(enclave.mrsigner);
    claims["product_id"] = enclave.product_id;
    claims["svn"] = enclave.svn;
    claims["attributes"] = format("{:#x}", enclave.attributes);
    claims["xfrm"] = format("{:#x}", enclave.xfrm);
    claims["config_id"] = to_hex(enclave.config_id);
    claims["config_svn"] = enclave.config_svn;
    claims["report_data"] = to_hex(enclave.report_data);
    claims["monitor_svn"] = enclave.monitor_svn;
    claims["platform_nonce"] = to_hex(enclave.platform_nonce);
    return claims;
}

Json tpm_json(const nsgx_tpm_claims_t &tpm) {
    Json claims;
    claims["keeps_out_host"] = false;
    claims["key_sha256"] = to_hex(tpm.key_hash);
    claims["reset_count"] = tpm.reset_count;
    claims["firmware"] = format("{:#x}", tpm.firmware_version);
    return claims;
}

Json claims_json(const nsgx_claims_t &claims, const nsgx_tpm_claims_t &tpm) {
    Json groups;
    groups["root"] = claims.has_guest ? "snp" : tpm.has_tpm ? "tpm" : "simulated";
    if (tpm.has_tpm)
        groups["tpm"] = tpm_json(tpm);
    for (const int index : pcr_indices(tpm.pcrs.mask))
        groups["pcrs"][std::to_string(index)] = to_hex(tpm.pcrs.values[index]);
    if (claims.has_guest)
        groups["guest"] = guest_json(claims.guest);
    if (claims.has_enclave)
        groups["enclave"] = enclave_json(claims.enclave);
    return groups;
}

/// Evidence may hold any bytes, so all but printable ASCII is escaped.
std::string dump(const Json &value, int indent) {
    return value.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::string value_text(const Json &value) {
    if (value.is_object()) {
        std::string parts;
        for (const auto &part : value.items())
            parts += format("{}{}={}", parts.empty() ? "" : ",", part.key(), dump(part.value(), -1));
        return parts;
    }
    if (!value.is_string())
        return dump(value, -1);
    const auto &text = value.get_ref<const std::string &>();
    if (text.size() >= 64 && text.find_first_not_of('0') == std::string::npos)
        return "zeros";
    const bool printable =
        std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
    return printable ? text : dump(value, -1);
}

std::string claims_text(const nsgx_claims_t &claims, const nsgx_tpm_claims_t &tpm) {
    const Json groups = claims_json(claims, tpm);
    std::string text;
    for (const auto &group : groups.items()) {
        if (!group.value().is_object()) {
            text += format("{}: {}\n", group.key(), value_text(group.value()));
            continue;
        }
        text += group.key() + ":\n";
        for (const auto &claim : group.value().items())
            text += format("  {:<20} {}\n", claim.key(), value_text(claim.value()));
    }
    return text;
}

std::string result_json(const Judgement &result) {
    const bool refused = result.verdict == NSGX_REFUSED;
    Json document;
    document["version"] = output_version;
    document["verdict"] = verdicts[result.verdict].json;
    if (refused) {
        document["failed"] = nsgx_check_name(result.failed);
        document["reason"] = result.findings[result.failed].detail;
    }
    for (int check = 0; check < NSGX_CHECK_COUNT; check++) {
        const nsgx_finding_t &finding = result.findings[check];
        if (finding.outcome == NSGX_NOT_REACHED)
            continue;
        Json &entry = document["checks"][nsgx_check_name(nsgx_check_t(check))];
        entry["outcome"] = outcomes[finding.outcome].json;
        entry["detail"] = finding.detail;
    }
    if (!refused)
        document["claims"] = claims_json(result.claims, result.tpm);
    return dump(document, 2) + "\n";
}

std::string result_text(const Judgement &result) {
    std::string text;
    std::string failed;
    for (int index = 0; index < NSGX_CHECK_COUNT; index++) {
        const auto check = nsgx_check_t(index);
        const nsgx_finding_t &finding = result.findings[check];
        if (finding.outcome == NSGX_NOT_REACHED)
            continue;
        text += format("[{:^4}] {:<17} {}\n", outcomes[finding.outcome].text, nsgx_check_name(check),
                       finding.detail);
        if (finding.outcome != NSGX_FAILED)
            continue;
        failed += format("{}{}", failed.empty() ? "" : ", ", nsgx_check_name(check));
        if (advice_for(check, result.names_tpm) != nullptr)
            text += format("{:<25}{}\n", "", advice_for(check, result.names_tpm));
    }
    if (result.verdict != NSGX_REFUSED)
        return format("{}\n{}\n{}\n", text, claims_text(result.claims, result.tpm),
                      verdicts[result.verdict].text);
    return format("{}\n{} ({}): {}\n", text, verdicts[result.verdict].text, failed,
                  result.findings[result.failed].detail);
}

} // namespace

std::string describe_result(const Judgement &result, bool as_json) {
    return as_json ? result_json(result) : result_text(result);
}

std::string describe_unverified(const nsgx_claims_t &claims, const nsgx_tpm_claims_t &tpm, bool as_json) {
    if (!as_json)
        return claims_text(claims, tpm) + "\nNOT VERIFIED: this is only what the evidence says of itself.\n";
    Json document;
    document["version"] = output_version;
    document["verdict"] = "not-verified";
    document["claims"] = claims_json(claims, tpm);
    return dump(document, 2) + "\n";
}

} // namespace nsgx
