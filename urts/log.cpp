#include "urts/log.hpp"

#include "urts/uncancellable.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace nsgx {

bool is_heard(Audience audience) {
    if (audience == Audience::requester)
        return true;
    const char *setting = secure_getenv("NSGX_LOG");
    if (!setting || !*setting)
        return audience == Audience::everyone;
    return std::string_view(setting) != "0";
}

void log(Audience audience, std::string_view text) {
    if (!is_heard(audience))
        return;
    std::string line = "nsgx: ";
    for (const char character : text)
        line += (static_cast<unsigned char>(character) < ' ' && character != '\n') ? '?' : character;
    line += '\n';

    // One write keeps threads' lines apart, and needs no lock that a forked child might find held.
    const Uncancellable whole;
    const int saved = errno;
    [[maybe_unused]] const ssize_t written =
        TEMP_FAILURE_RETRY(write(STDERR_FILENO, line.data(), line.size()));
    errno = saved;
}

std::string explain(sgx_status_t status) {
    switch (status) {
    case SGX_ERROR_INVALID_PARAMETER:
        return "the enclave refused an argument: a buffer that is not wholly outside it, a size that "
               "overflows, or "
               "an unterminated string";
    case SGX_ERROR_OUT_OF_MEMORY:
        return "the enclave's heap has no room for the arguments; raise <HeapMaxSize>";
    case SGX_ERROR_INVALID_FUNCTION:
        return "the enclave has no such function; were app and enclave built from the same EDL file?";
    case SGX_ERROR_ECALL_NOT_ALLOWED:
        return "the ECALL is not public, or the OCALL in progress does not allow() it";
    case SGX_ERROR_ENCLAVE_CRASHED:
        return "the enclave has crashed; a debug enclave prints why";
    case SGX_ERROR_STACK_OVERRUN:
        return "the enclave overran its stack; raise <StackMaxSize>";
    case SGX_PTHREAD_EXIT:
        return "the enclave called pthread_exit";
    default:
        return "the enclave returned this status";
    }
}

sgx_status_t log_failure(Audience audience, std::string_view function, sgx_status_t status,
                         std::string_view cause) {
    try {
        if (is_heard(audience))
            log(audience,
                format("{} failed with {:#06x}: {}", function, static_cast<unsigned>(status), cause));
    } catch (const std::bad_alloc &) {
        // The caller still gets the status.
        return status;
    }
    return status;
}

} // namespace nsgx
