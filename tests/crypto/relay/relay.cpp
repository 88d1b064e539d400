#include "relay.hpp"

#include "relay_u.h"

#include <algorithm>
#include <random>
#include <stdexcept>

Bytes random_bytes(size_t size) {
    static std::mt19937 generator(20);
    Bytes bytes(size);
    std::generate(bytes.begin(), bytes.end(), [] { return static_cast<uint8_t>(generator()); });
    return bytes;
}

Relay::Relay(const std::string &name, Launch launch) {
    const std::string path = ENCLAVE_FOLDER "/" + name + ".signed.so";
    const void *features[32] = {};
    features[SGX_CREATE_ENCLAVE_EX_KSS_BIT_IDX] = launch.configuration;
    const sgx_status_t status =
        sgx_create_enclave_ex(path.c_str(), launch.debug, nullptr, nullptr, &id_, nullptr,
                              launch.configuration ? SGX_CREATE_ENCLAVE_EX_KSS : 0, features);
    if (status != SGX_SUCCESS)
        throw std::runtime_error("cannot create " + path + ": status " + std::to_string(status));
}

Relay::~Relay() {
    sgx_destroy_enclave(id_);
}

void Relay::Call::add_memory(const void *data, size_t size, bool comes_back) {
    offsets_ |= 1U << count_;
    for (const Copy &copy : copies_) {
        if (size > 0 && copy.original == data && copy.size == size)
            return add_value(copy.offset); // one object passed twice stays one object
    }
    const size_t offset = memory_.size();
    copies_.push_back({data, size, offset, comes_back});
    memory_.resize(offset + (size / 16 + 1) * 16);
    std::copy_n(static_cast<const uint8_t *>(data), size, memory_.data() + offset);
    add_value(offset);
}

uint64_t Relay::Call::run(sgx_enclave_id_t enclave, const char *name) {
    uint64_t result = 0;
    const sgx_status_t status =
        relay_call(enclave, &result, name, arguments_.data(), offsets_, memory_.data(), memory_.size());
    if (status != SGX_SUCCESS)
        throw std::runtime_error(std::string("cannot call ") + name + ": status " + std::to_string(status));
    for (const Copy &copy : copies_) {
        if (copy.comes_back)
            std::copy_n(memory_.data() + copy.offset, copy.size,
                        static_cast<uint8_t *>(const_cast<void *>(copy.original)));
    }
    return result;
}
