#include "frame.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>

namespace bench {
namespace {

constexpr const char *bounds[] = {"at most", "at least", "at most peer"};

bool quick = false;
bool peer = false;
std::string current_heading;

int decimals_for(double value) {
    return std::abs(value) >= 100 ? 0 : std::abs(value) >= 10 ? 1 : std::abs(value) >= 2 ? 2 : 3;
}

/// For suite/records.py: nine fields, each ended by a NUL, so that any text may stand in them. The file is
/// opened each time because forked children write to it too.
void record(const std::string &name, const std::string &side, Estimate figure, const std::string &unit,
            std::optional<Target> target) {
    const char *path = getenv("NSGX_BENCH_RECORDS");
    if (!path)
        return;
    FILE *file = std::fopen(path, "ae");
    require(file != nullptr, "cannot open the file that NSGX_BENCH_RECORDS names");
    const char *bound = target ? bounds[target->kind] : "";
    for (const char *text : {current_heading.c_str(), name.c_str(), unit.c_str(), side.c_str(), bound})
        std::fprintf(file, "%s%c", text, 0);
    for (const double number : {target ? target->limit : 0, figure.value, figure.low, figure.high})
        std::fprintf(file, "%.9g%c", number, 0);
    require(std::fclose(file) == 0, "cannot write the file that NSGX_BENCH_RECORDS names");
}

} // namespace

bool is_quick() {
    return quick;
}

bool is_peer() {
    return peer;
}

size_t scaled(size_t count) {
    return quick ? count / 100 + 1 : count;
}

void require(bool condition, const char *what) {
    if (!condition)
        throw std::runtime_error(what);
}

void require(sgx_status_t status, const char *what) {
    if (status != SGX_SUCCESS)
        throw std::runtime_error(std::string(what) + " gave status " + std::to_string(status));
}

sgx_enclave_id_t create(const char *path) {
    sgx_enclave_id_t id = 0;
    require(sgx_create_enclave(path, 0, nullptr, nullptr, &id, nullptr), path);
    return id;
}

double median(std::vector<double> samples) {
    return estimate(std::move(samples)).value;
}

Estimate estimate(std::vector<double> samples) {
    require(!samples.empty(), "there are no samples");
    std::sort(samples.begin(), samples.end());
    // How many samples fall below the true median is binomial, whatever their own distribution.
    const size_t count = samples.size();
    const auto outside = static_cast<size_t>(std::max(0.0, (count - 1.96 * std::sqrt(count) - 1) / 2));
    return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[outside],
            samples[count - 1 - outside]};
}

double seconds_of(const std::function<void()> &action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void heading(const std::string &text) {
    current_heading = text;
    std::printf("\n%s\n", text.c_str());
}

void row(const std::string &name, double value, const char *unit, std::optional<Target> target) {
    row(name, "", {value, value, value}, unit, target);
}

void row(const std::string &name, const std::string &side, Estimate figure, const std::string &unit,
         std::optional<Target> target) {
    const double value = figure.value;
    std::printf("  %-52s %-8s %10.*f %-9s", name.c_str(), side.c_str(), decimals_for(value), value,
                unit.c_str());
    if (target && target->kind != Target::at_most_peer && !quick) {
        const bool is_ceiling = target->kind == Target::at_most;
        std::printf(" %s %g: %s", bounds[target->kind], target->limit,
                    (is_ceiling ? value <= target->limit : value >= target->limit) ? "met" : "MISSED");
    }
    std::printf("\n");
    std::fflush(stdout);
    record(name, side, figure, unit, target);
}

} // namespace bench

int main(int argc, char **argv) {
    for (int index = 1; index < argc; index++) {
        const std::string_view option = argv[index];
        if (option != "--quick" && option != "--peer") {
            std::fprintf(stderr, "unknown option %s\nusage: %s [--quick] [--peer]\n", argv[index], argv[0]);
            return 2;
        }
        (option == "--quick" ? bench::quick : bench::peer) = true;
    }

    // Leave the user's own root key alone, and any monitor that runs as a service.
    setenv("NSGX_MONITOR", "on-demand", 0);
    std::string state = std::filesystem::temp_directory_path() / "nsgx-bench-XXXXXX";
    int status = 0;
    try {
        bench::require(mkdtemp(state.data()) && setenv("NSGX_STATE_DIR", state.c_str(), 1) == 0,
                       "no temporary folder");
        bench::run();
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s failed: %s\n", argv[0], error.what());
        status = 1;
    }
    std::error_code ignored;
    std::filesystem::remove_all(state, ignored);
    return status;
}
