#pragma once

#include <cstddef>
#include <cstdint>

namespace nsgx::edl {

/// Of one file, before and after preprocessing.
constexpr size_t max_source_size = size_t{4} << 20;

/// Of imports within imports, and of structures held by value within structures.
constexpr size_t max_nesting = 64;

/// Of ECALLs, of OCALLs, of one function's parameters and of one type's members.
constexpr size_t max_list_length = 4096;

/// Of one array, all dimensions together; and of the pointers that a deep copy follows in one structure.
constexpr uint64_t max_elements = uint64_t{1} << 32;

} // namespace nsgx::edl
