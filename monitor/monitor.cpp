#include "monitor/monitor.hpp"

#include "monitor/cell_process.hpp"
#include "support/error.hpp"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>

namespace nsgx {

Monitor::Monitor(nsgx_level best_level, std::string cell, const RootSettings &settings)
    : level(best_level), cell_program(std::move(cell)), state_folder(settings.state_folder),
      attestation(settings),
      keys([this, settings] { return attestation.tie_to_platform(load_root_key(settings)); },
           best_level == NSGX_LEVEL_SERVICE) {}

void prepare_monitor_process() {
    if (prctl(PR_SET_DUMPABLE, 0) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "hide the monitor's memory");
    reserve_cell_descriptors();

    // An on-demand monitor ends with its app: a SIGTERM to both must leave the app time to seal its state.
    // The service picks out the signals that stop it.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    signal(SIGCHLD, SIG_DFL);

    // Each creation copies a file. Fresh pages for that would take longer than the copying.
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);

    // Each enclave takes several descriptors, and its shared memory is large, sparse files.
    for (const auto resource : {RLIMIT_NOFILE, RLIMIT_FSIZE}) {
        rlimit limit{};
        getrlimit(resource, &limit);
        limit.rlim_cur = limit.rlim_max;
        setrlimit(resource, &limit);
    }
}

} // namespace nsgx
