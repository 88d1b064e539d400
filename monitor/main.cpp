// nsgx-monitor: measures enclaves, starts their cells and holds their keys. libsgx_urts starts one for
// each app that needs it.
#include "abi/monitor.h"
#include "monitor/cell_process.hpp"
#include "monitor/monitor.hpp"
#include "support/error.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

namespace nsgx {
namespace {

void prepare_process() {
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || fcntl(NSGX_SESSION_FD, F_SETFD, FD_CLOEXEC) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "take over the session");
    reserve_cell_descriptors();

    // The monitor ends with its app. A SIGTERM to the whole service must leave the app time to seal its
    // state.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    signal(SIGCHLD, SIG_DFL);

    // Each creation copies a file. Fresh pages for that would take longer than the copying.
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);

    // Each enclave takes three descriptors, and its shared memory is large, sparse files.
    for (const auto resource : {RLIMIT_NOFILE, RLIMIT_FSIZE}) {
        rlimit limit{};
        getrlimit(resource, &limit);
        limit.rlim_cur = limit.rlim_max;
        setrlimit(resource, &limit);
    }
}

[[noreturn]] void run(const std::filesystem::path &program) {
    prepare_process();
    const std::string folder = state_folder();
    Attestation attestation(RootSettings::from_environment());
    const auto load_root = [&] { return attestation.tie_to_platform(load_root_key(folder)); };
    Monitor monitor{std::filesystem::absolute(program).replace_filename("nsgx-cell"), folder,
                    NSGX_LEVEL_PROCESS, Keys(load_root), attestation};
    if (chdir("/") != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "leave the app's folder");
    serve_session(monitor, Descriptor(NSGX_SESSION_FD));
    // A thread may still be measuring, so nothing may be destroyed.
    _exit(0);
}

} // namespace
} // namespace nsgx

int main(int argc, char **argv) {
    const std::string_view option = argc == 2 ? argv[1] : "";
    if (option == "--version") {
        std::puts("nsgx-monitor " NSGX_VERSION);
        return 0;
    }
    if (option != "--on-demand") {
        std::puts(
            "nsgx-monitor measures enclaves and holds their keys. libsgx_urts starts it when it is needed.\n"
            "To see what it offers on this machine, run: nsgx info");
        return option == "--help" ? 0 : 2;
    }
    try {
        nsgx::run(argv[0]);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "nsgx-monitor: %s\n", error.what());
        return 1;
    }
}
