// nsgx run. It becomes the launcher, so that signals and the exit status need no go-between.
#include "cli/commands.hpp"
#include "support/error.hpp"
#include "urts/settings.hpp"

#include <unistd.h>

#include <cstdio>
#include <vector>

namespace nsgx {

int run_program(int argc, char **argv) {
    const std::string_view first = argc > 1 ? argv[1] : "";
    const int program = first == "--" ? 2 : 1;
    if (program >= argc || (program == 1 && first.starts_with('-'))) {
        const bool wants_help = first == "--help" || first == "-h";
        std::fputs("usage: nsgx run [--] PROGRAM [ARGUMENT...]\n\n"
                   "Runs a program from nsgx-cc with this SDK. PROGRAM is a path.\n\n"
                   "example: nsgx run ./server --port 8443\n",
                   wants_help ? stdout : stderr);
        return wants_help ? 0 : 2;
    }
    std::string launcher = find_sdk_program("nsgx-run");
    std::vector<char *> arguments = {launcher.data(), argv[program]};
    arguments.insert(arguments.end(), argv + program, argv + argc + 1);
    execv(launcher.c_str(), arguments.data());
    fail_errno(SGX_ERROR_UNEXPECTED, "run " + launcher);
}

} // namespace nsgx
