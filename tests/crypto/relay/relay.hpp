// Calls a function inside the relay enclave by name: relay("sgx_sha256_msg", data, data.size(), digest).
//
// Numbers and pointers go as they are, so a pointer names the app's memory. Byte vectors, structures, arrays
// and std::ref of a scalar are copied into the enclave, passed by address, and copied back unless const.
#pragma once

#include <sgx_urts.h>

#include <array>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

using Bytes = std::vector<uint8_t>;

#define EXPECT_OK(call) EXPECT_EQ(call, SGX_SUCCESS)
#define ASSERT_OK(call) ASSERT_EQ(call, SGX_SUCCESS)

/// Repeatable, so that a failure can be run again.
Bytes random_bytes(size_t size);

template <typename T>
Bytes bytes_of(const T &object) {
    const auto *start = reinterpret_cast<const uint8_t *>(&object);
    return {start, start + sizeof object};
}

struct Launch {
    bool debug = true;
    const sgx_kss_config_t *configuration = nullptr;
};

class Relay {
public:
    /// Loads the relay enclave of that name. Throws if it cannot.
    explicit Relay(const std::string &name = "relay", Launch launch = {});
    Relay(const Relay &) = delete;
    Relay &operator=(const Relay &) = delete;
    ~Relay();

    template <typename Result = sgx_status_t, typename... Arguments>
    Result call(const char *name, Arguments &&...arguments) const {
        Call call;
        (call.add(arguments), ...);
        return static_cast<Result>(call.run(id_, name));
    }

    template <typename... Arguments>
    sgx_status_t operator()(const char *name, Arguments &&...arguments) const {
        return call(name, arguments...);
    }

private:
    class Call {
    public:
        template <typename T>
        void add(T &argument) {
            using Plain = std::remove_const_t<T>;
            if constexpr (std::is_same_v<Plain, Bytes>)
                add_memory(argument.data(), argument.size(), !std::is_const_v<T>);
            else if constexpr (std::is_scalar_v<Plain>)
                add_value((uint64_t)argument);
            else if constexpr (!std::is_same_v<std::unwrap_reference_t<Plain>, Plain>)
                add_memory(&argument.get(), sizeof argument.get(), true);
            else
                add_memory(&argument, sizeof argument, !std::is_const_v<T>);
        }

        uint64_t run(sgx_enclave_id_t enclave, const char *name);

    private:
        struct Copy {
            const void *original;
            size_t size;
            size_t offset;
            bool comes_back;
        };

        void add_value(uint64_t value) { arguments_.at(count_++) = value; }
        void add_memory(const void *data, size_t size, bool comes_back);

        std::array<uint64_t, 10> arguments_{};
        size_t count_ = 0;
        uint32_t offsets_ = 0;
        Bytes memory_;
        std::vector<Copy> copies_;
    };

    sgx_enclave_id_t id_ = 0;
};
