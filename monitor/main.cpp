// nsgx-monitor: measures enclaves, starts their cells and holds their keys. libsgx_urts starts one for
// each app that needs it, unless one runs as a service.
#include "monitor/monitor.hpp"
#include "monitor/service/service.hpp"
#include "support/error.hpp"
#include "support/valgrind.hpp"

#include <fcntl.h>

#include <cstdio>
#include <filesystem>

namespace nsgx {
namespace {

[[noreturn]] void run_on_demand(const std::filesystem::path &program) {
    if (fcntl(NSGX_SESSION_FD, F_SETFD, FD_CLOEXEC) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "take over the session");
    prepare_monitor_process();
    Monitor monitor(NSGX_LEVEL_PROCESS, std::filesystem::absolute(program).replace_filename("nsgx-cell"),
                    RootSettings::from_environment());
    // Only a libsgx_urts that knows neither the variable nor the service gets here with this.
    if (const char *required = std::getenv("NSGX_REQUIRE");
        required && std::string_view(required) == "service")
        monitor.refusal = "NSGX_REQUIRE is service, but this app's libsgx_urts is too old to use the service";
    if (valgrind::is_running())
        monitor.refusal =
            "the monitor and its cells cannot run under Valgrind; add --trace-children-skip='*/nsgx-*'";
    if (chdir("/") != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "leave the app's folder");
    serve_session(monitor, Descriptor(NSGX_SESSION_FD),
                  std::make_shared<Account>(Limits::of_an_app(), "an app"));
    // A thread may still be measuring, so nothing may be destroyed.
    _exit(0);
}

} // namespace
} // namespace nsgx

int main(int argc, char **argv) {
    const std::string_view option = argc > 1 ? argv[1] : "", last = argv[argc - 1];
    if (option == "--version") {
        std::puts("nsgx-monitor " NSGX_VERSION);
        return 0;
    }
    try {
        if (option == "--on-demand" && argc == 2)
            nsgx::run_on_demand(argv[0]);
        if (option == "--service" && last != "--help")
            nsgx::run_service(nsgx::parse_service_options({argv + 2, argv + argc}));
        std::fputs(nsgx::service_usage().c_str(), last == "--help" ? stdout : stderr);
        return last == "--help" ? 0 : 2;
    } catch (const nsgx::Error &error) {
        std::fprintf(stderr, "nsgx-monitor: %s\n", error.what());
        return error.status() == SGX_ERROR_INVALID_PARAMETER ? 2 : 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "nsgx-monitor: %s\n", error.what());
        return 1;
    }
}
