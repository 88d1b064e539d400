#pragma once

#include "support/descriptor.hpp"

#include <sys/un.h>

#include <string>

namespace nsgx {

/// A name that starts with @ is abstract. It is padded with zeros to the whole address, as AESM clients do.
sockaddr_un socket_address(const std::string &name);

/// A listening stream socket that any user may connect to. It takes the place of a dead socket file, never of
/// a live one or another kind of file, and removes its own file at the end.
class Listener {
public:
    explicit Listener(const std::string &name);
    Listener(const Listener &) = delete;
    ~Listener();

    int get() const { return socket_.get(); }
    const std::string &name() const { return name_; }

private:
    bool has_file() const { return !name_.starts_with('@'); }

    std::string name_;
    Descriptor socket_;
};

} // namespace nsgx
