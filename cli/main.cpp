#include "cli/commands.hpp"

#include <cstdio>
#include <string_view>

namespace {

constexpr const char *usage = R"(usage: nsgx COMMAND

  info       what this machine offers an enclave, and what protection that gives
  --version
  --help

example: NSGX_MODE=shared nsgx info
)";

} // namespace

int main(int argc, char **argv) {
    const std::string_view command = argc > 1 ? argv[1] : "";
    if (const std::string_view last = argv[argc - 1]; last == "--help" || last == "-h") {
        std::fputs(usage, stdout);
        return 0;
    }
    if (argc == 2 && command == "--version") {
        std::puts("nsgx " NSGX_VERSION);
        return 0;
    }
    if (argc == 2 && command == "info")
        return nsgx::run_info();
    if (argc > 1)
        std::fprintf(stderr, "nsgx: unexpected '%s'\n", argv[argc - 1]);
    std::fputs(usage, stderr);
    return 2;
}
