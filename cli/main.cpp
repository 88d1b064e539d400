#include "cli/commands.hpp"

#include <cstdio>
#include <exception>
#include <string_view>

namespace {

struct Command {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv);
};

constexpr Command commands[] = {
    {"info", "what this machine offers an enclave, and what protection that gives", nsgx::run_info},
    {"key", "copy the root key to another machine, so that sealed data opens there", nsgx::run_key},
    {"new", "start a CMake project with an enclave and its app", nsgx::run_new},
    {"policy", "check a program's policy, or show the one that it was linked with", nsgx::run_policy},
    {"run", "run a program from nsgx-cc", nsgx::run_program},
    {"tpm", "seal the root key to a TPM, and print what a relying party pins", nsgx::run_tpm},
};

void print_usage(std::FILE *stream) {
    std::fputs("usage: nsgx COMMAND [--help]\n"
               "       nsgx --help | --version\n\n"
               "Starts, runs and looks after SGX programs on a machine with no SGX.\n\n"
               "Commands:\n",
               stream);
    for (const Command &command : commands)
        std::fprintf(stream, "  %-10s %s\n", command.name, command.summary);
    std::fputs("\nexample: NSGX_MODE=shared nsgx info\n", stream);
}

} // namespace

int main(int argc, char **argv) {
    const std::string_view name = argc > 1 ? argv[1] : "";
    for (const Command &command : commands) {
        if (name != command.name)
            continue;
        try {
            return command.run(argc - 1, argv + 1);
        } catch (const std::exception &error) {
            std::fprintf(stderr, "nsgx %s: %s\n", command.name, error.what());
            return 1;
        }
    }
    if (name == "--help" || name == "-h") {
        print_usage(stdout);
        return 0;
    }
    if (argc == 2 && name == "--version") {
        std::puts("nsgx " NSGX_VERSION);
        return 0;
    }
    if (argc > 1)
        std::fprintf(stderr, "nsgx: unexpected '%s'\n", argv[name == "--version" ? 2 : 1]);
    print_usage(stderr);
    return 2;
}
