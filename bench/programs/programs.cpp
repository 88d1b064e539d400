// Whole programs from nsgx-cc, beside the same source built natively.
#include "compare.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

namespace bench {
namespace {

namespace fs = std::filesystem;

/// Runs that side's build of a program to its end, and gives its output.
std::string run_program(const std::string &name, const Side &side, std::vector<std::string> words = {}) {
    words.insert(words.begin(), PROGRAMS "/" + name + (side.is_baseline ? "_native" : "_program"));
    std::vector<char *> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string &word : words)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);
    setenv("NSGX_MODE", side.name.c_str(), 1);

    int ends[2];
    require(pipe(ends) == 0, "make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child = 0;
    int status = -1;
    require(posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0 &&
                waitpid(child, &status, 0) == child && status == 0,
            "run a program");
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char text[100];
    const ssize_t size = name == "sqlite" ? read(ends[0], text, sizeof text) : 0;
    close(ends[0]);
    return {text, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

void compare_start(const char *title, const char *name) {
    compare({.name = title, .unit = "ms", .rounds = 60, .target = Target{Target::at_most, 10}},
            modes("native"),
            [&](const Side &side) { return 1e3 * seconds_of([&] { run_program(name, side); }); });
}

struct Work {
    const char *name;
    size_t operations;
    size_t batch;
    int write_percent;
};

/// 20,000 rows are 4.4 MB, twice SQLite's cache.
void compare_sqlite(const std::string &place, const std::string &database, const Work &work,
                    std::optional<double> most_times) {
    const size_t operations = std::max<size_t>(scaled(work.operations), 1);
    std::string expected;
    const Comparison comparison = {.name = place + ": " + work.name,
                                   .unit = "operations/s",
                                   .amount = static_cast<double>(operations),
                                   .rounds = database == ":memory:" ? 18U : 6U,
                                   .most_times = most_times};
    compare(comparison, modes("native"), [&](const Side &side) {
        fs::remove(database);
        std::istringstream output(
            run_program("sqlite", side,
                        {database, std::to_string(scaled(20000)), std::to_string(operations),
                         std::to_string(work.batch), std::to_string(work.write_percent)}));
        double seconds = 0;
        std::string checksum;
        require(output >> seconds >> checksum && (expected.empty() || checksum == expected),
                "get the same result on every side");
        expected = checksum;
        return seconds;
    });
}

} // namespace

void run() {
    // Beside the programs, since the temporary folder may be in memory.
    std::string folder = PROGRAMS "/work-XXXXXX";
    require(mkdtemp(folder.data()) != nullptr, "make a folder");
    fs::current_path(folder);
    fs::create_directory("plain");
    fs::create_directory("vault");
    setenv("NSGX_STATE_DIR", folder.c_str(), 1);

    // By default glibc gives back its heap after each transaction, which would flatter the enclave twofold.
    setenv("GLIBC_TUNABLES", "glibc.malloc.trim_threshold=0x40000000", 1);

    heading("From exec to exit");
    compare_start("An empty program", "empty");
    compare_start("With OpenSSL linked in", "with_openssl");

    heading("SQLite");
    compare_sqlite("Memory", ":memory:", {"half updates, 1,000 to a transaction", 50000, 1000, 50}, 1.03);
    for (const Work &work :
         {Work{"half updates, 1,000 to a transaction", 5000, 1000, 50},
          Work{"one update to a transaction", 20, 1, 100}, Work{"one read to a transaction", 5000, 1, 0}}) {
        compare_sqlite("File", "plain/items.db", work, 1 / 0.8);
        compare_sqlite("Encrypted file", "vault/items.db", work, 1 / 0.8);
    }
    fs::remove_all(folder);
}

} // namespace bench
