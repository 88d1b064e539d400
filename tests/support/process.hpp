// Running programs, and looking at the processes that an enclave brings with it.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace test {

struct Outcome {
    int status = 0; ///< as a shell gives it: 128 and up for a signal
    std::string output;
    std::string errors;
};

/// Runs a command, found through PATH, with no shell.
Outcome run(const std::vector<std::string> &command, const std::string &input = "");

/// Runs `body` in a forked child, whose exit status is its result.
Outcome run_forked(const std::function<int()> &body, const std::string &input = "");

/// The living processes below `ancestor` that have that name, or any name if it is empty.
std::vector<pid_t> descendants(pid_t ancestor, const std::string &name = "");

/// Whether the process exists and is no zombie.
bool is_alive(pid_t pid);

/// How many of its children have ended and await reaping.
int zombies_of(pid_t parent);

/// Sends SIGSTOP, and waits until every thread has stopped, which `kill` does not. SIGCONT undoes it.
[[nodiscard]] bool suspend(pid_t pid);

/// Polls for up to 20 seconds.
bool eventually(const std::function<bool()> &condition);

} // namespace test
