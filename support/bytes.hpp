#pragma once

#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace nsgx {

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;

/// The bytes of a plain structure or array.
template <typename T>
ByteView bytes_of(const T &value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    return {reinterpret_cast<const uint8_t *>(&value), sizeof value};
}

/// `alignment` is a power of two.
constexpr uint64_t align_down(uint64_t value, uint64_t alignment) {
    return value & ~(alignment - 1);
}

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
    return align_down(value + alignment - 1, alignment);
}

/// Whether [offset, offset + size) lies inside [0, limit), without overflow.
constexpr bool fits(uint64_t offset, uint64_t size, uint64_t limit) {
    return offset <= limit && size <= limit - offset;
}

} // namespace nsgx
