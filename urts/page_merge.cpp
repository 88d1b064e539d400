#include "urts/page_merge.hpp"

#include "cell/system.h"

#include <bit>

namespace nsgx {
namespace {

/// 0xff in each byte where the two differ.
uint64_t differing_bytes(uint64_t first, uint64_t second) {
    constexpr uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    const uint64_t difference = first ^ second;
    const uint64_t high_bits = (((difference & low_bits) + low_bits) | difference) & ~low_bits;
    return (high_bits >> 7) * 0xff;
}

} // namespace

MergeOutcome merge_page(const PageWords &source, PageWords &twin, PageWords &destination) {
    MergeOutcome outcome;
    for (std::size_t index = 0; index < twin.size(); index++) {
        const uint64_t wanted = NSGX_READ_ONCE(source[index]), agreed = twin[index];
        if (wanted == agreed)
            continue;
        const uint64_t mask = differing_bytes(wanted, agreed);
        uint64_t found = NSGX_READ_ONCE(destination[index]);
        if (mask == UINT64_MAX)
            NSGX_WRITE_ONCE(destination[index], wanted);
        else
            while (!__atomic_compare_exchange_n(&destination[index], &found,
                                                (found & ~mask) | (wanted & mask), true, __ATOMIC_RELAXED,
                                                __ATOMIC_RELAXED))
                continue;
        twin[index] = wanted;

        outcome.changed = true;
        if (found != agreed)
            if (const uint64_t clash = mask & differing_bytes(found, agreed) & differing_bytes(found, wanted))
                outcome.conflict = static_cast<int>(index * 8) + std::countr_zero(clash) / 8;
    }
    return outcome;
}

bool refresh_page(const PageWords &source, PageWords &destination) {
    if (source == destination)
        return false;
    for (std::size_t index = 0; index < source.size(); index++)
        NSGX_WRITE_ONCE(destination[index], source[index]);
    return true;
}

} // namespace nsgx
