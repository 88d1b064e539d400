// nsgx new. The project is the SDK's share/template, and the commands that it prints are those of its README.
#include "cli/commands.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <sstream>

namespace nsgx {
namespace {

namespace fs = std::filesystem;

constexpr const char *usage = R"(usage: nsgx new NAME

Starts a CMake project with an enclave and its app. It makes the folder NAME, which must not exist, and prints
the commands that build the project, run it, get a quote and verify that.

NAME may be a path. Its last part may have letters, digits, inner spaces, and any of - _ . +

example: nsgx new hello
)";

constexpr sgx_status_t refused = SGX_ERROR_INVALID_PARAMETER;
constexpr size_t template_size_limit = 1 << 20;

/// Whether it stands for itself in a shell word, a CMake string and a Makefile. All of UTF-8 beyond ASCII
/// does.
bool is_plain(unsigned char letter) {
    return std::isalnum(letter) || letter >= 0x80 ||
           std::string_view("-_.+").find(char(letter)) != std::string::npos;
}

void check_name(const std::string &name) {
    const bool is_fit =
        std::ranges::all_of(name, [](char letter) { return is_plain(letter) || letter == ' '; });
    if (!is_fit || name.empty() || name.front() == ' ' || name.back() == ' ')
        fail(refused,
             "build tools would misread the name \"{}\"; use letters, digits, inner spaces and - _ . +",
             name);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (size_t start = 0; (start = text.find(from, start)) != std::string::npos; start += to.size())
        text.replace(start, from.size(), to);
    return text;
}

std::string shell_word(const std::string &text) {
    if (std::ranges::all_of(text, [](char letter) { return is_plain(letter) || letter == '/'; }))
        return text;
    return "'" + replaced(text, "'", "'\\''") + "'";
}

std::string read_text(const fs::path &file) {
    return std::string(as_text(read_file(file, template_size_limit)));
}

void copy_template(const fs::path &source, const fs::path &folder) {
    for (const fs::directory_entry &entry : fs::directory_iterator(source)) {
        const fs::path &file = entry.path();
        // Under its own name, it would govern the folder of the template too.
        const fs::path name = file.filename() == "gitignore" ? ".gitignore" : file.filename();
        replace_file(folder / name,
                     as_bytes(replaced(read_text(file), "@NAME@", folder.filename().string())));
    }
}

/// If so, CMake finds the SDK too, since it looks beside the folders of PATH.
bool tools_are_on_path(const fs::path &sdk) {
    const char *variable = getenv("PATH");
    std::istringstream folders(variable ? variable : "");
    std::error_code ignored;
    for (std::string folder; std::getline(folders, folder, ':');)
        if (const fs::path tool = fs::path(folder) / "nsgx-verify"; fs::exists(tool, ignored))
            return tool.is_absolute() && fs::equivalent(tool, sdk / "bin/nsgx-verify", ignored);
    return false;
}

void print_next_commands(const fs::path &sdk, const fs::path &folder) {
    std::printf("Made %s. Next:\n\n", folder.c_str());
    if (!tools_are_on_path(sdk))
        std::printf("  source %s\n", shell_word(sdk / "environment").c_str());
    std::printf("  cd %s\n", shell_word(folder).c_str());

    std::istringstream readme(read_text(folder / "README.md"));
    std::string line;
    while (std::getline(readme, line) && line != "```sh")
        continue;
    while (std::getline(readme, line) && line != "```")
        std::printf("  %s\n", line.c_str());
}

void make_project(fs::path folder) {
    if (!folder.has_filename())
        folder = folder.parent_path();
    check_name(folder.filename());
    const fs::path sdk = fs::canonical("/proc/self/exe").parent_path().parent_path();
    const fs::path source = sdk / "share/template";
    if (!fs::is_directory(source))
        fail(refused, "{} is missing; install the SDK (nestedsgx-sdk), not the runtime alone",
             source.string());

    if (mkdir(folder.c_str(), 0777) != 0) {
        if (errno == EEXIST)
            fail(refused, "{} exists already, and is left as it is", folder.string());
        fail_errno(refused, "make the folder " + folder.string());
    }
    try {
        copy_template(source, folder);
    } catch (...) {
        std::error_code ignored;
        fs::remove_all(folder, ignored);
        throw;
    }
    print_next_commands(sdk, folder);
}

} // namespace

int run_new(int argc, char **argv) {
    const std::string_view first = argc > 1 ? argv[1] : "";
    if (argc != 2 || first.empty() || first.starts_with('-')) {
        const bool wants_help = first == "--help" || first == "-h";
        std::fputs(usage, wants_help ? stdout : stderr);
        return wants_help ? 0 : 2;
    }
    make_project(first);
    return 0;
}

} // namespace nsgx
