#include "cli/cc/toolchain.hpp"

#include "support/error.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace nsgx {
namespace {

namespace fs = std::filesystem;

/// Empty if there is none.
std::string find_program(const std::string &name) {
    if (name.find('/') != std::string::npos)
        return access(name.c_str(), X_OK) == 0 ? name : "";
    const char *variable = getenv("PATH");
    const std::string folders = format("{}:", variable ? variable : "/usr/bin");
    for (size_t start = 0, end = 0; (end = folders.find(':', start)) != std::string::npos; start = end + 1)
        if (std::string path = fs::path(folders.substr(start, end - start)) / name;
            access(path.c_str(), X_OK) == 0)
            return path;
    return "";
}

std::string find_compiler(const std::string &chosen, bool is_cxx) {
    const char *variable = getenv(is_cxx ? "NSGX_CXX" : "NSGX_CC");
    const Words candidates = !chosen.empty()         ? Words{chosen}
                             : variable && *variable ? Words{variable}
                             : is_cxx                ? Words{"g++", "clang++"}
                                                     : Words{"gcc", "clang"};
    for (const std::string &name : candidates)
        if (std::string path = find_program(name); !path.empty())
            return path;
    fail(SGX_ERROR_INVALID_PARAMETER, "cannot find the compiler {}", candidates.front());
}

/// NAME, if the word at `index` asks for libNAME.a.
std::string library_name(const Words &words, size_t index) {
    const std::string &word = words[index];
    const fs::path file = fs::path(word).filename();
    if (index > 0 && words[index - 1] == "-l")
        return word;
    if (word.starts_with("-l"))
        return word.substr(2);
    return file.string().starts_with("lib") && file.extension() == ".a" ? file.stem().string().substr(3) : "";
}

/// Build files count on a shared library to bring what it needs, as libcrypto.so may bring zlib. For the
/// distribution's archives, pkg-config's files say what that is.
Words private_libraries(const Words &words) {
    const std::string folder = "/usr/lib/x86_64-linux-gnu", field = "Libs.private:";
    Words needed;
    std::error_code ignored;
    for (size_t index = 0; index < words.size(); index++) {
        std::ifstream description(format("{}/pkgconfig/lib{}.pc", folder, library_name(words, index)));
        for (std::string line; std::getline(description, line);) {
            std::istringstream flags(line.starts_with(field) ? line.substr(field.size()) : "");
            for (std::string flag; flags >> flag;)
                if (flag.starts_with("-l") &&
                    fs::exists(format("{}/lib{}.a", folder, flag.substr(2)), ignored))
                    needed.push_back(flag);
        }
    }
    return parse_command_line(needed).words; // without the parts of glibc
}

} // namespace

Toolchain::Toolchain(const std::string &chosen, bool is_cxx)
    : sdk_(fs::canonical("/proc/self/exe").parent_path().parent_path()),
      compiler_(find_compiler(chosen, is_cxx)), is_cxx_(is_cxx) {
    const std::string names = fs::path(compiler_).filename() / fs::canonical(compiler_).filename();
    if (names.find("nsgx-cc") != std::string::npos)
        fail(SGX_ERROR_INVALID_PARAMETER, "{} is nsgx-cc again; name GCC or Clang with --nsgx-compiler",
             compiler_);
    is_clang_ = names.find("clang") != std::string::npos;
}

Words Toolchain::compile_command(const Words &words, bool has_cxx_sources) const {
    // No folder of the SDK may reach a loaded byte, or MRENCLAVE would depend on where it lies.
    Words command = {compiler_, "-fPIE", "-D__NSGX_PROGRAM__", "-fmacro-prefix-map=" + sdk_ + "=sgxsdk"};
    command.insert(command.end(), words.begin(), words.end());
    command.emplace_back(is_clang_ ? "-nostdlibinc" : "-nostdinc");
    if (is_cxx_ || has_cxx_sources)
        command.push_back("-isystem" + in_sdk("include/posix/libcxx"));
    command.push_back("-isystem" + in_sdk("include/posix/glibc"));
    command.push_back("-isystem" + in_sdk("include/posix/tlibc"));
    if (!is_clang_)
        command.emplace_back("-iwithprefixinclude");
    // For the kernel's headers and other libraries'. Those of glibc are all hidden by now.
    for (const char *folder : {"/usr/local/include", "/usr/include/x86_64-linux-gnu", "/usr/include"})
        command.push_back(format("-idirafter{}", folder));
    command.push_back("-idirafter" + in_sdk("include"));
    return command;
}

Words Toolchain::with_runtime(const Words &words) const {
    Words all = {"-nostdlib", "-Wl,-Bstatic,-Bsymbolic,--no-undefined,--export-dynamic",
                 "-Wl,--gc-sections,--build-id=none,--defsym,__ImageBase=0,--eh-frame-hdr",
                 "-Wl,-z,relro,-z,now,-z,noexecstack"};
    // gold does not know the option, so what it writes is mended before signing.
    if (std::ranges::find(words, "-fuse-ld=gold") == words.end())
        all.emplace_back("-Wl,--no-dynamic-linker");
    const auto add_archives = [&](const char *before, const Words &names, const char *after) {
        all.emplace_back(before);
        for (const std::string &name : names)
            all.push_back(in_sdk("lib64/lib" + name + ".a"));
        all.emplace_back(after);
    };
    add_archives("-Wl,--whole-archive", {"nsgx_program_first"}, "-Wl,--no-whole-archive");
    all.insert(all.end(), words.begin(), words.end());
    std::ranges::copy(private_libraries(words), std::back_inserter(all));
    all.insert(all.end(), {"-x", "none", "-pie", "-Wl,--entry=nsgx_direct_start", "-Xlinker",
                           "--version-script=" + in_sdk("lib64/cmake/NestedSGX/enclave.lds")});
    add_archives("-Wl,--whole-archive", {"sgx_trts", "nsgx_tposix", "nsgx_program"},
                 "-Wl,--no-whole-archive");
    add_archives("-Wl,--start-group",
                 {"nsgx_glibc", "sgx_tstdc", "sgx_tcxx", "sgx_tservice", "sgx_tcrypto", "sgx_tprotected_fs"},
                 "-Wl,--end-group");
    return all;
}

int run_command(const Words &command) {
    std::vector<char *> pointers;
    for (const std::string &word : command)
        pointers.push_back(const_cast<char *>(word.c_str()));
    pointers.push_back(nullptr);

    pid_t child = 0;
    errno = posix_spawn(&child, pointers.front(), nullptr, nullptr, pointers.data(), environ);
    int status = 0;
    if (errno != 0 || waitpid(child, &status, 0) != child)
        fail_errno(SGX_ERROR_UNEXPECTED, "run " + command.front());
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

} // namespace nsgx
