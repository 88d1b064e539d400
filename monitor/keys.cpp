// Keys derive in two steps, so that a cell can keep the first while KEYID varies (cell/key_cache.h):
//
//     base = HMAC-SHA-256(root, Policy)        key = AES-256-CMAC(base, KEYID)
//
// Sealed data depends on every byte of this. A change needs a new label, with the old one still served.
#include "monitor/keys.hpp"

#include "abi/monitor.h"
#include "monitor/platform.hpp"
#include "support/bytes.hpp"
#include "support/error.hpp"

#include <openssl/core_names.h>

#include <algorithm>
#include <cstring>

namespace nsgx {

/// What a key depends on. Fields that do not apply to it stay zero.
struct Keys::Policy {
    char label[16] = "NestedSGX-key-1";
    uint8_t level = 0;
    uint8_t debug_launch = 0;
    uint16_t key_name = 0;
    uint16_t key_policy = 0;
    sgx_prod_id_t isv_prod_id = 0;
    sgx_isv_svn_t isv_svn = 0;
    sgx_config_svn_t config_svn = 0;
    sgx_misc_select_t misc_select = 0;
    sgx_misc_select_t misc_mask = 0;
    uint32_t reserved = 0;
    sgx_attributes_t attributes{};
    sgx_attributes_t attribute_mask{};
    sgx_cpu_svn_t cpu_svn{};
    sgx_measurement_t mr_enclave{};
    sgx_measurement_t mr_signer{};
    sgx_isvfamily_id_t isv_family_id{};
    sgx_isvext_prod_id_t isv_ext_prod_id{};
    sgx_config_id_t config_id{};
};

namespace {

constexpr uint16_t kss_policies = SGX_KEYPOLICY_NOISVPRODID | SGX_KEYPOLICY_CONFIGID |
                                  SGX_KEYPOLICY_ISVFAMILYID | SGX_KEYPOLICY_ISVEXTPRODID;
constexpr uint16_t known_policies = SGX_KEYPOLICY_MRENCLAVE | SGX_KEYPOLICY_MRSIGNER | kss_policies;

template <size_t size>
std::array<uint8_t, size> mac(const char *name, const char *primitive, ByteView key, ByteView data) {
    std::array<uint8_t, size> result{};
    if (!EVP_Q_mac(nullptr, name, nullptr, primitive, nullptr, key.data(), key.size(), data.data(),
                   data.size(), result.data(), size, nullptr))
        fail(SGX_ERROR_UNEXPECTED, "OpenSSL cannot compute {} with {}", name, primitive);
    return result;
}

Key key_from(const BaseKey &base, const sgx_key_id_t &key_id) {
    return mac<16>("CMAC", "AES-256-CBC", base, bytes_of(key_id));
}

Owned<EVP_MAC_CTX, EVP_MAC_CTX_free> keyed_cmac(const Key &key) {
    const Owned<EVP_MAC, EVP_MAC_free> cmac(EVP_MAC_fetch(nullptr, "CMAC", nullptr));
    Owned<EVP_MAC_CTX, EVP_MAC_CTX_free> context(cmac ? EVP_MAC_CTX_new(cmac.get()) : nullptr);
    char cipher[] = "AES-128-CBC";
    const OSSL_PARAM settings[] = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_CIPHER, cipher, 0),
                                   OSSL_PARAM_construct_end()};
    if (!context || !EVP_MAC_init(context.get(), key.data(), key.size(), settings))
        fail(SGX_ERROR_UNEXPECTED, "OpenSSL cannot compute CMAC with {}", cipher);
    return context;
}

[[noreturn]] void refuse(nsgx_leaf_status status, const std::string &cause) {
    throw LeafRefusal(status, "a key was refused: " + cause);
}

void check_form(const sgx_report_body_t &caller, const sgx_key_request_t &request) {
    if (request.reserved1 != 0 || (request.key_policy & ~known_policies) ||
        std::ranges::any_of(request.reserved2, [](uint8_t byte) { return byte != 0; }))
        refuse(NSGX_LEAF_BAD_OPERAND, "the request has reserved bits set");
    if (!(caller.attributes.flags & SGX_FLAGS_KSS) &&
        ((request.key_policy & kss_policies) || request.config_svn))
        refuse(NSGX_LEAF_BAD_OPERAND, "the request needs an enclave signed with <EnableKSS>");
    if (request.key_name > SGX_KEYSELECT_SEAL)
        refuse(NSGX_LEAF_INVALID_KEYNAME, format("there is no key named {}", request.key_name));
}

