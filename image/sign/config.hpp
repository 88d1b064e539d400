// An enclave's configuration: the XML file of Intel's SDK 2.20, with its defaults and rules.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nsgx {

/// A region has `min` bytes at all times, `init` without dynamic memory, and can grow to `max` with it.
struct RegionSizes {
    uint64_t min = 0;
    uint64_t init = 0;
    uint64_t max = 0;
};

/// Values of PKRU and AMX.
enum FeatureChoice : uint64_t {
    feature_disabled,
    feature_required,
    feature_if_available
};

struct Config {
    uint64_t product_id = 0;
    uint64_t isv_svn = 0;
    uint64_t release_type = 0;
    uint64_t intel_signed = 0;
    uint64_t provision_key = 0;
    uint64_t launch_key = 0;
    uint64_t hardware_version = 0;
    uint64_t disable_debug = 0;

    uint64_t tcs_count = 1;
    uint64_t tcs_max_count = 1;
    uint64_t tcs_min_pool = 1;
    uint64_t tcs_policy = 1;

    uint64_t stack_min = 8 << 10;
    uint64_t stack_max = 256 << 10;
    RegionSizes heap = {4 << 10, 16 << 20, 16 << 20};
    RegionSizes reserved;
    uint64_t reserved_executable = 0;
    uint64_t user_region_size = 0;

    uint64_t misc_select = 0;
    uint64_t misc_mask = UINT32_MAX;
    uint64_t pkru = feature_disabled;
    uint64_t amx = feature_disabled;
    uint64_t aex_notify = 0;

    uint64_t kss = 0;
    uint64_t family_id[2] = {}; ///< low half first
    uint64_t extended_product_id[2] = {};

    uint64_t image_address = 0;
    uint64_t elrange_start = 0;
    uint64_t elrange_size = 0; ///< zero for none

    /// Threads that stay loaded beside the first when dynamic memory is in use.
    uint64_t pooled_thread_count() const { return std::min(tcs_min_pool, tcs_count - 1); }

    /// Which metadata blocks the file gets: at least one of the two.
    bool has_dynamic_block() const;
    bool has_static_block() const;
};

/// Throws Error as "NAME:LINE: cause".
Config parse_config(std::string_view xml, const std::string &name);

/// The tags whose values cannot take effect, because the configuration turns dynamic memory off.
std::vector<std::string_view> unreachable_limits(const Config &config);

} // namespace nsgx
