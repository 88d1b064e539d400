// Writing files so that a full disk, a limit or a kill leaves no part of one. Everything throws Error.
#pragma once

#include "support/bytes.hpp"
#include "support/descriptor.hpp"

#include <string>
#include <utility>
#include <vector>

namespace nsgx {

/// The whole content of the file at `path`, on its file system but not yet under its name. Where the file
/// system allows, it has no name at all, and so vanishes with a process that is killed.
class Draft {
public:
    Draft(std::string path, ByteView content, mode_t mode);
    Draft(const Draft &) = delete;
    ~Draft();

    void sync() const;
    void replace();
    /// Returns false, and changes nothing, if the name is taken.
    bool create();

private:
    Draft(std::string path, mode_t mode);
    const char *temporary_name();
    void require(bool succeeded) const;

    const std::string path_;
    std::string name_; ///< empty while it has none
    Descriptor file_;
};

/// replace_file for outputs that belong together: none is replaced, in their order, until all are written.
void replace_files(const std::vector<std::pair<std::string, ByteView>> &files, mode_t mode = 0666);

} // namespace nsgx
