#include "cli/cc/command_line.hpp"

#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>
#include <utility>

namespace nsgx {

const char *const compiler_usage = R"(usage: nsgx-cc | nsgx-c++ [OPTION...] [COMPILER ARGUMENT...]

Compiles like GCC or Clang, and links a program that runs in a signed enclave.

  --nsgx-policy FILE       what the program may do; default: its standard streams and a private /tmp
  --nsgx-key FILE          the signing key; default: this user's development key
  --nsgx-product-id N      programs share sealed data only if key and product id match; default: 0
  --nsgx-svn N             the security version; default: 0
  --nsgx-debug             a debug enclave: crashes show a stack, and nothing is protected
  --nsgx-heap SIZE         the most memory, with K, M or G; default: 16G
  --nsgx-stack SIZE        the stack of main, and the default of other threads; default: 8M
  --nsgx-threads N         the most threads at once; default: 128
  --nsgx-print-mrenclave   print the signed program's measurement
  --nsgx-compiler PROGRAM  default: $NSGX_CC or $NSGX_CXX, else GCC, else Clang
  --nsgx-help, --help      this text; with any other argument, --help is the compiler's
  --version                the compiler's version, and then the SDK's

example: nsgx-cc --nsgx-policy policy.json server.c -lssl -lcrypto -o server && ./server
)";

namespace {

namespace fs = std::filesystem;

constexpr sgx_status_t misuse = SGX_ERROR_INVALID_PARAMETER;

/// `list` is words with a space on either side of each.
bool is_among(std::string_view word, std::string_view list) {
    return word.find(' ') == std::string_view::npos &&
           list.find(format(" {} ", word)) != std::string_view::npos;
}

constexpr std::string_view take_a_value =
    " -o -x -I -L -l -D -U -B -T -u -z -e -A -MF -MT -MQ -MJ -include -imacros -isystem -iquote -idirafter "
    "-iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -include-pch -Xlinker -Xassembler "
    "-Xpreprocessor -Xclang -mllvm -target --param --sysroot -aux-info -dumpbase -dumpbase-ext -dumpdir "
    "-wrapper --output --for-linker ";
constexpr std::string_view stop_before_a_program =
    " -c -S -E -M -MM -r -fsyntax-only -### --help --version -Wl,--help -Wl,--version ";
/// An enclave is always static and position-independent, and exports only what its loader needs.
constexpr std::string_view settled_flags =
    " -static -static-pie -pie -no-pie -rdynamic -fno-pie -fno-PIE -fno-pic "
    "-fno-PIC -static-libgcc -shared-libgcc -static-libstdc++ "
    "-stdlib=libc++ -stdlib=libstdc++ ";
constexpr std::string_view settled_linker_flags =
    " -Bdynamic -dy -call_shared -E -export-dynamic --export-dynamic ";
/// The enclave's own C and C++ libraries stand in for these.
constexpr std::string_view system_libraries = " c m pthread dl rt util resolv anl xnet ssp ssp_nonshared gcc "
                                              "gcc_s gcc_eh stdc++ stdc++fs supc++ c++ c++abi "
                                              "unwind ";
/// Named too early, these would put glibc's headers before ours. They are searched last anyway.
constexpr std::string_view system_folders = " /usr/include /usr/include/ /usr/include/x86_64-linux-gnu ";
constexpr std::string_view cxx_suffixes = " .cc .cp .cxx .cpp .CPP .c++ .C .hh .H .hp .hxx .hpp .h++ .tcc ";
constexpr std::string_view header_suffixes = " .h .hh .H .hp .hxx .hpp .h++ .tcc ";

/// A response file has words between white space, with quotes and backslashes as GCC reads them.
Words split_words(std::string_view text) {
    Words words;
    std::optional<std::string> word;
    char quote = 0;
    for (size_t index = 0; index < text.size(); index++) {
        const char letter = text[index];
        if (!quote && std::isspace(static_cast<unsigned char>(letter))) {
            if (word)
                words.push_back(*std::exchange(word, std::nullopt));
            continue;
        }
        std::string &growing = word ? *word : word.emplace();
        if (letter == '\\' && index + 1 < text.size())
            growing += text[++index];
        else if (quote ? letter == quote : letter == '\'' || letter == '"')
            quote = quote ? '\0' : letter;
        else
            growing += letter;
    }
    if (word)
        words.push_back(*word);
    return words;
}

void expand(const Words &arguments, Words &words, int depth) {
    for (const std::string &word : arguments) {
        std::error_code ignored;
        if (!word.starts_with('@') || !fs::exists(word.substr(1), ignored))
            words.push_back(word);
        else if (depth == 16)
            fail(misuse, "the response file {} includes itself", word.substr(1));
        else
            expand(split_words(as_text(read_file(word.substr(1), 64 << 20))), words, depth + 1);
    }
}

uint64_t parse_number(const std::string &name, const std::string &text, uint64_t least, uint64_t most) {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const size_t unit = std::string_view("KMG").find(static_cast<char>(std::toupper(*end)));
    const bool has_unit = unit != std::string_view::npos && end[1] == '\0';
    const size_t shift = has_unit ? 10 * (unit + 1) : 0;
    if (error != std::errc() || (*end && !has_unit) || number > most >> shift || number << shift < least)
        fail(misuse, "{} is '{}', but must be a number from {} to {}", name, text, least, most);
    return number << shift;
}

class Parser {
public:
    explicit Parser(const Words &arguments) { expand(arguments, words_, 0); }

