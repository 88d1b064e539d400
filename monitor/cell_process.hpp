#pragma once

#include "monitor/cell_files.hpp"

#include <sys/types.h>

#include <string>

namespace nsgx {

/// A cell that this monitor started. It does not outlive this object.
class CellProcess {
public:
    /// The files must not have the numbers that the cell wants them at; see reserve_cell_descriptors.
    CellProcess(const std::string &program, const CellFiles &files);
    CellProcess(const CellProcess &) = delete;
    CellProcess &operator=(const CellProcess &) = delete;
    ~CellProcess();

    pid_t pid() const { return pid_; }

    /// Kills it if it still runs, reaps it, and says how it ended.
    std::string end();

private:
    pid_t pid_ = 0;
};

/// Occupies every free descriptor number that a cell starts with, and those of the standard streams.
void reserve_cell_descriptors();

} // namespace nsgx
