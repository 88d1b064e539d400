#include "cli/occlum_info.hpp"

#include "abi/entry.h"
#include "image/elf.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace nsgx {
namespace {

namespace fs = std::filesystem;

constexpr size_t largest_file = 1UL << 30;
constexpr std::string_view tried_version = "0.29.7";
constexpr const char *rebuild_libraries =
    "run `make clean` in Occlum's source, and build it with SGX_SDK set to this SDK";
constexpr const char *rebuild_tools = "run `make submodule` in Occlum's source with SGX_SDK set to this SDK";
constexpr const char *rebuild_instance =
    "run `occlum build --force` with an Occlum that was built on this SDK";

bool is_there(const fs::path &path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

bool is_our_enclave(ByteView file) {
    const ElfFile elf(file);
    return std::ranges::any_of(elf.segments(), [&](const Elf64_Phdr &segment) {
        return segment.p_type == PT_NOTE && find_note(file.subspan(segment.p_offset, segment.p_filesz),
                                                      segment.p_align, NSGX_NOTE_OWNER, NSGX_NOTE_ABI);
    });
}

/// A program with urts linked in names the monitor, even when it is stripped.
bool has_our_runtime(ByteView file) {
    return as_text(file).find("nsgx-monitor") != std::string_view::npos;
}

bool is_our_sdk(const fs::path &folder) {
    return is_there(folder / "libexec/nsgx-monitor");
}

/// The dynamic loader's list of what `library` needs, with the search path that `occlum run` leaves it.
std::string list_libraries(const fs::path &library) {
    setenv("NSGX_LISTED_LIBRARY", library.c_str(), 1);
    const std::unique_ptr<FILE, int (*)(FILE *)> pipe(
        // NOLINTNEXTLINE(bugprone-command-processor): it is fixed, and the path stays a variable's value
        popen(R"(LD_LIBRARY_PATH= LC_ALL=C ldd "$NSGX_LISTED_LIBRARY" 2>&1)", "r"), pclose);
    if (!pipe)
        fail_errno(SGX_ERROR_UNEXPECTED, "run ldd");
    return std::string(as_text(read_file(format("/dev/fd/{}", fileno(pipe.get())), largest_file)));
}

class Inspection {
public:
    explicit Inspection(fs::path folder) : folder_(std::move(folder)), libraries_(folder_ / "build/lib") {}

    bool lacks_nothing() const { return lacks_nothing_; }

    void check_installation() {
        check_version();
        check_file("LibOS", newest("libocclum-libos.so."), is_our_enclave, rebuild_libraries);
        check_pal(rebuild_libraries);
        check_file("Image tool", folder_ / "build/bin/sefs-cli_sim", has_our_runtime, rebuild_tools);
        check_file("Its enclave", libraries_ / "libsefs-cli.signed.so", is_our_enclave, rebuild_tools);
        check_file("Config tool", folder_ / "build/bin/occlum-protect-integrity", has_our_runtime,
                   rebuild_tools);
        check_file("Its enclave", newest("occlum-protect-integrity.signed.so."), is_our_enclave,
                   rebuild_tools);
        check_sdk_folder();
        check_aesm();
    }

    void check_instance() {
        check_file("LibOS", libraries_ / "libocclum-libos.signed.so", is_our_enclave, rebuild_instance);
        check_pal(rebuild_instance);
        check_configuration();
        check_aesm();
    }

private:
    static void note(const char *name, const std::string &text) {
        std::printf("  %-16s %s\n", name, text.c_str());
    }

    void lack(const char *name, const std::string &what, const std::string &remedy) {
        note(name, "LACKING: " + what);
        note("", "To mend it, " + remedy);
        lacks_nothing_ = false;
    }

    /// The library whose name has the highest version after `stem`.
    fs::path newest(const std::string &stem) const {
        std::string best = stem + std::string(tried_version);
        std::error_code ignored;
        for (const fs::directory_entry &entry : fs::directory_iterator(libraries_, ignored))
            if (const std::string name = entry.path().filename();
                name.starts_with(stem) &&
                (!is_there(libraries_ / best) || strverscmp(name.c_str(), best.c_str()) > 0))
                best = name;
        return libraries_ / best;
    }

    void check_version() const {
        const std::string stem = "libocclum-libos.so.";
        const fs::path library = newest(stem);
        if (const std::string version = library.filename().string().substr(stem.size()); is_there(library))
            note("Version", version == tried_version
                                ? version
                                : format("{}, but only {} has been tried", version, tried_version));
    }

    bool check_file(const char *name, const fs::path &path, bool (*is_ours)(ByteView), const char *remedy) {
        std::string problem = path.string() + " was built with another SDK";
        try {
            if (is_ours(read_file(path, largest_file))) {
                note(name, "built with NestedSGX");
                return true;
            }
        } catch (const Error &error) {
            problem = is_there(path) ? format("{}: {}", path.string(), error.what())
                                     : path.string() + " is missing";
        }
        lack(name, problem, remedy);
        return false;
    }

    void check_pal(const char *remedy) {
        const fs::path link = libraries_ / "libocclum-pal.so.0",
                       pal = is_there(link) ? link : newest("libocclum-pal.so.");
        if (!check_file("PAL", pal, has_our_runtime, remedy))
            return;
        std::istringstream lines(list_libraries(pal));
        for (std::string line; std::getline(lines, line);) {
            const size_t arrow = line.find(" => ");
            if (!line.starts_with("\tlibsgx_") || arrow == std::string::npos)
                continue;
            const std::string found = line.substr(arrow + 4, line.rfind(" (0x") - arrow - 4);
            std::error_code ignored;
            if (!found.starts_with('/') ||
                !is_our_sdk(fs::canonical(found, ignored).parent_path().parent_path()))
                return lack("Its libraries",
                            format("{} is {}", line.substr(1, arrow - 1),
                                   found.starts_with('/') ? "another SDK's, " + found : found),
                            "build Occlum with LD_RUN_PATH=$SGX_SDK/lib64, since `occlum run` resets "
                            "LD_LIBRARY_PATH");
        }
    }

    void check_sdk_folder() {
        const fs::path tools = "/opt/occlum/sgxsdk-tools";
        const fs::path sdk = folder_ == "/opt/occlum" || is_there(tools) ? tools : "/opt/intel/sgxsdk";
        if (is_our_sdk(sdk))
            note("SDK", sdk);
        else
            lack("SDK", format("`occlum` takes its SDK from {}, which is not NestedSGX", sdk.string()),
                 "make that a symbolic link to this SDK");
    }

    /// Occlum has no use for the socket, but waits for it unless the processor has SGX launch control.
    void check_aesm() {
        const char *socket = "/var/run/aesmd/aesm.socket";
        std::string mode, word;
        std::ifstream(folder_ / ".sgx_mode") >> mode;
        std::ifstream processor("/proc/cpuinfo");
        while (word != "sgx_lc" && processor >> word)
            continue;
        std::error_code ignored;
        if (fs::is_socket(socket, ignored))
            note("AESM socket", socket);
        else if (word == "sgx_lc" || mode == "SIM")
            note("AESM socket", "not needed");
        else
            lack("AESM socket", format("`occlum run` waits for {}", socket),
                 "start nsgx-aesm as a user who may write there");
    }

    void check_configuration() {
        const fs::path path = folder_ / "Occlum.json";
        try {
            const auto configuration = nlohmann::json::parse(read_file(path, largest_file));
            if (configuration.value("/metadata/pkru"_json_pointer, 0) == 1)
                lack("Occlum.json", "it demands protection keys, which Occlum is not offered",
                     "set metadata.pkru to 0 or 2");
            note("Enclave", configuration.value("/metadata/debuggable"_json_pointer, true)
                                ? "debug, so its level is `none`; see metadata.debuggable"
                                : "release");
        } catch (const nlohmann::json::exception &error) {
            lack("Occlum.json", error.what(), "correct " + path.string());
        }
    }

    fs::path folder_, libraries_;
    bool lacks_nothing_ = true;
};

} // namespace

bool print_occlum(const std::string &folder) {
    std::error_code ignored;
    const fs::path path = fs::canonical(folder, ignored);
    const bool is_instance = !path.empty() && is_there(path / "Occlum.json");
    if (!is_instance &&
        (path.empty() || !(is_there(path / "build/bin/occlum") || is_there(path / "tools/occlum"))))
        fail(SGX_ERROR_INVALID_PARAMETER,
             "{} is not Occlum's: it has neither build/bin/occlum nor Occlum.json", folder);

    std::printf("\nOcclum %s at %s\n", is_instance ? "instance" : "installation", path.c_str());
    Inspection inspection(path);
    if (is_instance)
        inspection.check_instance();
    else
        inspection.check_installation();
    if (inspection.lacks_nothing())
        std::puts("  It lacks nothing.");
    return inspection.lacks_nothing();
}

} // namespace nsgx
