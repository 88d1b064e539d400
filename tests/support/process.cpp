#include "support/process.hpp"

#include "support/scratch.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <thread>

namespace test {
namespace {

struct Process {
    pid_t pid = 0;
    pid_t parent = 0;
    char state = 0;
    std::string name;

    bool has_ended() const { return state == 'Z' || state == 'X'; }
};

std::optional<Process> look_up(pid_t pid) {
    std::string line;
    if (!std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), line))
        return {};
    const size_t open = line.find('('), close = line.rfind(')');
    Process process{pid, 0, 0, line.substr(open + 1, close - open - 1)};
    std::istringstream(line.substr(close + 1)) >> process.state >> process.parent;
    return process;
}

/// Or, given a process's `task` folder, its threads.
std::vector<Process> all_processes(const std::string &folder = "/proc") {
    std::vector<Process> all;
    for (const auto &entry : std::filesystem::directory_iterator(folder))
        if (const auto process =
                look_up(static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10))))
            all.push_back(*process);
    return all;
}

} // namespace

Outcome run_forked(const std::function<int()> &body, const std::string &input) {
    const Scratch streams;
    write_file(streams / "0", input);
    fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        for (int stream = 0; stream < 3; stream++)
            dup2(open((streams / std::to_string(stream)).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600),
                 stream);
        const int status = body();
        fflush(nullptr);
        _exit(status);
    }
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
        throw std::runtime_error("cannot run a child");
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(streams / "1"),
            read_file(streams / "2")};
}

Outcome run(const std::vector<std::string> &command, const std::string &input) {
    std::vector<char *> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(),
                           [](const std::string &word) { return const_cast<char *>(word.c_str()); });
    return run_forked(
        [&] {
            execvp(arguments[0], arguments.data());
            perror(arguments[0]);
            return 127;
        },
        input);
}

std::vector<pid_t> descendants(pid_t ancestor, const std::string &name) {
    const std::vector<Process> all = all_processes();
    std::vector<pid_t> family{ancestor}, found;
    for (size_t next = 0; next < family.size(); next++) {
        for (const Process &process : all) {
            if (process.parent != family[next] || process.has_ended())
                continue;
            family.push_back(process.pid);
            if (name.empty() || process.name == name)
                found.push_back(process.pid);
        }
    }
    return found;
}

bool is_alive(pid_t pid) {
    const std::optional<Process> process = look_up(pid);
    return process && !process->has_ended();
}

int zombies_of(pid_t parent) {
    return static_cast<int>(std::ranges::count_if(all_processes(), [&](const Process &process) {
        return process.parent == parent && process.has_ended();
    }));
}

bool suspend(pid_t pid) {
    const auto has_stopped = [&] {
        return std::ranges::all_of(all_processes("/proc/" + std::to_string(pid) + "/task"),
                                   [](const Process &thread) { return thread.state == 'T'; });
    };
    return kill(pid, SIGSTOP) == 0 && eventually(has_stopped);
}

bool eventually(const std::function<bool()> &condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline)
            return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
}

} // namespace test
