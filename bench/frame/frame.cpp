#include "frame.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>

namespace bench {
namespace {

bool is_quick = false;

int decimals_for(double value) {
    return std::abs(value) >= 100 ? 0 : std::abs(value) >= 10 ? 1 : 2;
}

} // namespace

size_t scaled(size_t count) {
    return is_quick ? count / 100 + 1 : count;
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
    const auto middle = samples.begin() + samples.size() / 2;
    std::nth_element(samples.begin(), middle, samples.end());
    return *middle;
}

double seconds_of(const std::function<void()> &action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void heading(const std::string &text) {
    std::printf("\n%s\n", text.c_str());
}

void row(const std::string &name, double value, const char *unit, std::optional<Target> target) {
    std::printf("  %-52s %10.*f %-9s", name.c_str(), decimals_for(value), value, unit);
    if (target && !is_quick) {
        const bool is_ceiling = target->kind == Target::at_most;
        std::printf(" %s %.*f: %s", is_ceiling ? "at most" : "at least", decimals_for(target->limit),
                    target->limit,
                    (is_ceiling ? value <= target->limit : value >= target->limit) ? "met" : "MISSED");
    }
    std::printf("\n");
    std::fflush(stdout);
}

} // namespace bench

int main(int argc, char **argv) {
    bench::is_quick = argc == 2 && std::string_view(argv[1]) == "--quick";
    // Leave the user's own root key alone.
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
