// nsgx info. It reaches a monitor as an app would, so that what it prints is what an app would get.
#include "abi/level.h"
#include "cli/commands.hpp"
#include "cli/occlum_info.hpp"
#include "support/error.hpp"
#include "urts/backend.hpp"
#include "urts/monitor_client.hpp"
#include "urts/service_client.hpp"
#include "urts/settings.hpp"

#include <cpuid.h>
#include <sched.h>
#include <sys/utsname.h>

#include <array>
#include <cstdio>

namespace nsgx {
namespace {

void print(const char *name, const std::string &value) {
    std::printf("  %-16s %s\n", name, value.c_str());
}

std::string processor_name() {
    std::array<unsigned, 13> words{};
    for (unsigned part = 0; part < 3; part++)
        __get_cpuid(0x80000002 + part, &words[4 * part], &words[4 * part + 1], &words[4 * part + 2],
                    &words[4 * part + 3]);
    const std::string name = reinterpret_cast<const char *>(words.data());
    return name.substr(0, name.find_last_not_of(' ') + 1);
}

bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

void print_machine() {
    utsname system{};
    cpu_set_t cpus{};
    uname(&system);
    sched_getaffinity(0, sizeof cpus, &cpus);
    std::puts("Machine");
    print("Processor", format("{}, {} usable", processor_name(), CPU_COUNT(&cpus)));
    print("Kernel", system.release);
    print("Intel SGX", exists("/dev/sgx_enclave") ? "present, and not used" : "none, and none is needed");
    print("AMD SEV-SNP", exists("/dev/sev-guest") ? "this is a guest" : "not a guest: no /dev/sev-guest");
}

void print_protection(nsgx_level level) {
    std::printf("\nProtection of a release enclave: level `%s`\n", nsgx_level_name(level));
    if (level == NSGX_LEVEL_NONE) {
        print("Keeps out", "nothing: the enclave lies in the app's memory");
        return;
    }
    if (level == NSGX_LEVEL_SERVICE) {
        print("Keeps out", "any code in the app; every user but root and the service's own");
        print("Does not stop", "root; the kernel; side channels");
    } else {
        print("Keeps out", "the app's stray reads and writes; other users");
        print("Does not stop",
              "code that this user chooses to run, which can read the root key; root; the kernel");
    }
    print("Debug enclaves", "level `none`, with keys of their own");
}

int print_set_up() {
    print_machine();
    try {
        const std::unique_ptr<Backend> backend = open_backend();
        const uint32_t flags = backend->plan_flags();
        const bool is_shared = (flags & NSGX_PLAN_SHARED) != 0;
        nsgx_monitor_request request{};
        request.kind = NSGX_MONITOR_DESCRIBE;
        MonitorChannel channel(request, {});
        const nsgx_monitor_reply reply = channel.receive();
        if (reply.status == SGX_ERROR_ENCLAVE_LOST && !chosen_service().empty())
            throw Error(SGX_ERROR_ENCLAVE_LOST, reply.text);
        if (reply.status == SGX_ERROR_ENCLAVE_LOST)
            fail(SGX_ERROR_ENCLAVE_LOST, "{} ended as it started; run it with --version to see why",
                 find_sdk_program("nsgx-monitor"));

        std::puts("\nNestedSGX " NSGX_VERSION);
        print("Mode", backend->describe());
        print("App memory", is_shared                   ? "all of it is shared"
                            : flags & NSGX_PLAN_LENDING ? "lent on first touch"
                                                        : "refused");
        print("Monitor", channel.describe_monitor());
        print("Root key", reply.status == SGX_SUCCESS
                              ? reply.text
                              : format("none, so sealing is refused: {}", reply.text));
        request.kind = NSGX_MONITOR_DESCRIBE_ROOT;
        const nsgx_monitor_reply root = MonitorChannel(request, {}).receive();
        print("Root of trust", root.status == SGX_SUCCESS ? root.text : format("none: {}", root.text));
        print_protection(is_shared ? NSGX_LEVEL_NONE : static_cast<nsgx_level>(reply.level));
        if (flags & NSGX_PLAN_DEVICE)
            print("Cannot vouch for", "isolation at VMPL0, or any measurement, key or quote from there");
        return 0;
    } catch (const Error &error) {
        std::printf("\nEnclaves cannot run here: %s\n", error.what());
        return 1;
    }
}

} // namespace

int run_info(int argc, char **argv) {
    const std::string_view first = argc > 1 ? argv[1] : "";
    if (argc == 1)
        return print_set_up();
    if (argc == 3 && first == "--occlum") {
        const int status = print_set_up();
        return print_occlum(argv[2]) ? status : 1;
    }
    const bool wants_help = first == "--help" || first == "-h";
    if (first == "--occlum")
        std::fputs("nsgx info: --occlum takes one folder\n", stderr);
    else if (!wants_help)
        std::fprintf(stderr, "nsgx info: unexpected '%s'\n", argv[1]);
    std::fputs("usage: nsgx info [--occlum FOLDER]\n\n"
               "Says whether this machine can run enclaves, and what protection they get. It exits with 1 if "
               "it cannot.\n\n"
               "  --occlum FOLDER  Also say what this installation or instance of Occlum lacks.\n\n"
               "example: NSGX_REQUIRE=service nsgx info\n",
               wants_help ? stdout : stderr);
    return wants_help ? 0 : 2;
}

} // namespace nsgx
