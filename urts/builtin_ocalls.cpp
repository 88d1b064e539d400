// The OCALLs that urts serves itself: the runtime's own, and those of sgx_tstdc.edl and sgx_pthread.edl.
#include "urts/builtin_ocalls.hpp"

#include "abi/entry.h"
#include "urts/call.hpp"
#include "urts/log.hpp"
#include "urts/page_changes.hpp"

#include <cpuid.h>

#include <cstring>
#include <thread>

namespace nsgx {
namespace {

using namespace std::chrono_literals;

void run_spawned_thread(Enclave &enclave, Slot &slot) {
    Slot *joiner = nullptr;
    answer(Audience::asked, "a thread that the enclave started", [&] {
        Call call(enclave, slot);
        const uint64_t *joiner_tcs = call.push(uint64_t{0});
        slot.is_spawned = true;
        const sgx_status_t status = call.run(NSGX_ENTRY_THREAD, nullptr, joiner_tcs);
        slot.is_spawned = false;
        joiner = enclave.find_slot(NSGX_READ_ONCE(*joiner_tcs));
        return status;
    });
    // Only now, with the TCS free: the joiner may start another thread at once.
    if (joiner)
        joiner->event.signal();
}

sgx_status_t spawn_thread(Enclave &enclave) {
    return answer(Audience::asked, "starting an enclave thread", [&] {
        Slot &slot = enclave.claim_slot();
        try {
            // Here, where a failure can still be reported to the enclave.
            if (!slot.has_thread)
                enclave.prepare_slot(slot);
            std::thread([kept = enclave.shared_from_this(), &slot] {
                run_spawned_thread(*kept, slot);
            }).detach();
        } catch (const std::exception &error) {
            enclave.release_slot(slot, Slot::free);
            fail(SGX_ERROR_OUT_OF_TCS, "{}", error.what());
        }
        return SGX_SUCCESS;
    });
}

/// Enclave threads name each other by the address of their TCS.
template <typename Action>
int with_event(uint64_t tcs_address, Action action) {
    const Call *call = Call::innermost();
    Slot *slot = call ? call->enclave().find_slot(tcs_address) : nullptr;
    return slot ? action(call->enclave(), slot->event) : SGX_ERROR_DEVICE_BUSY;
}

int signal_thread(uint64_t tcs_address) {
    return with_event(tcs_address, [](Enclave &, Event &event) {
        event.signal();
        return SGX_SUCCESS;
    });
}

/// A limit of zero is none.
int await_signal(uint64_t tcs_address, uint64_t limit_seconds) {
    return with_event(tcs_address, [&](Enclave &enclave, Event &event) {
        const auto start = std::chrono::steady_clock::now();
        while (!event.wait(1s)) {
            const auto waited =
                std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - start);
            if ((limit_seconds != 0 && static_cast<uint64_t>(waited.count()) >= limit_seconds) ||
                enclave.cell().has_ended())
                return SGX_ERROR_UNEXPECTED;
        }
        return SGX_SUCCESS;
    });
}

uint64_t address_of(const void *pointer) {
    return reinterpret_cast<uint64_t>(pointer);
}

} // namespace

sgx_status_t serve_builtin_ocall(Enclave &enclave, int index, void *ms) {
    if (index == NSGX_EXIT_SPAWN)
        return spawn_thread(enclave);
    if ((index != NSGX_EXIT_PAGES_ALLOC && index != NSGX_EXIT_PAGES_MODIFY) || !ms)
        return SGX_ERROR_INVALID_FUNCTION;

    nsgx_pages_ocall request;
    std::memcpy(&request, ms, sizeof request);
    const nsgx_range pages{request.address, request.size};
    const int32_t result = index == NSGX_EXIT_PAGES_ALLOC
                               ? allow_pages(enclave.cell(), pages)
                               : change_pages(enclave.cell(), pages, request.from, request.to);
    std::memcpy(ms, &result, sizeof result);
    return SGX_SUCCESS;
}

} // namespace nsgx

using namespace nsgx;

NSGX_EXPORT void sgx_oc_cpuidex(int registers[4], int leaf, int subleaf) {
    if (registers)
        __cpuid_count(leaf, subleaf, registers[0], registers[1], registers[2], registers[3]);
}

NSGX_EXPORT int sgx_thread_wait_untrusted_event_ocall(const void *self) {
    return await_signal(address_of(self), 0);
}

NSGX_EXPORT int sgx_thread_set_untrusted_event_ocall(const void *waiter) {
    return signal_thread(address_of(waiter));
}

NSGX_EXPORT int sgx_thread_setwait_untrusted_events_ocall(const void *waiter, const void *self) {
    const int status = signal_thread(address_of(waiter));
    return status != SGX_SUCCESS ? status : await_signal(address_of(self), 0);
}

NSGX_EXPORT int sgx_thread_set_multiple_untrusted_events_ocall(const void **waiters, size_t count) {
    int status = waiters ? SGX_SUCCESS : SGX_ERROR_INVALID_PARAMETER;
    for (size_t index = 0; status == SGX_SUCCESS && index < count; index++)
        status = signal_thread(address_of(waiters[index]));
    return status;
}

NSGX_EXPORT int pthread_create_ocall(unsigned long long) {
    const Call *call = Call::innermost();
    return call ? spawn_thread(call->enclave()) : SGX_ERROR_INVALID_PARAMETER;
}

NSGX_EXPORT int pthread_wait_timeout_ocall(unsigned long long waiter, unsigned long long seconds) {
    return await_signal(waiter, seconds);
}

NSGX_EXPORT int pthread_wakeup_ocall(unsigned long long waiter) {
    signal_thread(waiter);
    return SGX_SUCCESS;
}