    CommandLine parse() {
        while (next_ < words_.size()) {
            const std::string &word = words_[next_++];
            if (word.starts_with("--nsgx-"))
                take_own_option(word);
            else if (word == "-" || !word.starts_with('-'))
                take_input(word);
            else
                take_flag(word);
        }
        find_linker_output();
        line_.makes_program = has_code_ && !stops_early_;
        if (is_shared_ && !stops_early_)
            fail(misuse, "an enclave cannot load shared libraries, so -shared is refused; build a static one "
                         "(configure --disable-shared, or cmake -DBUILD_SHARED_LIBS=OFF)");
        return line_;
    }

private:
    const std::string &value_of(const std::string &flag) {
        if (next_ == words_.size())
            fail(misuse, "{} needs a value", flag);
        return words_[next_++];
    }

    void take_own_option(const std::string &word) {
        const size_t equals = word.find('=');
        const std::string name = word.substr(0, equals);
        const auto value = [&] {
            std::string text = equals == std::string::npos ? value_of(name) : word.substr(equals + 1);
            if (text.empty())
                fail(misuse, "{} needs a value", name);
            return text;
        };
        ProgramOptions &options = line_.options;
        if (name == "--nsgx-policy")
            options.policy = value();
        else if (name == "--nsgx-key")
            options.key = value();
        else if (name == "--nsgx-compiler")
            options.compiler = value();
        else if (name == "--nsgx-heap")
            options.heap_size = parse_number(name, value(), 1 << 20, 1ULL << 40);
        else if (name == "--nsgx-stack")
            options.stack_size = parse_number(name, value(), 16 << 10, 1ULL << 39);
        else if (name == "--nsgx-threads")
            options.thread_count = parse_number(name, value(), 1, 8192);
        else if (name == "--nsgx-product-id")
            options.product_id = parse_number(name, value(), 0, UINT16_MAX);
        else if (name == "--nsgx-svn")
            options.security_version = parse_number(name, value(), 0, UINT16_MAX);
        else if (word == "--nsgx-debug")
            options.is_debug = true;
        else if (word == "--nsgx-print-mrenclave")
            options.prints_mrenclave = true;
        else if (word == "--nsgx-help")
            options.wants_help = true;
        else
            fail(misuse, "unknown option {}; see --nsgx-help", word);
    }

    /// CMake and libtool name libraries by path, and prefer the shared one.
    void take_library(const fs::path &path, const std::string &name) {
        has_code_ = true;
        const bool is_the_systems =
            path.string().starts_with("/usr/lib") || path.string().starts_with("/lib");
        if (is_the_systems && is_among(name, system_libraries))
            return;
        const fs::path archive = path.parent_path() / ("lib" + name + ".a");
        if (std::error_code ignored; path != archive && !fs::exists(archive, ignored))
            fail(misuse, "{} is a shared library, which an enclave cannot load, and there is no {}",
                 path.string(), archive.string());
        line_.words.push_back(archive);
    }