void check_entitlement(const sgx_report_body_t &caller, const sgx_key_request_t &request) {
    const bool is_seal = request.key_name == SGX_KEYSELECT_SEAL;
    const bool is_token = request.key_name == SGX_KEYSELECT_EINITTOKEN;
    if (!is_seal &&
        !(caller.attributes.flags & (is_token ? SGX_FLAGS_EINITTOKEN_KEY : SGX_FLAGS_PROVISION_KEY)))
        refuse(NSGX_LEAF_INVALID_ATTRIBUTE,
               format("it needs an enclave signed with <{}>", is_token ? "LaunchKey" : "ProvisionKey"));
    if (!std::ranges::equal(request.cpu_svn.svn, monitor_cpu_svn.svn, std::less_equal{}))
        refuse(NSGX_LEAF_INVALID_CPUSVN, "its CPUSVN is another platform's, or a newer monitor's");
    if (request.isv_svn > caller.isv_svn)
        refuse(NSGX_LEAF_INVALID_ISVSVN,
               format("its ISVSVN is {}, above this enclave's {}", request.isv_svn, caller.isv_svn));
    if (request.config_svn > caller.config_svn)
        refuse(NSGX_LEAF_INVALID_ISVSVN,
               format("its CONFIGSVN is {}, above this enclave's {}", request.config_svn, caller.config_svn));
}

/// The request's policy, less what SGX ignores for that key and plus what it always includes.
uint16_t effective_policy(const sgx_key_request_t &request) {
    switch (request.key_name) {
    case SGX_KEYSELECT_SEAL:
        return request.key_policy;
    case SGX_KEYSELECT_PROVISION_SEAL:
        return (request.key_policy & kss_policies) | SGX_KEYPOLICY_MRSIGNER;
    default:
        return SGX_KEYPOLICY_MRSIGNER;
    }
}

} // namespace

Key key_from(const BaseKey &base, const sgx_key_request_t &request) {
    const bool ignores_key_id =
        request.key_name == SGX_KEYSELECT_PROVISION || request.key_name == SGX_KEYSELECT_PROVISION_SEAL;
    return key_from(base, ignores_key_id ? sgx_key_id_t{} : request.key_id);
}

sgx_target_info_t Identity::target_info() const {
    sgx_target_info_t target{};
    target.mr_enclave = body.mr_enclave;
    target.attributes = body.attributes;
    target.config_svn = body.config_svn;
    target.misc_select = body.misc_select;
    std::ranges::copy(body.config_id, target.config_id);
    return target;
}

Keys::Keys(std::function<RootKey()> load_root, bool quotes_only_its_own) : load_root_(std::move(load_root)) {
    if (quotes_only_its_own)
        fill_random(&quoting_secret_, sizeof quoting_secret_);
    fill_random(&report_key_id_, sizeof report_key_id_);
}

const std::string &Keys::root_problem() {
    std::call_once(loaded_, [this] {
        try {
            root_ = load_root_();
        } catch (const Error &error) {
            root_problem_ = error.what();
            fill_random(root_.data(), root_.size());
        }
    });
    return root_problem_;
}

BaseKey Keys::derive(const Policy &policy) {
    static_assert(sizeof(Policy) == 248 && std::has_unique_object_representations_v<Policy>);
    root_problem();
    return mac<32>("HMAC", "SHA256", root_, bytes_of(policy));
}

BaseKey Keys::report_base(nsgx_level level, const sgx_target_info_t &target) {
    Policy policy;
    policy.level = level;
    policy.key_name = SGX_KEYSELECT_REPORT;
    policy.config_svn = target.config_svn;
    policy.misc_select = target.misc_select;
    policy.attributes = target.attributes;
    policy.cpu_svn = monitor_cpu_svn;
    policy.mr_enclave = target.mr_enclave;
    // No other report key has a signer in it.
    if (std::ranges::equal(target.mr_enclave.m, nsgx_monitor_target().mr_enclave.m))
        policy.mr_signer = quoting_secret_;
    std::ranges::copy(target.config_id, policy.config_id);
    return derive(policy);
}

