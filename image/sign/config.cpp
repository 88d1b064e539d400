#include "image/sign/config.hpp"

#include "abi/sgx.h"
#include "support/error.hpp"

#include <pugixml.hpp>
#include <strings.h>

#include <bit>
#include <cerrno>
#include <cstdlib>

namespace nsgx {
namespace {

constexpr const char *root_name = "EnclaveConfiguration";

struct Tag {
    const char *name;
    uint64_t &value;
    uint64_t min;
    uint64_t max;
    uint64_t unit = 1;
    size_t line = 0; ///< zero if the file does not give it
};

std::vector<Tag> tags_of(Config &config) {
    constexpr uint64_t page = NSGX_PAGE_SIZE;
    constexpr uint64_t size_max = INT64_MAX;
    return {
        {"ProdID", config.product_id, 0, UINT16_MAX},
        {"ISVSVN", config.isv_svn, 0, UINT16_MAX},
        {"DisableDebug", config.disable_debug, 0, 1},
        {"ProvisionKey", config.provision_key, 0, 1},
        {"LaunchKey", config.launch_key, 0, 1},
        {"HW", config.hardware_version, 0, 16},
        {"ReleaseType", config.release_type, 0, 1},
        {"IntelSigned", config.intel_signed, 0, 1},
        {"TCSPolicy", config.tcs_policy, 0, 1},
        {"TCSMinPool", config.tcs_min_pool, 0, UINT32_MAX},
        {"TCSNum", config.tcs_count, 1, UINT32_MAX},
        {"TCSMaxNum", config.tcs_max_count, 1, UINT32_MAX},
        {"StackMinSize", config.stack_min, 2 * page, size_max, page},
        {"StackMaxSize", config.stack_max, 2 * page, size_max, page},
        {"HeapMinSize", config.heap.min, 0, size_max, page},
        {"HeapInitSize", config.heap.init, 0, size_max, page},
        {"HeapMaxSize", config.heap.max, 0, size_max, page},
        {"ReservedMemMinSize", config.reserved.min, 0, size_max, page},
        {"ReservedMemInitSize", config.reserved.init, 0, size_max, page},
        {"ReservedMemMaxSize", config.reserved.max, 0, size_max, page},
        {"ReservedMemExecutable", config.reserved_executable, 0, 1},
        {"UserRegionSize", config.user_region_size, 0, size_max, page},
        {"MiscSelect", config.misc_select, 0, UINT32_MAX},
        {"MiscMask", config.misc_mask, 0, UINT32_MAX},
        {"PKRU", config.pkru, 0, feature_if_available},
        {"AMX", config.amx, 0, feature_if_available},
        {"EnableAEXNotify", config.aex_notify, 0, 1},
        {"EnableKSS", config.kss, 0, 1},
        {"ISVFAMILYID_L", config.family_id[0], 0, UINT64_MAX},
        {"ISVFAMILYID_H", config.family_id[1], 0, UINT64_MAX},
        {"ISVEXTPRODID_L", config.extended_product_id[0], 0, UINT64_MAX},
        {"ISVEXTPRODID_H", config.extended_product_id[1], 0, UINT64_MAX},
        {"ELRangeStartAddress", config.elrange_start, 0, UINT64_MAX, page},
        {"ELRangeSize", config.elrange_size, page, UINT64_MAX, page},
        {"EnclaveImageAddress", config.image_address, page, UINT64_MAX, page},
    };
}

class ConfigReader {
public:
    ConfigReader(std::string_view xml, const std::string &name) : xml_(xml), name_(name) {}

    Config read() {
        read_document();
        apply_dependent_defaults();
        check_sizes();
        check_features();
        check_elrange();
        return config_;
    }

private:
    [[noreturn]] void reject(size_t line, const std::string &cause) const {
        fail(SGX_ERROR_INVALID_PARAMETER, "{}:{}: {}", name_, line, cause);
    }

    size_t line_at(ptrdiff_t offset) const { return 1 + std::ranges::count(xml_.substr(0, offset), '\n'); }

    const Tag &tag_of(const uint64_t &value) const {
        return *std::ranges::find_if(tags_, [&](const Tag &tag) { return &tag.value == &value; });
    }

    bool given(const uint64_t &value) const { return tag_of(value).line != 0; }

