#pragma once

#include <sgx_urts.h>

#include <stdexcept>
#include <string>

namespace test {

enum Launch {
    release,
    debug
};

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
