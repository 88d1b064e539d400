#pragma once

namespace bench {

/// Compares each of `workloads` (workload.h) in both modes with its native copy.
void compare_workloads();

} // namespace bench