Key Keys::report_key(nsgx_level level, const sgx_target_info_t &target, const sgx_key_id_t &key_id) {
    return key_from(report_base(level, target), key_id);
}

Key Keys::report_mac(nsgx_level level, const sgx_target_info_t &target, const sgx_report_t &report) {
    return mac<16>("CMAC", "AES-128-CBC", report_key(level, target, report.key_id), bytes_of(report.body));
}

sgx_report_t Keys::ereport(const Identity &caller, const sgx_target_info_t &target,
                           const sgx_report_data_t &data) {
    RecentTarget none;
    return ereport(caller, target, data, none);
}

sgx_report_t Keys::ereport(const Identity &caller, const sgx_target_info_t &target,
                           const sgx_report_data_t &data, RecentTarget &recent) {
    if (!recent.mac || recent.level != caller.level ||
        !std::ranges::equal(bytes_of(recent.target), bytes_of(target)))
        recent = {caller.level, target, keyed_cmac(report_key(caller.level, target, report_key_id_))};

    sgx_report_t report{caller.body, report_key_id_, {}};
    report.body.report_data = data;
    size_t size = 0;
    if (!EVP_MAC_init(recent.mac.get(), nullptr, 0, nullptr) ||
        !EVP_MAC_update(recent.mac.get(), bytes_of(report.body).data(), sizeof report.body) ||
        !EVP_MAC_final(recent.mac.get(), report.mac, &size, sizeof report.mac))
        fail(SGX_ERROR_UNEXPECTED, "OpenSSL cannot compute a report's MAC");
    return report;
}

BaseKey Keys::base_key(const Identity &caller, const sgx_key_request_t &request) {
    const sgx_report_body_t &body = caller.body;
    check_form(body, request);
    if (request.key_name == SGX_KEYSELECT_REPORT)
        return report_base(caller.level, caller.target_info());
    check_entitlement(body, request);
    if (!root_problem().empty())
        throw LeafRefusal(
            NSGX_LEAF_NO_ROOT_KEY,
            format("no sealing key, because there is no lasting root key: {}. NSGX_STATE_DIR names "
                   "the folder that holds it",
                   root_problem()));

    Policy policy;
    policy.level = caller.level;
    policy.debug_launch = caller.debug_launch;
    policy.key_name = request.key_name;
    policy.key_policy = effective_policy(request);
    policy.isv_svn = request.isv_svn;
    policy.cpu_svn = request.cpu_svn;
    policy.misc_mask = request.misc_mask;
    policy.misc_select = body.misc_select & request.misc_mask;
    policy.attribute_mask = request.attribute_mask;
    policy.attributes = {body.attributes.flags &
                             (request.attribute_mask.flags | SGX_FLAGS_INITTED | SGX_FLAGS_DEBUG),
                         body.attributes.xfrm & request.attribute_mask.xfrm};
    if (!(policy.key_policy & SGX_KEYPOLICY_NOISVPRODID))
        policy.isv_prod_id = body.isv_prod_id;
    if (policy.key_policy & SGX_KEYPOLICY_MRENCLAVE)
        policy.mr_enclave = body.mr_enclave;
    if (policy.key_policy & SGX_KEYPOLICY_MRSIGNER)
        policy.mr_signer = body.mr_signer;
    if (policy.key_policy & SGX_KEYPOLICY_ISVFAMILYID)
        std::ranges::copy(body.isv_family_id, policy.isv_family_id);
    if (policy.key_policy & SGX_KEYPOLICY_ISVEXTPRODID)
        std::ranges::copy(body.isv_ext_prod_id, policy.isv_ext_prod_id);
    if (policy.key_policy & SGX_KEYPOLICY_CONFIGID) {
        std::ranges::copy(body.config_id, policy.config_id);
        policy.config_svn = request.config_svn;
    }
    return derive(policy);
}

} // namespace nsgx
