#pragma once

#include "probe_u.h"
#include "support/enclave.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

#include <gtest/gtest.h>
#include <nsgx_urts.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <span>

/// What the probe's OCALLs do. A test replaces them; each test has a process of its own under CTest, and
/// they are reset for the sake of running them all in one.
struct Ocalls {
    std::function<int(int depth)> on_call = [](int depth) { return depth; };
    std::function<void(const uint8_t *, size_t)> on_bytes = [](const uint8_t *, size_t) {};
    std::function<void(const std::string &)> on_event = [](const std::string &) {};
};
inline Ocalls ocalls;

struct Probe : testing::Test {
    void TearDown() override { ocalls = {}; }
};

/// The result of an ECALL that must succeed.
template <typename Result, typename... Parameters, typename... Arguments>
Result value_of(sgx_status_t (*ecall)(sgx_enclave_id_t, Result *, Parameters...), sgx_enclave_id_t enclave,
                Arguments... arguments) {
    Result result{};
    if (const sgx_status_t status = ecall(enclave, &result, arguments...))
        throw std::runtime_error("an ECALL gave status " + std::to_string(status));
    return result;
}

inline sgx_status_t try_call(sgx_enclave_id_t enclave) {
    int sum = 0;
    const sgx_status_t status = add(enclave, &sum, 2, 3);
    return status == SGX_SUCCESS && sum != 5 ? SGX_ERROR_MAC_MISMATCH : status;
}

inline nsgx_enclave_info_t info_of(sgx_enclave_id_t enclave) {
    nsgx_enclave_info_t info{};
    EXPECT_EQ(nsgx_get_enclave_info(enclave, &info), SGX_SUCCESS);
    return info;
}

inline std::string errors_of(const std::function<void()> &action) {
    testing::internal::CaptureStderr();
    action();
    return testing::internal::GetCapturedStderr();
}

inline testing::AssertionResult contains(const std::string &text, const std::string &part) {
    if (text.find(part) != std::string::npos)
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << "'" << part << "' is not in:\n" << text;
}

/// Starts an ECALL that reports an event and then never returns by itself, and waits for that event.
inline std::future<sgx_status_t> start_endless(sgx_status_t (*ecall)(sgx_enclave_id_t),
                                               sgx_enclave_id_t enclave) {
    static std::atomic<int> started;
    const int before = started;
    if (before == 0 || !ocalls.on_event.target<void (*)(const std::string &)>())
        ocalls.on_event = +[](const std::string &name) { started += name.ends_with("ing"); };
    auto result = std::async(std::launch::async, ecall, enclave);
    EXPECT_TRUE(test::eventually([&] { return started > before; }));
    return result;
}

inline pid_t only_process(const char *name) {
    const std::vector<pid_t> found = test::descendants(getpid(), name);
    if (found.size() != 1)
        throw std::runtime_error(std::to_string(found.size()) + " processes are named " + name);
    return found.front();
}
