// The same work on several sides, in short slices that take turns, so that all sides meet the same noise.
#pragma once

#include "frame.hpp"

namespace bench {

/// A mode, or a baseline such as native code or a floor.
struct Side {
    std::string name;
    bool is_baseline = false;
    sgx_enclave_id_t enclave = 0;
};

/// `isolated` and `shared`, or only `peer` on another SDK; after the baseline, if one is named.
std::vector<Side> modes(const char *baseline = nullptr);

/// A release enclave in that mode.
sgx_enclave_id_t create(const char *path, const Side &mode);

/// One enclave in each mode.
class Enclaves {
public:
    explicit Enclaves(const char *path);
    Enclaves(const Enclaves &) = delete;
    ~Enclaves();

    std::vector<Side> sides(const char *baseline = nullptr) const;

private:
    std::vector<Side> sides_;
};

struct Comparison {
    std::string name;
    std::string unit;
    /// If set, the figure is a rate: this, divided by a slice's cost. Otherwise it is the cost.
    double amount = 0;
    /// Rounds go on until both are reached.
    double seconds = 0.1;
    size_t rounds = 7;

    std::optional<Target> target{};
    /// Limits on a mode's cost, against the baseline's in the same round. With `most_over` the difference is
    /// reported, and otherwise the ratio.
    std::optional<double> most_times{};
    std::optional<double> most_over{};
};

/// Runs `slice`, which returns its cost, once for each side in each round, and reports the medians. A
/// round before those warms up. A quick run has just one round.
void compare(const Comparison &comparison, const std::vector<Side> &sides,
             const std::function<double(const Side &)> &slice);

} // namespace bench
