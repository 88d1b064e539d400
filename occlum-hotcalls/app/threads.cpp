// sgx_occlum_utils.edl. The signal handler shares this archive member with the OCALL, so that it reaches
// exactly the programs that import that file.
#include "urts/call.hpp"
#include "urts/interrupts.hpp"
#include "urts/log.hpp"

#include <atomic>
#include <csignal>

namespace nsgx {
namespace {

constexpr int interrupt_signal = 64;

// The first use of other kinds of thread-local storage may allocate, which a signal handler must not.
[[gnu::tls_model("initial-exec")]] thread_local std::atomic<bool> interrupt_requested = false;

} // namespace

void listen_for_interrupts() {
    // Without SA_RESTART: the library OS also counts on the signal to end a blocking OCALL.
    struct sigaction action = {};
    action.sa_handler = [](int) { interrupt_requested.store(true, std::memory_order_relaxed); };
    if (sigaction(interrupt_signal, &action, nullptr) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "handle signal 64");
}

bool take_interrupt_request() {
    return interrupt_requested.exchange(false, std::memory_order_relaxed);
}

} // namespace nsgx

NSGX_EXPORT int sgx_thread_wait_untrusted_event_timeout_ocall(const void *self, int clock_bit,
                                                              const timespec *time, int is_absolute,
                                                              int *error) {
    const nsgx::Call *call = nsgx::Call::innermost();
    nsgx::Slot *slot = call ? call->enclave().find_slot(reinterpret_cast<uint64_t>(self)) : nullptr;
    if (!slot || !error)
        return SGX_ERROR_INVALID_PARAMETER;
    *error = slot->event.wait(time, is_absolute ? FUTEX_WAIT_BITSET | (clock_bit & FUTEX_CLOCK_REALTIME)
                                                : FUTEX_WAIT);
    return SGX_SUCCESS;
}
