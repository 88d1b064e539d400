// No memcmp or memcpy here: a sanitizer in the app would judge their reads of whole app pages.
#include "urts/page_merge.hpp"

#include "abi/system.h"

#include <emmintrin.h>

#include <algorithm>
#include <bit>

namespace nsgx {
namespace {

constexpr size_t line_words = 8;
constexpr size_t prefetch_words = 8 * line_words;

/// 0xff in each byte where the two differ.
uint64_t differing_bytes(uint64_t first, uint64_t second) {
    constexpr uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    const uint64_t difference = first ^ second;
    const uint64_t high_bits = (((difference & low_bits) + low_bits) | difference) & ~low_bits;
    return (high_bits >> 7) * 0xff;
}

bool is_same_line(const uint64_t *first, const uint64_t *second) {
    const auto equal_at = [&](size_t index) {
        return _mm_cmpeq_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i *>(first + index)),
                              _mm_loadu_si128(reinterpret_cast<const __m128i *>(second + index)));
    };
    return _mm_movemask_epi8(equal_at(0) & equal_at(2) & equal_at(4) & equal_at(6)) == 0xffff;
}

/// Stores the bytes of `wanted` that `mask` selects, all at once. Returns what the word held before.
uint64_t store_bytes(uint64_t &word, uint64_t wanted, uint64_t mask) {
    uint64_t found = NSGX_READ_ONCE(word);
    if (mask == UINT64_MAX)
        NSGX_WRITE_ONCE(word, wanted);
    else
        while (!__atomic_compare_exchange_n(&word, &found, (found & ~mask) | (wanted & mask), true,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            continue;
    return found;
}

} // namespace

MergeOutcome merge_page(const PageWords &source, PageWords &twin, PageWords &destination) {
    MergeOutcome outcome;
    for (size_t line = 0; line < twin.size(); line += line_words) {
        if (is_same_line(&source[line], &twin[line]))
            continue;
        // A locked instruction waits out its cache miss alone, so ask well ahead.
        __builtin_prefetch(&destination[std::min(line + prefetch_words, destination.size() - 1)], 1);
        uint64_t carried = 0;
        for (size_t index = line; index < line + line_words; index++) {
            const uint64_t wanted = NSGX_READ_ONCE(source[index]), agreed = twin[index];
            if (wanted == agreed)
                continue;
            const uint64_t mask = differing_bytes(wanted, agreed);
            // A clash counts even if both wrote the same: so do two that take one lock, or add one to a
            // count.
            if (const uint64_t clash = (store_bytes(destination[index], wanted, mask) ^ agreed) & mask)
                outcome.conflict = static_cast<int>(index * 8) + std::countr_zero(clash) / 8;
            twin[index] = wanted;
            carried |= 1ULL << index % 64;
        }
        outcome.carried[line / 64] |= carried;
    }
    return outcome;
}

void refresh_page(const PageWords &source, PageWords &destination) {
    for (size_t line = 0; line < source.size(); line += line_words)
        if (!is_same_line(&source[line], &destination[line]))
            for (size_t index = line; index < line + line_words; index++)
                NSGX_WRITE_ONCE(destination[index], NSGX_READ_ONCE(source[index]));
}

} // namespace nsgx
