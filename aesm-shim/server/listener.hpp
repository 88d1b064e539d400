#pragma once

#include "support/socket.hpp"

#include <string>

namespace nsgx {

/// A listening stream socket that removes its own file at the end.
class Listener {
public:
    explicit Listener(const std::string &name);
    Listener(const Listener &) = delete;
    ~Listener();

    int get() const { return socket_.get(); }
    const std::string &name() const { return name_; }

private:
    std::string name_;
    Descriptor socket_;
};

} // namespace nsgx
