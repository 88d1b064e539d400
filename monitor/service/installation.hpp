// What the level `service` rests on: a user of its own, and files that no other can change.
#pragma once

#include "monitor/service/service.hpp"

#include <sys/types.h>

namespace nsgx {

class Installation {
public:
    struct User {
        uid_t id = 0;
        gid_t group = 0;
        std::string name; ///< empty for a number that the system has no entry for
    };

    /// Changes nothing. Throws Error for a set-up under which the level would not be true.
    explicit Installation(const ServiceOptions &options);

    /// As root: makes the state folder, and becomes the service's user for good. Throws Error.
    void step_down() const;

    const std::string &cell_program() const { return cell_program_; }

private:
    User user_;
    std::string state_folder_;
    std::string cell_program_;
};

} // namespace nsgx