    void take_input(const std::string &word) {
        const fs::path path = word;
        const std::string file = path.filename(), suffix = path.extension();
        const size_t library_suffix = suffix == ".a" || suffix == ".so" ? file.rfind('.') : file.find(".so.");
        if (language_.empty() && file.starts_with("lib") && library_suffix != std::string::npos &&
            suffix != ".o")
            return take_library(path, file.substr(3, library_suffix - 3));

        const bool by_suffix = language_.empty();
        line_.has_sources |= !by_suffix || !is_among(suffix, " .o .a .lo .obj .rlib ");
        line_.has_cxx_sources |= by_suffix ? is_among(suffix, cxx_suffixes) : language_.starts_with("c++");
        has_code_ |= by_suffix ? !is_among(suffix, header_suffixes) : !language_.ends_with("-header");
        line_.words.push_back(word);
    }

    static bool is_settled_for_linker(std::string_view flag) {
        return is_among(flag, settled_linker_flags) ||
               (flag.starts_with("-l") && is_among(flag.substr(2), system_libraries));
    }

    /// The compiler puts its own -o first, and the linker takes the last.
    void find_linker_output() {
        Words flags;
        expand(linker_flags_, flags, 0);
        for (size_t index = 0; index < flags.size(); index++) {
            const std::string &flag = flags[index];
            if (is_among(flag, " -o --output ") && index + 1 < flags.size())
                line_.output = flags[++index];
            else if (flag.starts_with("--output="))
                line_.output = flag.substr(flag.find('=') + 1);
            else if (flag.starts_with("-o"))
                line_.output = flag.substr(2);
        }
    }

    void take_linker_flags(const std::string &word) {
        std::string kept;
        for (size_t start = 4, end = 0; start <= word.size(); start = end + 1) {
            end = std::min(word.find(',', start), word.size());
            const std::string &flag = linker_flags_.emplace_back(word.substr(start, end - start));
            if (!is_settled_for_linker(flag))
                kept += "," + flag;
        }
        if (!kept.empty())
            line_.words.push_back("-Wl" + kept);
    }

    void take_flag(const std::string &word) {
        stops_early_ |= is_among(word, stop_before_a_program);
        if (word.starts_with("-Wl,"))
            return take_linker_flags(word);
        if (is_among(word, settled_flags))
            return;
        is_shared_ |= word == "-shared";

        // Both "-o file" and "-ofile" become a flag and a value.
        const bool is_split = is_among(word, take_a_value);
        const std::string flag = is_split ? word : word.substr(0, word.starts_with("-isystem") ? 8 : 2);
        const std::string value = is_split ? value_of(word) : word.substr(flag.size());
        if (flag == "-o" || flag == "--output")
            line_.output = value;
        if (word.starts_with("--output="))
            line_.output = word.substr(word.find('=') + 1);
        if (flag == "-Xlinker" || flag == "--for-linker")
            linker_flags_.push_back(value);
        if (word.starts_with("--for-linker="))
            linker_flags_.push_back(word.substr(word.find('=') + 1));
        if (flag == "-x")
            language_ = value == "none" ? "" : value;
        has_code_ |= flag == "-l";
        if ((flag == "-l" && is_among(value, system_libraries)) ||
            (flag == "-Xlinker" && is_settled_for_linker(value)) ||
            ((flag == "-I" || flag == "-isystem") && is_among(value, system_folders)))
            return;
        line_.words.push_back(word);
        if (is_split)
            line_.words.push_back(value);
    }

    Words words_;
    Words linker_flags_;
    size_t next_ = 0;
    CommandLine line_;
    std::string language_;
    bool has_code_ = false;
    bool stops_early_ = false;
    bool is_shared_ = false;
};

} // namespace

CommandLine parse_command_line(const Words &arguments) {
    return Parser(arguments).parse();
}

} // namespace nsgx
