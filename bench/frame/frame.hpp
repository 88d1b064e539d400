// What benchmarks share. Each defines bench::run; this supplies main.
#pragma once

#include <sgx_urts.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace bench {

void run();

/// With --quick, only results are checked; times mean nothing.
bool is_quick();

/// With --peer, the program was built on another SDK, which has no modes.
bool is_peer();

/// With --quick, a hundredth of `count`: enough to see that the benchmark works.
size_t scaled(size_t count);

/// Ends the benchmark unless the status is success, or the condition true.
void require(sgx_status_t status, const char *what);
void require(bool condition, const char *what);

/// A release enclave.
sgx_enclave_id_t create(const char *path);

double median(std::vector<double> samples);
double seconds_of(const std::function<void()> &action);

/// The TSC. The compiler's header for this would take longer to compile than a benchmark.
inline uint64_t ticks() {
    return __builtin_ia32_rdtsc();
}

/// The median over `count` calls, in TSC cycles.
template <typename Action>
double median_cycles(size_t count, Action &&action) {
    std::vector<double> samples(count);
    for (double &sample : samples) {
        unsigned cpu = 0;
        const uint64_t start = __builtin_ia32_rdtscp(&cpu);
        action();
        sample = static_cast<double>(__builtin_ia32_rdtscp(&cpu) - start);
    }
    return median(std::move(samples));
}

struct Target {
    enum {
        at_most,
        at_least,
        at_most_peer ///< the limit is what another SDK takes, if the suite measures one
    } kind;
    double limit = 0;
};

/// A median, and the range that holds the true one with 95% confidence.
struct Estimate {
    double value, low, high;
};

Estimate estimate(std::vector<double> samples);

void heading(const std::string &text);

/// One figure. A missed target is marked, and is no failure.
void row(const std::string &name, double value, const char *unit, std::optional<Target> target = {});

/// The same, for one of several sides that do the same work, such as a mode.
void row(const std::string &name, const std::string &side, Estimate figure, const std::string &unit,
         std::optional<Target> target = {});

} // namespace bench
