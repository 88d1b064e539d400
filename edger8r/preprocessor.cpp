#include "edger8r/preprocessor.hpp"

#include "edger8r/limits.hpp"
#include "support/descriptor.hpp"
#include "support/file.hpp"
#include "support/text_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <optional>
#include <tuple>

namespace nsgx::edl {
namespace {

using Command = std::vector<std::string>;

Command split_words(const std::string &text) {
    Command words;
    for (size_t start = text.find_first_not_of(" \t"); start != std::string::npos;) {
        const size_t end = text.find_first_of(" \t", start);
        words.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(" \t", end);
    }
    return words;
}

std::pair<Descriptor, Descriptor> make_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "make a pipe for the preprocessor");
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void lower_limit(int resource, rlim_t most) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = std::min(limit.rlim_cur, most);
    setrlimit(resource, &limit);
}

/// Returns 0, or the errno that stopped the program from starting. posix_spawn could set no limits, without
/// which a file that includes /dev/zero takes all of the machine's memory.
int spawn(Command &command, int output, pid_t &child) {
    std::vector<char *> arguments;
    for (std::string &word : command)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);

    auto [reader, writer] = make_pipe();
    child = fork();
    if (child < 0)
        return errno;
    if (child == 0) {
        lower_limit(RLIMIT_DATA, max_preprocessor_memory);
        lower_limit(RLIMIT_CPU, max_preprocessor_seconds);
        if (dup2(output, STDOUT_FILENO) >= 0)
            execvp(arguments[0], arguments.data());
        std::ignore = write(writer.get(), &errno, sizeof errno);
        _exit(EXIT_FAILURE);
    }
    writer.reset();
    int error = 0;
    if (TEMP_FAILURE_RETRY(read(reader.get(), &error, sizeof error)) > 0)
        waitpid(child, nullptr, 0);
    return error;
}

/// Stops once the text is over the limit.
std::string read_output(int descriptor) {
    std::string text;
    std::array<char, 65536> chunk{};
    while (text.size() <= max_source_size) {
        const ssize_t size = read(descriptor, chunk.data(), chunk.size());
        if (size == 0)
            break;
        if (size > 0)
            text.append(chunk.data(), size);
        else if (errno != EINTR)
            fail_errno(SGX_ERROR_UNEXPECTED, "read the preprocessor's output");
    }
    return text;
}

/// The program's output, or nothing if there is no such program. Its own messages go to our stderr.
std::optional<std::string> run(Command command, const Location &file) {
    command.insert(command.end(), {"-x", "c", "-E", "-w", *file.file});
    auto [reader, writer] = make_pipe();

    pid_t child = 0;
    const int error = spawn(command, writer.get(), child);
    if (error == ENOENT)
        return std::nullopt;
    if (error != 0)
        fail_at(file, "cannot run the preprocessor '{}': {}", command[0], strerror(error));
    writer.reset();
    std::string output = read_output(reader.get());
    reader.reset();

    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            fail_errno(SGX_ERROR_UNEXPECTED, "wait for the preprocessor");
    }
    if (output.size() > max_source_size)
        fail_at(file, "after preprocessing the file is over {} MiB", max_source_size >> 20);
    if (!WIFEXITED(status) || WEXITSTATUS(status) != 0)
        fail_at(file, "the preprocessor '{}' failed on this file; it may take {} MiB and {} seconds",
                command[0], max_preprocessor_memory >> 20, max_preprocessor_seconds);
    return output;
}

std::string preprocess(const Location &file, const Command &chosen) {
    if (!chosen.empty()) {
        if (auto output = run(chosen, file))
            return *output;
        fail_at(file, "cannot find the preprocessor '{}'", chosen[0]);
    }
    for (const char *program : {"gcc", "cc", "clang"}) {
        if (auto output = run({program}, file))
            return *output;
    }
    fail_at(file, "this file needs a C preprocessor; install gcc or clang, or name one with --preprocessor");
}

} // namespace

TokenList read_tokens(const std::string &path, const std::string &command) {
    const Bytes content = read_file(path, max_source_size);
    const std::string source = plain_text(content, path);
    const Command chosen = split_words(command);
    if (chosen.empty() && !needs_preprocessor(source))
        return tokenize(source, path);

    // A compiler takes "-name" as an option and "@name" as a file of options.
    const std::string argument = path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
    const Location file{std::make_shared<const std::string>(argument)};
    // It reads the file for itself.
    if (is_utf16(content))
        fail_at(file, "this file needs the C preprocessor, which cannot read UTF-16; save it as UTF-8");
    if (!std::filesystem::is_regular_file(path))
        fail_at(file, "this file needs the C preprocessor, so it cannot be a pipe or a device");
    return tokenize_preprocessed(preprocess(file, chosen), source, argument);
}

} // namespace nsgx::edl
