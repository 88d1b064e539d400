// The real compiler, and the SDK's files that it is pointed at.
#pragma once

#include "cli/cc/command_line.hpp"

namespace nsgx {

class Toolchain {
public:
    /// `chosen` may be empty. Throws Error if there is no compiler.
    Toolchain(const std::string &chosen, bool is_cxx);

    const std::string &compiler() const { return compiler_; }
    std::string in_sdk(const std::string &path) const { return sdk_ + "/" + path; }

    /// The compiler with `words`, and the flags that compile them against the enclave's headers.
    Words compile_command(const Words &words, bool has_cxx_sources) const;

    /// `words`, with the runtime's libraries and the linker's flags around them.
    Words with_runtime(const Words &words) const;

private:
    std::string sdk_;
    std::string compiler_;
    bool is_cxx_;
    bool is_clang_;
};

/// Runs a command with no shell, and gives its status as a shell would. Throws Error if it cannot start.
int run_command(const Words &command);

} // namespace nsgx
