#include "quote-verify/policy.hpp"

#include "abi/level.h"
#include "support/certificates.hpp"
#include "support/encoding.hpp"
#include "support/error.hpp"

#include <strings.h>

#include <algorithm>

namespace nsgx {
namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;
/// Each verification that no cache answers parses all of it.
constexpr size_t collateral_count_limit = 4096;
constexpr size_t collateral_size_limit = 64 << 20;

Bytes parse_hex(std::string_view name, std::string_view text) {
    const std::optional<Bytes> bytes = decode_hex(text);
    if (!bytes || bytes->empty())
        fail(invalid, "{} must be hexadecimal, two digits a byte, not \"{}\"", name, text);
    return *bytes;
}

void parse_hash(std::string_view name, std::string_view text, std::span<uint8_t> hash) {
    const Bytes bytes = parse_hex(name, text);
    if (bytes.size() != hash.size())
        fail(invalid, "{} must have {} hexadecimal digits, not {}", name, 2 * hash.size(), 2 * bytes.size());
    std::ranges::copy(bytes, hash.begin());
}

uint64_t at_most(uint64_t limit, std::string_view name, uint64_t value) {
    if (value > limit)
        fail(invalid, "{} must be from 0 to {}, not {}", name, limit, value);
    return value;
}

template <typename T>
void append(std::vector<T> &storage, const T &item, const T *&list, size_t &count) {
    storage.push_back(item);
    list = storage.data();
    count = storage.size();
}

bool same_word(std::string_view given, const char *word) {
    return strcasecmp(std::string(given).c_str(), word) == 0;
}

} // namespace

void Policy::expect(const PolicyValue &value, std::string_view hex) {
    Bytes bytes = parse_hex(value.name, hex);
    if (bytes.size() > value.size)
        fail(invalid, "{} has {} bytes; at most {} fit", value.name, bytes.size(), value.size);
    bytes.resize(value.size);
    this->*value.member = bytes_.emplace_back(std::move(bytes)).data();
}

void Policy::set_vmpl(uint64_t number) {
    vmpl = at_most(3, "vmpl", number);
}

void Policy::add_guest(std::string_view measurement, nsgx_level highest_level) {
    nsgx_guest_rule_t rule{{}, highest_level};
    parse_hash("measurement", measurement, rule.measurement);
    for (const nsgx_guest_rule_t &other : guests_) {
        if (std::ranges::equal(other.measurement, rule.measurement) && other.highest_level != highest_level)
            fail(invalid, "measurement {} is given with two different levels", measurement);
    }
    append(guests_, rule, guests, guest_count);
}

void Policy::add_enclave(std::string_view mrenclave) {
    nsgx_enclave_rule_t rule{};
    parse_hash("mrenclave", mrenclave, rule.hash);
    append(enclaves_, rule, enclaves, enclave_count);
}

void Policy::add_signer(std::string_view mrsigner, uint64_t product_id, uint64_t minimum_svn) {
    nsgx_enclave_rule_t rule{};
    parse_hash("mrsigner", mrsigner, rule.hash);
    rule.by_signer = 1;
    rule.product_id = at_most(UINT16_MAX, "product_id", product_id);
    rule.minimum_svn = at_most(UINT16_MAX, "minimum_svn", minimum_svn);
    append(enclaves_, rule, enclaves, enclave_count);
}

void Policy::add_tcb_floor(nsgx_product_t product, nsgx_tcb_t minimum) {
    append(tcb_floors_, {product, minimum}, tcb_floors, tcb_floor_count);
}

void Policy::add_test_root(nsgx_product_t product, std::string_view key_hash) {
    nsgx_test_root_t root{product, {}};
    parse_hash("key_sha256", key_hash, root.key_hash);
    append(test_roots_, root, test_roots, test_root_count);
}

void Policy::add_tpm(std::string_view key_hash, bool by_ca, const nsgx_pcrs_t &pcrs,
                     nsgx_level highest_level) {
    nsgx_tpm_rule_t rule{{}, by_ca, highest_level, pcrs};
    parse_hash(by_ca ? "ca_sha256" : "key_sha256", key_hash, rule.key_hash);
    append(tpm_rules_, rule, tpms_.rules, tpms_.rule_count);
}

void Policy::add_provider(std::string name) {
    if (name.find('\0') != std::string::npos)
        fail(invalid, "a provider's name cannot hold a zero byte");
    append(providers_, texts_.emplace_back(std::move(name)).c_str(), providers, provider_count);
}

void Policy::add_collateral(Bytes der) {
    size_t size = der.size();
    for (const nsgx_bytes_t &other : collateral_)
        size += other.size;
    if (collateral_.size() == collateral_count_limit || size > collateral_size_limit)
        fail(invalid, "the collateral is more than {} certificates and CRLs, or {} MiB",
             collateral_count_limit, collateral_size_limit >> 20);
    const Bytes &kept = bytes_.emplace_back(std::move(der));
    append(collateral_, {kept.data(), kept.size()}, collateral, collateral_count);
}

bool Policy::add_collateral_from(const std::string &path) {
    bool has_crl = false;
    for (Bytes &der : read_certificates(path)) {
        has_crl = has_crl || parse_crl(der) != nullptr;
        add_collateral(std::move(der));
    }
    return has_crl;
}

void set_tcb_component(nsgx_tcb_t &tcb, nsgx_product_t product, std::string_view name, uint64_t version) {
    const auto *component =
        std::ranges::find_if(tcb_components, [&](const auto &known) { return same_word(name, known.name); });
    if (component == tcb_components.end())
        fail(invalid, "\"{}\" is not part of a TCB: use fmc, bootloader, tee, snp or microcode", name);
    if (component->member == &nsgx_tcb_t::fmc && product != NSGX_PRODUCT_TURIN && version != 0)
        fail(invalid, "{} has no fmc version", nsgx_product_name(product));
    tcb.*component->member = at_most(UINT8_MAX, name, version);
}

nsgx_level parse_level(std::string_view name) {
    for (int level = 0; level < NSGX_LEVEL_COUNT; level++) {
        if (same_word(name, nsgx_level_name(nsgx_level(level))))
            return nsgx_level(level);
    }
    fail(invalid, "\"{}\" is not a level: use none, process, service or vmpl", name);
}

nsgx_product_t parse_product(std::string_view name) {
    for (int product = NSGX_PRODUCT_MILAN; product < NSGX_PRODUCT_COUNT; product++) {
        if (same_word(name, nsgx_product_name(nsgx_product_t(product))))
            return nsgx_product_t(product);
    }
    fail(invalid, "\"{}\" is not a product: use Milan, Genoa (also for Bergamo and Siena) or Turin", name);
}

} // namespace nsgx
