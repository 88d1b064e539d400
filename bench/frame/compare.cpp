#include "compare.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace bench {
namespace {

using Costs = std::vector<double>;

/// Every order of the sides comes up equally often, so that none always inherits the same one's caches.
std::vector<Costs> take_turns(const Comparison &comparison, const std::vector<Side> &sides,
                              const std::function<double(const Side &)> &slice) {
    if (!is_quick())
        for (const Side &side : sides)
            slice(side);
    std::vector<Costs> costs(sides.size());
    std::vector<size_t> order(sides.size());
    std::iota(order.begin(), order.end(), 0);
    double elapsed = 0;
    do {
        elapsed += seconds_of([&] {
            for (const size_t index : order)
                costs[index].push_back(slice(sides[index]));
        });
        std::next_permutation(order.begin(), order.end());
    } while (!is_quick() && (costs[0].size() < comparison.rounds || elapsed < comparison.seconds));
    return costs;
}

void report_against(const Comparison &comparison, const Side &side, Costs costs, const Side &baseline,
                    const Costs &baseline_costs) {
    for (size_t round = 0; round < costs.size(); round++)
        costs[round] = comparison.most_over ? costs[round] - baseline_costs[round]
                                            : costs[round] / baseline_costs[round];
    const std::optional<double> limit = comparison.most_over ? comparison.most_over : comparison.most_times;
    row(comparison.name, side.name, estimate(costs),
        (comparison.most_over ? comparison.unit + " over " : "time / ") + baseline.name,
        limit ? std::optional(Target{Target::at_most, *limit}) : std::nullopt);
}

} // namespace

std::vector<Side> modes(const char *baseline) {
    std::vector<Side> sides =
        is_peer() ? std::vector<Side>{{"peer"}} : std::vector<Side>{{"isolated"}, {"shared"}};
    if (baseline)
        sides.insert(sides.begin(), {baseline, true});
    return sides;
}

sgx_enclave_id_t create(const char *path, const Side &mode) {
    if (is_peer())
        return create(path);
    setenv("NSGX_MODE", mode.name.c_str(), 1);
    const sgx_enclave_id_t enclave = create(path);
    unsetenv("NSGX_MODE");
    return enclave;
}

Enclaves::Enclaves(const char *path) : sides_(modes()) {
    for (Side &side : sides_)
        side.enclave = create(path, side);
}

Enclaves::~Enclaves() {
    for (const Side &side : sides_)
        sgx_destroy_enclave(side.enclave);
}

std::vector<Side> Enclaves::sides(const char *baseline) const {
    std::vector<Side> sides = sides_;
    if (baseline)
        sides.insert(sides.begin(), {baseline, true});
    return sides;
}

void compare(const Comparison &comparison, const std::vector<Side> &sides,
             const std::function<double(const Side &)> &slice) {
    const std::vector<Costs> costs = take_turns(comparison, sides, slice);
    for (size_t index = 0; index < sides.size(); index++) {
        Estimate figure = estimate(costs[index]);
        if (const double amount = comparison.amount; amount != 0)
            figure = {amount / figure.value, amount / figure.high, amount / figure.low};
        row(comparison.name, sides[index].name, figure, comparison.unit,
            sides[index].is_baseline ? std::nullopt : comparison.target);
    }
    for (size_t index = 1; sides[0].is_baseline && index < sides.size(); index++)
        report_against(comparison, sides[index], costs[index], sides[0], costs[0]);
}

} // namespace bench
