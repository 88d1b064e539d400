#pragma once

#include "support/bytes.hpp"
#include "support/descriptor.hpp"

#include <string_view>
#include <utility>

namespace nsgx {

/// Owns a range of the address space, whatever is mapped there later.
class Mapping {
public:
    Mapping() = default;
    /// mmap. `purpose` completes "cannot ..." in the Error that a failure throws.
    Mapping(uint64_t address, size_t size, int protection, int flags, int file, uint64_t offset,
            std::string_view purpose);
    Mapping(Mapping &&other) noexcept
        : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
    Mapping &operator=(Mapping &&other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        return *this;
    }
    ~Mapping();

    /// Readable and writable zero pages, which take memory only once touched.
    static Mapping anonymous(size_t size, std::string_view purpose);
    /// Inaccessible addresses that start at a multiple of `alignment`, a power of two.
    static Mapping reserve(size_t size, size_t alignment, std::string_view purpose);

    uint8_t *data() const { return data_; }
    uint64_t address() const { return reinterpret_cast<uint64_t>(data_); }
    size_t size() const { return size_; }
    ByteView bytes() const { return {data_, size_}; }

    /// Gives up the part from `offset` on, a multiple of the page size, to the result.
    Mapping split(size_t offset);
    /// Forgets the range without unmapping it.
    void abandon() { size_ = 0; }

private:
    uint8_t *data_ = nullptr;
    size_t size_ = 0;
};

/// A sparse file in memory that can be sealed.
Descriptor memory_file(const char *name, uint64_t size);

/// pwrite of all of `content`; throws Error.
void write_at(const Descriptor &file, uint64_t offset, ByteView content);

} // namespace nsgx
