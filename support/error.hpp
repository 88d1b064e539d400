#pragma once

#include "support/format.hpp"

#include <sgx_error.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace nsgx {

/// A request that cannot be served: the cause in words, and the code that Intel's interface has for it.
/// It is caught once, where a program or a public function answers its caller.
class Error : public std::runtime_error {
public:
    Error(sgx_status_t status, const std::string &cause) : std::runtime_error(cause), status_(status) {}
    sgx_status_t status() const { return status_; }

private:
    sgx_status_t status_;
};

template <typename... Arguments>
[[noreturn]] void fail(sgx_status_t status, fmt::format_string<Arguments...> cause,
                       Arguments &&...arguments) {
    throw Error(status, format_arguments(cause, fmt::make_format_args(arguments...)));
}

/// Throws "cannot ACTION: <errno in words>". Running out of memory, descriptors or processes is reported
/// as SGX_ERROR_OUT_OF_MEMORY whatever `status` is.
[[noreturn]] void fail_errno(sgx_status_t status, std::string_view action);

} // namespace nsgx
