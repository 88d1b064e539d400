#include "cli/cc/program.hpp"

#include "abi/program.h"
#include "cli/policy/policy.hpp"
#include "image/elf.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/state_folder.hpp"
#include "support/text.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstring>
#include <filesystem>

namespace nsgx {
namespace {

namespace fs = std::filesystem;

class WorkFolder {
public:
    WorkFolder() : path_(fs::temp_directory_path() / "nsgx-cc-XXXXXX") {
        if (!mkdtemp(path_.data()))
            fail_errno(SGX_ERROR_UNEXPECTED, "make the folder " + path_);
    }
    WorkFolder(const WorkFolder &) = delete;
    ~WorkFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    std::string operator/(const char *name) const { return path_ + "/" + name; }

    std::string write(const char *name, std::string_view text) const {
        replace_file(*this / name, as_bytes(text));
        return *this / name;
    }

private:
    std::string path_;
};

/// Autoconf's test programs answer by writing files beside themselves, whatever the real program may do.
bool is_configure_test(const CommandLine &line) {
    return fs::path(line.output).filename() == "conftest";
}
constexpr std::string_view configure_test_policy =
    R"({"version": 1, "read": ["/"], "write": ["."], "environment": ["*"]})";

std::string development_key(const Toolchain &toolchain) {
    const std::string folder = state_folder(), key = folder + "/development-key.pem";
    std::error_code error;
    if (!folder.empty() && fs::create_directories(folder, error))
        fs::permissions(folder, fs::perms::owner_all, error);
    // Under make -j, one link makes the key and the others wait for it.
    const Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    flock(lock.get(), LOCK_EX);
    if (fs::exists(key, error))
        return key;
    if (!lock || run_command({toolchain.in_sdk("bin/x64/sgx_sign"), "genkey", "-out", key}) != 0)
        fail(SGX_ERROR_UNEXPECTED,
             "cannot keep a development key in '{}'; pass --nsgx-key, or set NSGX_STATE_DIR", folder);
    std::fputs(
        format("nsgx-cc: made the development key {}\n  Encrypted folders cannot be opened without it. "
               "Pass --nsgx-key for anything that must last.\n",
               key)
            .c_str(),
        stderr);
    return key;
}

/// Whatever is there at load is hashed at each start, so nearly everything is added on demand. The stack of
/// a TCS serves only until its thread has moved to one from the heap.
std::string signing_configuration(const ProgramOptions &options) {
    constexpr uint64_t signal_thread_count = 1;
    return format(
        "<EnclaveConfiguration><ProdID>{}</ProdID><ISVSVN>{}</ISVSVN><DisableDebug>{}</DisableDebug>"
        "<MiscSelect>1</MiscSelect><MiscMask>0xFFFFFFFF</MiscMask>"
        "<TCSNum>2</TCSNum><TCSMaxNum>{}</TCSMaxNum><StackMaxSize>0x10000</StackMaxSize>"
        "<HeapInitSize>0x100000</HeapInitSize><HeapMaxSize>{}</HeapMaxSize></EnclaveConfiguration>",
        options.product_id, options.security_version, options.is_debug ? 0 : 1,
        options.thread_count + signal_thread_count + 1,
        align_up(options.heap_size + options.stack_size, 1 << 20));
}

/// C source for what the link adds to the runtime. The path goes in as numbers, so it needs no quoting.
std::string settings_source(const ProgramOptions &options, const Toolchain &toolchain) {
    std::string path_bytes;
    for (const unsigned char byte : toolchain.in_sdk(NSGX_LAUNCHER))
        path_bytes += format("{},", byte);
    return format("const unsigned long nsgx_program_stack_size = {};\n"
                  "__asm__(\".pushsection {}, \\\"\\\", @progbits; .byte {}0; .popsection\");\n",
                  options.stack_size, NSGX_LAUNCHER_SECTION, path_bytes);
}

int link(const CommandLine &line, const Toolchain &toolchain, const WorkFolder &folder) {
    const std::string policy =
        is_configure_test(line) ? folder.write("policy.json", configure_test_policy) : line.options.policy;
    std::string source = settings_source(line.options, toolchain);
    if (!policy.empty())
        source += program_policy_source(compile_program_policy(policy));
    const std::string settings = folder / "settings.o";
    if (const int status = run_command({toolchain.compiler(), "-fPIE", "-w", "-c", "-x", "c",
                                        folder.write("settings.c", source), "-o", settings}))
        return status;

    Words words = toolchain.with_runtime(line.words);
    words.push_back(settings);
    if (line.has_sources)
        return run_command(toolchain.compile_command(words, line.has_cxx_sources));
    words.insert(words.begin(), toolchain.compiler());
    return run_command(words);
}

/// gold names a dynamic linker in every executable, and the kernel would start that in place of ours.
void drop_interpreter(const std::string &path) {
    Bytes file = read_file(path, SIZE_MAX / 2);
    const ElfFile elf(file);
    for (size_t index = 0; index < elf.segments().size(); index++)
        if (elf.segments()[index].p_type == PT_INTERP) {
            std::memset(&file[elf.header().e_phoff + index * sizeof(Elf64_Phdr)], 0, sizeof(Elf64_Phdr));
            replace_file(path, file);
        }
}

int sign(const CommandLine &line, const Toolchain &toolchain, const WorkFolder &folder) {
    const std::string unsigned_file = folder / "program";
    const fs::perms permissions = fs::status(line.output).permissions();
    fs::copy_file(line.output, unsigned_file);
    fs::remove(line.output);
    drop_interpreter(unsigned_file);

    // A test program's wide policy never gets the signature of a key that matters.
    const bool uses_own_key = !line.options.key.empty() && !is_configure_test(line);
    Words command = {toolchain.in_sdk("bin/x64/sgx_sign"), "sign", "-ignore-init-sec-error"};
    command.insert(command.end(), {"-enclave", unsigned_file, "-out", line.output});
    command.insert(command.end(), {"-key", uses_own_key ? line.options.key : development_key(toolchain)});
    command.insert(command.end(),
                   {"-config", folder.write("config.xml", signing_configuration(line.options))});
    if (line.options.prints_mrenclave)
        command.emplace_back("-print-mrenclave");

    const int status = run_command(command);
    if (status == 0)
        fs::permissions(line.output, permissions);
    return status;
}

} // namespace

int make_program(const CommandLine &line, const Toolchain &toolchain) {
    const WorkFolder folder;
    const int status = link(line, toolchain, folder);
    // Not for -o /dev/null.
    return status == 0 && fs::is_regular_file(line.output) ? sign(line, toolchain, folder) : status;
}

} // namespace nsgx
