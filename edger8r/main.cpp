// sgx_edger8r's command line.
#include "edger8r/generate.hpp"

#include <getopt.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>

namespace nsgx::edl {
namespace {

constexpr const char *usage = R"(usage: sgx_edger8r [OPTION...] FILE.edl...

Writes the C code for calls into and out of an enclave: FILE_t.c and FILE_t.h for the enclave,
FILE_u.c and FILE_u.h for the app.

  --trusted               write the enclave's side
  --untrusted             write the app's side (with neither option: both sides)
  --trusted-dir DIR       where the enclave's files go (default: the current folder)
  --untrusted-dir DIR     where the app's files go (default: the current folder)
  --search-path DIR[:...] look for EDL files here; the last such option is tried first
  --header-only           write no .c files
  --use-prefix            name the app's ECALL proxies FILE_function
  --preprocessor COMMAND  the C preprocessor, with any arguments: "gcc -DFEATURE -Iinclude"
  --hot-calls FILE        make the calls that FILE names, one a line, HotCalls
  --depfile FILE          list every file that was read, for Make or Ninja
  --import FILE           import all of this EDL file too, after the others
  --compartment NAME      write FILE_t.c and FILE_t.h for that compartment, and nothing else
  --rust                  also write FILE_t.rs and FILE_u.rs; the nsgx-build crate passes this
  --help                  show this text
  --version               show the version

Example:
  sgx_edger8r --trusted --trusted-dir build --search-path "$SGX_SDK/include" enclave.edl
)";

enum Flag {
    File = 1, ///< what getopt_long returns for an argument that is no option
    Trusted = 256,
    Untrusted,
    TrustedDir,
    UntrustedDir,
    SearchPath,
    HeaderOnly,
    UsePrefix,
    Preprocessor,
    HotCalls,
    Depfile,
    ImportFile,
    Compartment,
    Rust,
    Help,
    Version
};

constexpr option flags[] = {
    {"trusted", no_argument, nullptr, Trusted},
    {"untrusted", no_argument, nullptr, Untrusted},
    {"trusted-dir", required_argument, nullptr, TrustedDir},
    {"untrusted-dir", required_argument, nullptr, UntrustedDir},
    {"search-path", required_argument, nullptr, SearchPath},
    {"header-only", no_argument, nullptr, HeaderOnly},
    {"use-prefix", no_argument, nullptr, UsePrefix},
    {"preprocessor", required_argument, nullptr, Preprocessor},
    {"hot-calls", required_argument, nullptr, HotCalls},
    {"depfile", required_argument, nullptr, Depfile},
    {"import", required_argument, nullptr, ImportFile},
    {"compartment", required_argument, nullptr, Compartment},
    {"rust", no_argument, nullptr, Rust},
    {"help", no_argument, nullptr, Help},
    {"version", no_argument, nullptr, Version},
    {},
};

void prepend_folders(std::vector<std::string> &search_path, std::string_view list) {
    auto position = search_path.begin();
    while (!list.empty()) {
        const std::string_view folder = list.substr(0, list.find(':'));
        if (!folder.empty())
            position = search_path.emplace(position, folder) + 1;
        list.remove_prefix(std::min(folder.size() + 1, list.size()));
    }
}

/// The include folder of the SDK that this program lies in, or nothing.
std::string sdk_headers() {
    std::error_code error;
    const auto program = std::filesystem::read_symlink("/proc/self/exe", error);
    return std::filesystem::canonical(program.parent_path() / "../../include", error);
}

/// Nothing, if the arguments only asked a question.
std::optional<Options> parse_arguments(int count, char **arguments) {
    Options options;
    options.sdk_headers = sdk_headers();
    bool trusted = false;
    bool untrusted = false;
    for (int flag = 0; (flag = getopt_long(count, arguments, "-:h", flags, nullptr)) != -1;) {
        switch (flag) {
        case File:
            options.files.emplace_back(optarg);
            break;
        case Trusted:
            trusted = true;
            break;
        case Untrusted:
            untrusted = true;
            break;
        case TrustedDir:
            options.trusted_folder = optarg;
            break;
        case UntrustedDir:
            options.untrusted_folder = optarg;
            break;
        case SearchPath:
            prepend_folders(options.reading.search_path, optarg);
            break;
        case HeaderOnly:
            options.header_only = true;
            break;
        case UsePrefix:
            options.use_prefix = true;
            break;
        case Preprocessor:
            options.reading.preprocessor = optarg;
            break;
        case HotCalls:
            options.hot_lists.emplace_back(optarg);
            break;
        case Depfile:
            options.depfile = optarg;
            break;
        case ImportFile:
            options.reading.imports.emplace_back(optarg);
            break;
        case Compartment:
            options.compartment = optarg;
            trusted = true;
            break;
        case Rust:
            options.rust = true;
            break;
        case 'h':
        case Help:
            fputs(usage, stdout);
            return std::nullopt;
        case Version:
            puts("sgx_edger8r (NestedSGX) " NSGX_VERSION);
            return std::nullopt;
        case ':':
            fail(SGX_ERROR_INVALID_PARAMETER, "{} needs a value; see --help", arguments[optind - 1]);
        default:
            fail(SGX_ERROR_INVALID_PARAMETER, "unknown option {}; see --help",
                 optopt > 0 && optopt < Trusted ? format("-{:c}", optopt) : arguments[optind - 1]);
        }
    }
    options.files.insert(options.files.end(), arguments + optind, arguments + count);
    if (options.files.empty())
        fail(SGX_ERROR_INVALID_PARAMETER, "no EDL file is named; see --help");
    if (options.rust && options.use_prefix)
        fail(SGX_ERROR_INVALID_PARAMETER, "--rust names the proxies itself, so it takes no --use-prefix");
    if (untrusted && !options.compartment.empty())
        fail(SGX_ERROR_INVALID_PARAMETER, "a compartment has no side in the app, so it takes no --untrusted");
    options.trusted = trusted || !untrusted;
    options.untrusted = untrusted || !trusted;
    return options;
}

} // namespace
} // namespace nsgx::edl

int main(int count, char **arguments) {
    using namespace nsgx::edl;
    try {
        if (const std::optional<Options> options = parse_arguments(count, arguments)) {
            const Output output = generate(*options);
            for (const std::string &warning : output.warnings)
                fprintf(stderr, "%s\n", warning.c_str());
            write_files(output.files);
        }
        return EXIT_SUCCESS;
    } catch (const SourceError &error) {
        fprintf(stderr, "%s\n", error.what());
    } catch (const std::exception &error) {
        fprintf(stderr, "sgx_edger8r: error: %s\n", error.what());
    }
    return EXIT_FAILURE;
}
