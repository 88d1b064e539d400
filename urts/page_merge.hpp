// Three-way merges of one page between the app, the window that the enclave sees, and the twin: a copy of
// what the two last agreed on. Either side may be writing meanwhile, so both are written only by aligned
// words, and only the bytes that the other side changed are altered.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace nsgx {

using PageWords = std::array<uint64_t, 512>;

/// A bit for each word of a page.
using WordSet = std::array<uint64_t, 8>;

struct MergeOutcome {
    WordSet carried{};
    int conflict = -1; ///< the offset of a byte that both sides changed; the source wins
};

/// Carries into `destination` and `twin` each byte in which `source` differs from `twin`.
MergeOutcome merge_page(const PageWords &source, PageWords &twin, PageWords &destination);

/// For a destination that nobody else writes, and so needs no twin.
void refresh_page(const PageWords &source, PageWords &destination);

} // namespace nsgx
