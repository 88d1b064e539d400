// A compiler's command line, split into what nsgx-cc acts on and what the real compiler gets.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nsgx {

using Words = std::vector<std::string>;

/// The --nsgx- options.
struct ProgramOptions {
    std::string compiler;
    std::string policy;
    std::string key;
    uint64_t heap_size = 16ULL << 30;
    uint64_t stack_size = 8 << 20;
    uint64_t thread_count = 128;
    uint64_t product_id = 0;
    uint64_t security_version = 0;
    bool is_debug = false;
    bool prints_mrenclave = false;
    bool wants_help = false;
};

struct CommandLine {
    ProgramOptions options;
    Words words; ///< for the compiler, without what would bring in glibc or dynamic linking
    std::string output = "a.out";
    bool has_sources = false;
    bool has_cxx_sources = false;
    bool makes_program = false;
};

extern const char *const compiler_usage;

/// Reads response files too. Throws Error.
CommandLine parse_command_line(const Words &arguments);

} // namespace nsgx
