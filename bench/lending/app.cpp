// What an enclave pays for using app memory through plain pointers.
#include "frame.hpp"
#include "lending_bench_u.h"
#include "passes.h"

#include <array>
#include <utility>

namespace {

constexpr bench::Target rate_target{bench::Target::at_least, 400};
/// The time per byte of the large buffer, over that of the small one.
constexpr bench::Target growth_target{bench::Target::at_most, 1.5};

struct Pace {
    const char *name;
    size_t step_size;
};
constexpr std::array<Pace, 3> paces{
    {{"no OCALL", SIZE_MAX}, {"an OCALL every 1 MiB", 1 << 20}, {"an OCALL every 64 KiB", 64 << 10}}};

size_t steps_done = 0;

/// Every pass changes some bytes of every word, which is the most work for a merge. Every result is checked.
class Buffer {
public:
    explicit Buffer(size_t megabytes) : words_(bench::scaled(megabytes * 1'000'000 / sizeof(uint64_t))) {}

    double write_natively() {
        return rate_of([&] { fill_words(words_.data(), words_.size(), next_first(), 0); });
    }

    double read_natively() {
        return rate_of([&] { require_sum(sum_words(words_.data(), words_.size())); });
    }

    double write(sgx_enclave_id_t enclave, size_t step) {
        const double rate = rate_of([&] {
            bench::require(write_lent(enclave, words_.data(), words_.size(), step, next_first()),
                           "write_lent");
            require_steps(step);
        });
        require_sum(sum_words(words_.data(), words_.size()));
        return rate;
    }

    double read(sgx_enclave_id_t enclave, size_t step) {
        return rate_of([&] {
            uint64_t sum = 0;
            bench::require(read_lent(enclave, &sum, words_.data(), words_.size(), step), "read_lent");
            require_sum(sum);
            require_steps(step);
        });
    }

private:
    uint64_t next_first() { return ++first_; }

    double rate_of(const std::function<void()> &pass) const {
        const double seconds =
            bench::median({bench::seconds_of(pass), bench::seconds_of(pass), bench::seconds_of(pass)});
        return words_.size() * sizeof(uint64_t) / seconds / 1e6;
    }

    void require_sum(uint64_t sum) const {
        bench::require(sum == words_.size() * (words_.size() + 1) / 2 * first_, "the buffer's sum is wrong");
    }

    void require_steps(size_t step) const {
        bench::require(std::exchange(steps_done, 0) == (words_.size() - 1) / step, "OCALLs are missing");
    }

    std::vector<uint64_t> words_;
    uint64_t first_ = 0;
};

/// Returns the rates of lent memory, in the order shown.
std::vector<double> measure_passes(sgx_enclave_id_t enclave, size_t megabytes) {
    bench::heading("One pass over " + std::to_string(megabytes) + " MB of app memory");
    Buffer buffer(megabytes);
    bench::row("written by the app itself", buffer.write_natively(), "MB/s");
    bench::row("read by the app itself", buffer.read_natively(), "MB/s");
    std::vector<double> rates;
    for (const auto &[name, step_size] : paces) {
        const size_t step = step_size / sizeof(uint64_t);
        bench::row(std::string("written, ") + name, rates.emplace_back(buffer.write(enclave, step)), "MB/s",
                   rate_target);
        bench::row(std::string("read, ") + name, rates.emplace_back(buffer.read(enclave, step)), "MB/s",
                   rate_target);
    }
    return rates;
}

void measure_small_calls(sgx_enclave_id_t enclave) {
    bench::heading("An ECALL with one argument and a result");
    const size_t count = bench::scaled(50'000);
    uint64_t value = 0;
    const auto staged = [&] { bench::require(successor(enclave, &value, value), "successor"); };
    const auto from_stack = [&] {
        struct {
            uint64_t result, value;
        } ms{0, value};
        bench::require(sgx_ecall(enclave, 0, nullptr, &ms), "sgx_ecall");
        value = ms.result;
    };
    bench::row("in the marshalling buffer (our proxies)", bench::median_cycles(count, staged), "cycles");
    bench::row("on the app's stack (Intel's proxies)", bench::median_cycles(count, from_stack), "cycles");
    bench::require(value == 2 * count, "a result was lost");
}

} // namespace

void step_done() {
    steps_done++;
}

void bench::run() {
    const sgx_enclave_id_t enclave = create(NSGX_ENCLAVE_LENDING_BENCH);
    measure_small_calls(enclave);
    const std::vector<double> small = measure_passes(enclave, 50), large = measure_passes(enclave, 500);

    double growth = 0;
    for (size_t index = 0; index < small.size(); index++)
        growth = std::max(growth, small[index] / large[index]);
    heading("Linearity");
    row("time per byte at 500 MB over 50 MB, worst case", growth, "times", growth_target);
    require(sgx_destroy_enclave(enclave), "sgx_destroy_enclave");
}
