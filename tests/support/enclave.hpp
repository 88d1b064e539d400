#pragma once

#include <sgx_urts.h>

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace test {

enum Launch {
    release,
    debug
};

/// The values of NSGX_MODE for a test that holds in each. The stand-in of tests/device names its own.
inline std::vector<const char *> modes() {
    if (const char *only = std::getenv("NSGX_TEST_MODE"))
        return {only};
    return {"isolated", "shared"};
}

/// An enclave for a scope. It converts to its id.
class Enclave {
public:
    explicit Enclave(const std::string &path, Launch launch = debug) {
        if (const sgx_status_t status =
                sgx_create_enclave(path.c_str(), launch, nullptr, nullptr, &id_, nullptr))
            throw std::runtime_error("creating " + path + " gave status " + std::to_string(status));
    }
    Enclave(const Enclave &) = delete;
    ~Enclave() { sgx_destroy_enclave(id_); }

    operator sgx_enclave_id_t() const { return id_; }

private:
    sgx_enclave_id_t id_ = 0;
};

} // namespace test