    void read_document() {
        if (const size_t zero = xml_.find('\0'); zero != std::string_view::npos)
            reject(line_at(zero), "the file is binary or UTF-16; save it as UTF-8");
        pugi::xml_document document;
        const auto result = document.load_buffer(
            xml_.data(), xml_.size(), pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
        if (!result)
            reject(line_at(result.offset), format("malformed XML: {}", result.description()));

        const pugi::xml_node root = document.child(root_name);
        if (!root)
            reject(line_at(document.document_element().offset_debug()),
                   format("the outermost element must be <{}>", root_name));
        for (const pugi::xml_node element : root.children())
            if (element.type() == pugi::node_element)
                read_element(element);
    }

    void read_element(pugi::xml_node element) {
        const size_t line = line_at(element.offset_debug());
        const auto tag = std::ranges::find_if(
            tags_, [&](const Tag &candidate) { return strcasecmp(candidate.name, element.name()) == 0; });
        if (tag == tags_.end())
            reject(line, format("unknown tag <{}>", element.name()));
        if (std::string_view(tag->name) != element.name())
            reject(line, format("unknown tag <{}>; write <{}>", element.name(), tag->name));
        if (tag->line != 0)
            reject(line, format("{} was already given on line {}", tag->name, tag->line));
        if (element.first_attribute() || !element.text() || element.first_child() != element.last_child())
            reject(line, format("{} takes one number and nothing else", tag->name));
        tag->line = line;
        read_value(*tag, element.text().get());
    }

    void read_value(Tag &tag, const char *text) const {
        // Quirk: as in C, a leading zero means octal.
        char *end = nullptr;
        errno = 0;
        tag.value = std::strtoull(text, &end, 0);
        if (end == text || *end != '\0' || std::string_view(text).find('-') != std::string_view::npos)
            reject(tag.line, format("{} is \"{}\", not a number such as 4096 or 0x1000", tag.name, text));
        if (errno != 0 || tag.value < tag.min || tag.value > tag.max)
            reject(tag.line, format("{} is {}, outside {:#x} to {:#x}", tag.name, text, tag.min, tag.max));
        if (tag.value % tag.unit != 0)
            reject(tag.line, format("{} is {}, not a multiple of {:#x}", tag.name, text, tag.unit));
    }

    void apply_dependent_defaults() {
        for (RegionSizes *region : {&config_.heap, &config_.reserved})
            if (!given(region->init))
                region->init = region->max;
        if (!given(config_.tcs_max_count))
            config_.tcs_max_count = config_.tcs_count;
    }

    void require_order(const uint64_t &lower, const uint64_t &upper) const {
        const auto describe = [](const Tag &tag) {
            return format("{} ({:#x}{})", tag.name, tag.value, tag.line == 0 ? " by default" : "");
        };
        if (lower > upper)
            reject(std::max(tag_of(lower).line, tag_of(upper).line),
                   format("{} exceeds {}", describe(tag_of(lower)), describe(tag_of(upper))));
    }

    void require(const uint64_t &value, bool condition, std::string_view need) const {
        if (!condition)
            reject(tag_of(value).line, format("{} {}", tag_of(value).name, need));
    }

    void check_sizes() const {
        require_order(config_.stack_min, config_.stack_max);
        for (const RegionSizes *region : {&config_.heap, &config_.reserved}) {
            require_order(region->min, region->max);
            require_order(region->min, region->init);
            require_order(region->init, region->max);
        }
        require_order(config_.tcs_count, config_.tcs_max_count);
        require_order(config_.tcs_min_pool, config_.tcs_max_count);
    }

    void check_features() const {
        require(config_.launch_key, config_.launch_key == 0 || config_.hardware_version != 0, "needs HW");
        require(config_.hardware_version, config_.hardware_version == 0 || config_.launch_key != 0,
                "is only for launch enclaves, which set LaunchKey");
        require(config_.user_region_size,
                config_.user_region_size == 0 ||
                    (config_.misc_select & config_.misc_mask & NSGX_MISC_EXINFO) != 0,
                "needs bit 0 set in both MiscSelect and MiscMask");
        for (const uint64_t *id : {config_.family_id, config_.extended_product_id})
            for (size_t half = 0; half < 2; half++)
                require(id[half], id[half] == 0 || config_.kss != 0, "needs EnableKSS");
    }

    void check_elrange() const {
        if (config_.elrange_size == 0) {
            for (const uint64_t *address : {&config_.image_address, &config_.elrange_start})
                require(*address, !given(*address), "needs ELRangeSize");
            return;
        }
        require(config_.elrange_size, std::has_single_bit(config_.elrange_size), "must be a power of two");
        require(config_.elrange_start, config_.elrange_start % config_.elrange_size == 0,
                "must be a multiple of ELRangeSize");
        require_order(config_.elrange_start, config_.image_address);
    }

    std::string_view xml_;
    const std::string &name_;
    Config config_;
    std::vector<Tag> tags_ = tags_of(config_);
};

} // namespace

bool Config::has_dynamic_block() const {
    const bool can_grow = heap.min != heap.max || reserved.min != reserved.max || stack_min != stack_max ||
                          tcs_max_count != 1 + pooled_thread_count() || user_region_size != 0;
    // An enclave that grows must learn the address of a page fault.
    return can_grow && (misc_select & NSGX_MISC_EXINFO) != 0;
}

bool Config::has_static_block() const {
    return !has_dynamic_block() || (misc_mask & NSGX_MISC_EXINFO) == 0;
}

Config parse_config(std::string_view xml, const std::string &name) {
    return ConfigReader(xml, name).read();
}

std::vector<std::string_view> unreachable_limits(const Config &config) {
    std::vector<std::string_view> tags;
    if (config.has_dynamic_block())
        return tags;
    if (config.heap.max > config.heap.init)
        tags.emplace_back("HeapMaxSize");
    if (config.reserved.max > config.reserved.init)
        tags.emplace_back("ReservedMemMaxSize");
    if (config.tcs_max_count > config.tcs_count)
        tags.emplace_back("TCSMaxNum");
    return tags;
}

} // namespace nsgx
