// What each fuzzer supplies, and what driver.cpp gives it.
#pragma once

#include "support/bytes.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

namespace nsgx::fuzz {

/// Valid inputs to start from. The driver insists that each is accepted, so a change of format cannot leave
/// a fuzzer stuck at the first check unnoticed.
std::vector<Bytes> seeds();

/// Whether the code accepted the input. Throwing Error is a refusal too; any other exception is a finding.
bool exercise(ByteView input);

/// Reports a finding unless the promise holds.
void require(bool holds, const char *promise);

/// A path in this process's own temporary folder.
std::string scratch_path(const std::string &name);
std::string write_scratch(const std::string &name, ByteView content);

/// A file of the source tree.
Bytes sample(const std::string &path);

inline Bytes copy_of(ByteView bytes) {
    return {bytes.begin(), bytes.end()};
}

/// What is missing reads as zeros.
template <typename Record>
Record record_from(ByteView bytes) {
    Record record{};
    std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof record), reinterpret_cast<uint8_t *>(&record));
    return record;
}

/// An input can hold several messages or files. Binary ones each follow their size, and texts are parted by
/// form feeds. These take the first from `input`, which may be empty.
ByteView take_part(ByteView &input);
std::string_view take_text(ByteView &input);
Bytes join_parts(const std::vector<ByteView> &parts);

} // namespace nsgx::fuzz
