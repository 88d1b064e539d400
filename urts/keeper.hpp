#pragma once

#include "support/mapping.hpp"

#include <string>
#include <vector>

namespace nsgx {

/// A child that sends no SIGCHLD and that wait() does not see. It shares the app's memory and has every
/// signal blocked. Destruction waits for it to end.
class HiddenChild {
public:
    HiddenChild() = default;
    /// Runs `body` on `stack`, which must stay mapped. The body has the caller's thread pointer, so it
    /// may use no C library function. The kernel clears and wakes `*exit_word` when the child ends.
    HiddenChild(int (*body)(void *), void *argument, const Mapping &stack, int *exit_word);
    HiddenChild &operator=(HiddenChild &&) = default;
    ~HiddenChild() { reap(); }

    /// Readable once the child has ended.
    const Descriptor &pidfd() const { return pidfd_; }
    void reap();

private:
    Descriptor pidfd_;
};

/// Runs a program without the app noticing. Exec would bring SIGCHLD back, and a double fork fails when the
/// app is PID 1, so a hidden child stays between the two as the program's parent: the keeper.
class Keeper {
public:
    /// The program gets `files` as descriptors 3, 4... and no others. Throws Error if it cannot start.
    Keeper(const std::vector<std::string> &command, const std::vector<std::string> &environment,
           const std::vector<int> &files);
    Keeper(const Keeper &) = delete;
    ~Keeper();

private:
    Mapping stacks_;
    HiddenChild child_;        ///< ends after the program and all its children
    pid_t ordinary_child_ = 0; ///< the program, under Valgrind
};

} // namespace nsgx
