// nsgx-cc and nsgx-c++: one program under two names.
#include "cli/cc/program.hpp"

#include <cstdio>
#include <exception>
#include <string_view>

int main(int argc, char **argv) {
    using namespace nsgx;
    const bool is_cxx = std::string_view(argv[0]).ends_with("++");
    const char *name = is_cxx ? "nsgx-c++" : "nsgx-cc";
    const std::string_view only_argument = argc == 2 ? argv[1] : "";
    try {
        CommandLine line = parse_command_line({argv + 1, argv + argc});
        if (line.options.wants_help || only_argument == "--help")
            return std::fputs(compiler_usage, stdout) < 0;
        const Toolchain toolchain(line.options.compiler, is_cxx);
        if (line.makes_program)
            return make_program(line, toolchain);
        if (line.has_sources)
            return run_command(toolchain.compile_command(line.words, line.has_cxx_sources));
        line.words.insert(line.words.begin(), toolchain.compiler());
        const int status = run_command(line.words);
        // Last, since build systems tell compilers apart by the first line.
        if (only_argument == "--version")
            std::printf("%s (NestedSGX) " NSGX_VERSION "\n", name);
        return status;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s: error: %s\n", name, error.what());
        return 1;
    }
}
