#pragma once

#include "harness.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <utility>

namespace nsgx::testing {

/// A program that runs beside the test, and is killed at the end of the scope if it is still there.
class Server {
public:
    explicit Server(std::vector<std::string> command) {
        std::vector<char *> arguments(command.size() + 1);
        for (size_t index = 0; index < command.size(); index++)
            arguments[index] = command[index].data();
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_.c_str(), O_WRONLY | O_APPEND, 0);
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
        const int error = posix_spawn(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        if (error != 0)
            throw std::runtime_error("cannot run " + command[0]);
    }
    Server(const Server &) = delete;
    ~Server() { stop(SIGKILL); }

    /// Both of its streams, so far.
    std::string output() const { return test::read_file(log_); }

    /// Waits for it.
    std::string first_line() const {
        test::eventually([&] { return output().find('\n') != std::string::npos; });
        return output().substr(0, output().find('\n'));
    }

    /// Sends the signal, unless that is 0, and returns the status from waitpid.
    int stop(int signal) {
        int status = -1;
        if (id_ > 0 && kill(id_, signal) == 0)
            waitpid(std::exchange(id_, 0), &status, 0);
        return status;
    }

private:
    Scratch scratch_;
    std::string log_ = scratch_.write("log", std::string());
    pid_t id_ = 0;
};

} // namespace nsgx::testing
