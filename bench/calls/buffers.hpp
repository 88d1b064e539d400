#pragma once

#include "compare.hpp"

/// ECALLs and OCALLs with buffers of up to 16 MiB in each direction, beside memcpy.
void compare_buffers(const bench::Enclaves &enclaves);
