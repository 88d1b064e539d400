// A file in memory that several of one app's cells map, and that its user pays for once.
//
// Nothing shows whether a cell has let go of a file. So when no honest one needs it any longer it is emptied,
// which a cell cannot undo.
#pragma once

#include "abi/monitor.h"
#include "monitor/account.hpp"
#include "support/descriptor.hpp"

#include <memory>
#include <vector>

namespace nsgx {

/// A file and what is paid for it. No cell can make this wait, so a meter may hold it, even last.
class ChargedFile {
public:
    ChargedFile(Account &account, const char *name, uint64_t size, uint64_t promised);

    int descriptor() const { return file_.get(); }

    /// Charges what it holds now, or what was promised. False if that passes the limit.
    bool is_within_limit();

private:
    const uint64_t promised_;
    Charge bytes_;
    std::mutex mutex_;
    Descriptor file_;
};

/// Safe to share between the threads of one app, which have one table of descriptors. Sealing and destroying
/// it wait for every write that a cell has begun.
class SharedFile {
public:
    /// Sparse, and charged for `promised` bytes even before they are touched. Throws Error.
    SharedFile(Account &account, const char *name, uint64_t size, uint64_t promised = 0);
    SharedFile(const SharedFile &) = delete;
    ~SharedFile();

    int descriptor() const { return file_->descriptor(); }

    /// It lasts until the file has been emptied.
    std::weak_ptr<ChargedFile> for_meter() const { return file_; }

    /// From now on it can be changed only through a shared mapping that is there already. Throws Error.
    void seal();

private:
    const std::shared_ptr<ChargedFile> file_;
};

/// Includes what is in swap, and what was written and never mapped. Throws Error.
uint64_t allocated_size(const Descriptor &file);

/// False if the cell has gone, or has not read its last reply: descriptors that are on their way count
/// against a limit that all clients share.
bool send_to_cell(const Descriptor &socket, const nsgx_cell_reply &reply, const std::vector<int> &files = {});

} // namespace nsgx
