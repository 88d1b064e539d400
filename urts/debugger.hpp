// What sgx-gdb learns of an enclave: see abi/debugger.h.
#pragma once

#include "abi/debugger.h"
#include "image/image.hpp"
#include "urts/cell.hpp"

extern "C" sgx_status_t nsgx_call_marked(nsgx_debugged_call *call, sgx_status_t (*body)(void *),
                                         void *argument);

namespace nsgx {

/// Keeps an enclave on the debugger's list. The cell, the file and the name must outlive it.
class DebuggerListing {
public:
    DebuggerListing(const std::string &name, const Image &image, const Cell &cell);
    /// For a copy of that enclave.
    DebuggerListing(const std::string &name, const DebuggerListing &original, const Cell &cell);
    DebuggerListing(const DebuggerListing &) = delete;
    ~DebuggerListing() { withdraw(); }

    /// Before the cell is ended, so that a debugger does not stop the app while threads are dying.
    void withdraw();

    /// Runs an ECALL into a debug enclave, under a frame that tells which TCS it is on.
    template <typename Body>
    sgx_status_t mark_call(uint32_t slot, Body body) {
        const Mark mark(threads_[slot]);
        return nsgx_call_marked(
            &mark.call, [](void *argument) { return (*static_cast<Body *>(argument))(); }, &body);
    }

private:
    void publish(const std::string &name, const Cell &cell);

    struct Mark {
        explicit Mark(nsgx_debugged_tcs &on) : tcs(on), call{on.innermost, on.address, ++on.call_count, 0} {
            tcs.innermost = &call;
        }
        Mark(const Mark &) = delete;
        ~Mark() { tcs.innermost = call.outer; }

        nsgx_debugged_tcs &tcs;
        mutable nsgx_debugged_call call;
    };

    nsgx_debugged_enclave record_{};
    std::vector<nsgx_debugged_tcs> threads_;
};

} // namespace nsgx
