// Scratch folders and child processes for the attestation tests.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace nsgx::testing {

inline std::string text_of_file(const std::string &path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

class Scratch {
public:
    Scratch() : path_(std::filesystem::temp_directory_path() / "nsgx-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr)
            throw std::runtime_error("cannot make " + path_);
    }
    Scratch(const Scratch &) = delete;
    ~Scratch() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    std::string operator/(const std::string &name) const { return path_ + "/" + name; }

    /// Takes a string or bytes, and returns the file's path.
    template <typename Content>
    std::string write(const std::string &name, const Content &content) const {
        std::ofstream(*this / name, std::ios::binary) << std::string(content.begin(), content.end());
        return *this / name;
    }

private:
    std::string path_;
};

struct Finished {
    int status; ///< the exit status, or 128 plus the signal
    std::string output;
    std::string errors;
};

class Child {
public:
    explicit Child(std::vector<std::string> arguments) {
        std::vector<char *> pointers;
        pointers.reserve(arguments.size() + 1);
        for (std::string &argument : arguments)
            pointers.push_back(argument.data());
        pointers.push_back(nullptr);
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&actions, 1, (streams_ / "out").c_str(), O_WRONLY | O_CREAT, 0600);
        posix_spawn_file_actions_addopen(&actions, 2, (streams_ / "err").c_str(), O_WRONLY | O_CREAT, 0600);
        const int error = posix_spawnp(&id_, pointers[0], &actions, nullptr, pointers.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        if (error != 0)
            throw std::runtime_error("cannot run " + arguments[0]);
    }
    Child(const Child &) = delete;
    ~Child() {
        if (id_ > 0 && kill(id_, SIGKILL) == 0)
            waitpid(id_, nullptr, 0);
    }

    std::string output_so_far() const { return text_of_file(streams_ / "out"); }

    Finished wait() {
        int status = 0;
        waitpid(std::exchange(id_, 0), &status, 0);
        return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output_so_far(),
                text_of_file(streams_ / "err")};
    }

    Finished stop(int signal) {
        kill(id_, signal);
        return wait();
    }

private:
    Scratch streams_;
    pid_t id_ = 0;
};

inline Finished run(std::vector<std::string> arguments) {
    return Child(std::move(arguments)).wait();
}

} // namespace nsgx::testing
