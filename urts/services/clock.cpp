// Ties the TSC to the system's clocks.
#include "urts/services/services.hpp"

#include <cpuid.h>
#include <x86intrin.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <utility>

namespace nsgx {
namespace {

constexpr uint64_t millisecond = 1'000'000, longest_lifetime = 10 * millisecond;

/// The rate is measured over at least this long, once that has passed, and soon follows NTP's changes.
constexpr uint64_t rate_period = 500 * millisecond;

/// Whether it runs evenly and alike on all CPUs. The kernel drops it as a clock source if it finds otherwise.
bool tsc_is_a_clock() {
    unsigned registers[4] = {};
    const unsigned invariant = 1U << 8;
    __get_cpuid(0x80000007, &registers[0], &registers[1], &registers[2], &registers[3]);
    std::string source;
    std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
    return source == "tsc" || ((registers[3] & invariant) && source == "kvm-clock");
}

uint64_t nanoseconds_of(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 * millisecond + now.tv_nsec;
}

/// The best of a few tries, since an interrupt between the reads spoils one. The TSC is read last, so that
/// the enclave's time lags rather than leads.
nsgx_clock_service sample() {
    nsgx_clock_service best{};
    uint64_t shortest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        unsigned cpu = 0;
        const uint64_t before = __rdtscp(&cpu);
        const uint64_t realtime = nanoseconds_of(CLOCK_REALTIME), monotonic = nanoseconds_of(CLOCK_MONOTONIC);
        const uint64_t after = __rdtscp(&cpu);
        if (after - before < shortest) {
            shortest = after - before;
            best = {after, monotonic, realtime, 0, 0};
        }
    }
    return best;
}

} // namespace

nsgx_clock_service read_clocks() {
    static const bool is_usable = tsc_is_a_clock();
    nsgx_clock_service now = sample();
    // For each thread, so that there is no lock for a fork to leave held.
    thread_local nsgx_clock_service older = now, newer = now;
    if (now.monotonic - newer.monotonic >= rate_period)
        older = std::exchange(newer, now);

    const uint64_t span = now.monotonic - older.monotonic;
    if (!is_usable || now.tsc <= older.tsc || span < millisecond / 10)
        return now;
    const double rate = static_cast<double>(span) / static_cast<double>(now.tsc - older.tsc);
    if (rate < 0.05 || rate > 2) {
        // The TSC jumped, as it may when the machine sleeps or moves.
        older = newer = now;
        return now;
    }
    now.rate = static_cast<uint64_t>(rate * 0x1p32);
    now.lifetime = static_cast<uint64_t>(static_cast<double>(std::min(span, longest_lifetime)) / rate);
    return now;
}

} // namespace nsgx
