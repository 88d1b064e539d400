// nsgx-cc and nsgx-c++: one program under two names.
#include "cli/cc/program.hpp"

#include <cstdio>
#include <exception>
#include <string_view>

int main(int argc, char **argv) {
    using namespace nsgx;
    const bool is_cxx = std::string_view(argv[0]).ends_with("++");
    try {
        CommandLine line = parse_command_line({argv + 1, argv + argc});
        if (line.options.wants_help)
            return std::fputs(compiler_usage, stdout) < 0;
        const Toolchain toolchain(line.options.compiler, is_cxx);
        if (line.makes_program)
            return make_program(line, toolchain);
        if (line.has_sources)
            return run_command(toolchain.compile_command(line.words, line.has_cxx_sources));
        line.words.insert(line.words.begin(), toolchain.compiler());
        return run_command(line.words);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s: error: %s\n", is_cxx ? "nsgx-c++" : "nsgx-cc", error.what());
        return 1;
    }
}
