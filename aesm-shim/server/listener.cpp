#include "aesm-shim/server/listener.hpp"

#include "support/error.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>

namespace nsgx {
namespace {

constexpr sgx_status_t unavailable = SGX_ERROR_SERVICE_UNAVAILABLE;

Descriptor make_socket() {
    Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!made)
        fail_errno(unavailable, "make a socket");
    return made;
}

const sockaddr *generic(const sockaddr_un &address) {
    return reinterpret_cast<const sockaddr *>(&address);
}

void make_room(const std::string &path, const sockaddr_un &address) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0) {
        // /var/run/aesmd does not outlast a boot. If it cannot be made, binding says so.
        if (const size_t slash = path.rfind('/'); slash != std::string::npos)
            mkdir(path.substr(0, slash).c_str(), 0755);
        return;
    }
    if (!S_ISSOCK(status.st_mode))
        fail(unavailable, "cannot listen on {}: it exists and is not a socket", path);
    if (connect(make_socket().get(), generic(address), sizeof address) != 0 && errno == ECONNREFUSED)
        unlink(path.c_str());
}

} // namespace

sockaddr_un socket_address(const std::string &name) {
    sockaddr_un address{AF_UNIX, {}};
    if (name.empty() || name.size() >= sizeof address.sun_path)
        fail(SGX_ERROR_INVALID_PARAMETER, "a socket's name must have 1 to {} bytes, unlike \"{}\"",
             sizeof address.sun_path - 1, name);
    name.copy(address.sun_path, name.size());
    if (name.starts_with('@'))
        address.sun_path[0] = '\0';
    return address;
}

Listener::Listener(const std::string &name) : name_(name), socket_(make_socket()) {
    const sockaddr_un address = socket_address(name);
    if (has_file())
        make_room(name, address);
    // The monitor quotes only reports made under its own root key, so strangers gain nothing here.
    const mode_t mask = umask(0111);
    const bool bound = bind(get(), generic(address), sizeof address) == 0;
    umask(mask);
    if (!bound || listen(get(), SOMAXCONN) != 0)
        fail_errno(unavailable, "listen on " + name);
}

Listener::~Listener() {
    if (has_file())
        unlink(name_.c_str());
}

} // namespace nsgx
