// nsgx_shared_alloc's memory: the end of an enclave's marshalling buffer.
#pragma once

#include "support/mapping.hpp"

#include <map>
#include <memory>

namespace nsgx {

/// Its books are private, since the enclave can write to every byte of it. Each allocation keeps it alive.
class SharedHeap {
public:
    static std::shared_ptr<SharedHeap> make(Mapping pages);
    ~SharedHeap();

    /// Throws Error if there is no room.
    static void *allocate(const std::shared_ptr<SharedHeap> &heap, size_t size);
    /// Zeroed whole pages for the runtime itself, which last as long as the heap.
    void *reserve(size_t size);

    /// Throws Error if `memory` is not an allocation of any heap.
    static void free(void *memory);

private:
    explicit SharedHeap(Mapping pages);
    void take_back(uint64_t address, uint64_t size);
    friend struct SharedHeaps;

    Mapping pages_;
    std::map<uint64_t, uint64_t> free_sizes_; ///< by address; all zero, unless the enclave strays
};

} // namespace nsgx
