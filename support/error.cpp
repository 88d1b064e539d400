#include "support/error.hpp"

#include <cerrno>
#include <system_error>

namespace nsgx {

void fail_errno(sgx_status_t status, std::string_view action) {
    const int number = errno;
    const bool exhausted = number == ENOMEM || number == EMFILE || number == ENFILE || number == EAGAIN;
    fail(exhausted ? SGX_ERROR_OUT_OF_MEMORY : status, "cannot {}: {}", action,
         std::generic_category().message(number));
}

} // namespace nsgx
