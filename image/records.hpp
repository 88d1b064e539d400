// Copies fixed-size records out of untrusted bytes, which may be short and need not be aligned.
#pragma once

#include "support/bytes.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

namespace nsgx {

inline std::optional<ByteView> slice(ByteView bytes, uint64_t offset, uint64_t size) {
    if (!fits(offset, size, bytes.size()))
        return std::nullopt;
    return bytes.subspan(offset, size);
}

inline bool all_zero(ByteView bytes) {
    return std::ranges::all_of(bytes, [](uint8_t byte) { return byte == 0; });
}

template <typename Record>
std::optional<Record> read_record(ByteView bytes, uint64_t offset = 0) {
    if (!fits(offset, sizeof(Record), bytes.size()))
        return std::nullopt;
    Record record;
    std::memcpy(&record, bytes.data() + offset, sizeof record);
    return record;
}

/// As many whole records as `bytes` holds.
template <typename Record>
std::vector<Record> read_records(ByteView bytes) {
    std::vector<Record> records(bytes.size() / sizeof(Record));
    if (!records.empty())
        std::memcpy(records.data(), bytes.data(), records.size() * sizeof(Record));
    return records;
}

} // namespace nsgx
