// Guesses how much app memory an enclave is about to use, from the faults that it has taken.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace nsgx {

/// Follows a few streams of faults on ascending addresses. A stream's loans double while it keeps up with
/// them. A crossing recalls them, after which the stream gets what it used between the last two.
class ReadAhead {
public:
    /// For a fault on that page: one page or more.
    uint64_t size_for(uint64_t address, bool write);

    void note_crossing() { crossings_++; }

private:
    struct Stream {
        uint64_t resumed_at = 0; ///< its first fault after that many crossings
        uint64_t crossings = 0;
        uint64_t latest_size = 0;
        uint64_t end = 0;
        bool write = false;
    };

    std::array<Stream, 8> streams_{};
    size_t next_stream_ = 0;
    uint64_t crossings_ = 0;
};

} // namespace nsgx
