#include "aesm-shim/server/listener.hpp"

#include <gtest/gtest.h>

namespace nsgx {
namespace {

// No test binds this name: it is one for the whole machine.
TEST(AesmAddress, AnAbstractNameIsPaddedAsClientsPadIt) {
    const sockaddr_un address = socket_address("@sgx_aesm_socket_base");
    EXPECT_EQ(std::string(address.sun_path, sizeof address.sun_path),
              std::string(1, '\0') + "sgx_aesm_socket_base" + std::string(87, '\0'));
}

} // namespace
} // namespace nsgx
