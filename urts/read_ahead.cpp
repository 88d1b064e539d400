#include "urts/read_ahead.hpp"

#include "abi/sgx.h"

#include <algorithm>
#include <utility>

namespace nsgx {
namespace {

constexpr uint64_t page_size = NSGX_PAGE_SIZE;
constexpr uint64_t longest_loan = (1 << 20) + page_size;

} // namespace

uint64_t ReadAhead::size_for(uint64_t address, bool write) {
    auto stream = std::ranges::find_if(streams_, [&](const Stream &candidate) {
        const uint64_t latest = candidate.end - candidate.latest_size;
        return candidate.write == write && address >= latest && address <= candidate.end;
    });

    uint64_t size = page_size;
    if (stream == streams_.end()) {
        stream = streams_.begin() + next_stream_++ % streams_.size();
        stream->resumed_at = address;
    } else if (stream->crossings != crossings_) {
        // The page on which it stopped may well have been in use on both sides of the crossing.
        size = address - std::exchange(stream->resumed_at, address) + page_size;
    } else if (address == stream->end) {
        size = 2 * stream->latest_size;
    } else {
        size = stream->end - address; // the loan was shorter than asked for
    }

    size = std::min(size, longest_loan);
    *stream = {stream->resumed_at, crossings_, size, address + size, write};
    return size;
}

} // namespace nsgx
