// A file in memory that several of one app's cells map, and that its user pays for once.
//
// Nothing shows whether a cell has let go of a file. So when no honest one needs it any longer it is emptied,
// which a cell cannot undo.
#pragma once

#include "abi/monitor.h"
#include "monitor/account.hpp"
#include "support/descriptor.hpp"

#include <vector>

namespace nsgx {

/// Safe to share between the threads of one app, which have one table of descriptors.
class SharedFile {
public:
    /// Sparse, and charged for `promised` bytes even before they are touched. Throws Error.
    SharedFile(Account &account, const char *name, uint64_t size, uint64_t promised = 0);
    ~SharedFile();

    int descriptor() const { return file_.get(); }

    /// From now on nobody can change it. Throws Error if somebody has it mapped for writing.
    void seal();

    /// Charges what it has grown to. False if that passes the limit.
    bool is_within_limit();

private:
    Charge bytes_;
    std::mutex mutex_;
    Descriptor file_;
};

/// Includes what is in swap, and what was written and never mapped. Throws Error.
uint64_t allocated_size(const Descriptor &file);

/// False if the cell has gone, or has not read its last reply: descriptors that are on their way count
/// against a limit that all clients share.
bool send_to_cell(const Descriptor &socket, const nsgx_cell_reply &reply, const std::vector<int> &files = {});

} // namespace nsgx
