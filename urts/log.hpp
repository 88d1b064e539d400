// What urts says on standard error. NSGX_LOG=0 silences it, and NSGX_LOG=1 adds the cause of every failed
// call.
#pragma once

#include "support/error.hpp"

#include <new>

namespace nsgx {

enum class Audience {
    requester, ///< the user asked for this very text
    everyone,  ///< the user must hear of it: creation failed, an enclave crashed, data may be lost
    asked      ///< the status says enough for a program that handles it
};

bool is_heard(Audience audience);

/// `text` may have several lines. Control characters in it are replaced, since an enclave may have written
/// it.
void log(Audience audience, std::string_view text);

/// What usually makes an enclave end an ECALL with that status.
std::string explain(sgx_status_t status);

sgx_status_t log_failure(Audience audience, std::string_view function, sgx_status_t status,
                         std::string_view cause);

/// Runs the body of a public function. The one place where an Error becomes a status.
template <typename Body>
sgx_status_t answer(Audience audience, std::string_view function, Body &&body) {
    try {
        return body();
    } catch (const Error &error) {
        return log_failure(audience, function, error.status(), error.what());
    } catch (const std::bad_alloc &) {
        return log_failure(audience, function, SGX_ERROR_OUT_OF_MEMORY, "the app is out of memory");
    }
}

} // namespace nsgx

#define NSGX_EXPORT extern "C" __attribute__((visibility("default")))
