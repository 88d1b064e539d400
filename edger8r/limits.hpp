#pragma once

#include <cstddef>
#include <cstdint>

namespace nsgx::edl {

/// Of one file, before and after preprocessing.
constexpr size_t max_source_size = size_t{4} << 20;

/// What the C preprocessor may take for one file: bytes of data, and seconds of processor time.
constexpr size_t max_preprocessor_memory = size_t{512} << 20;
constexpr unsigned max_preprocessor_seconds = 20;

/// Of imports within imports, of structures held by value within structures, and of an array's dimensions.
constexpr size_t max_nesting = 64;

/// Of ECALLs, of OCALLs, of one function's parameters, of one type's members, of the names in one import or
/// allow list, of included headers, and of the files that are read.
constexpr size_t max_list_length = 4096;

/// Of one name, number or file name. Generated code repeats them.
constexpr size_t max_token_size = 4096;

/// An import of some functions is sought along every path through the other imports, and each step counts.
constexpr size_t max_imports_followed = 16384;

/// Of one array, all dimensions together; and of the pointers that a deep copy follows in one structure.
constexpr uint64_t max_elements = uint64_t{1} << 32;

} // namespace nsgx::edl
