// What this machine charges for the primitives that a crossing is made of, in median TSC cycles.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

enum class Waiting {
    spinning,
    yielding,
    sleeping
};

/// Between two processes: on two CPUs when spinning, else on one.
double round_trip_floor(Waiting waiting, size_t count);

/// A #UD, handled by a signal handler and resumed.
double fault_floor(size_t count);

/// The CPUs that this process may use.
std::vector<int> usable_cpus();

/// Runs `body` in a child process that has only that CPU, as do the enclaves that it creates. Throws if it
/// fails.
void on_one_cpu(int cpu, const std::function<void()> &body);
