#pragma once

#include "edger8r/model.hpp"

namespace nsgx::edl {

struct ReadOptions {
    std::vector<std::string> search_path; ///< tried in order, before the current folder
    std::string preprocessor;             ///< see read_tokens
    std::vector<std::string> imports;     ///< taken whole, after the file's own
};

/// Reads an EDL file and everything that it imports, and numbers the calls as Intel's tool does: a file's
/// own functions first, then each import's, depth first, each function where it first comes up.
Interface read_interface(const std::string &file, const ReadOptions &options);

} // namespace nsgx::edl
