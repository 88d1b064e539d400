#include "aesm-shim/server/listener.hpp"

#include <sys/socket.h>

namespace nsgx {

// The monitor quotes only reports made under its own root key, so strangers gain nothing here.
Listener::Listener(const std::string &name) : name_(name), socket_(listen_on(name, SOCK_STREAM)) {}

Listener::~Listener() {
    if (!name_.starts_with('@'))
        unlink(name_.c_str());
}

} // namespace nsgx
