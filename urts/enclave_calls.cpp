// The loop that runs an ECALL and serves its OCALLs.
#include "abi/entry.h"
#include "urts/builtin_ocalls.hpp"
#include "urts/crash_report.hpp"
#include "urts/enclave.hpp"
#include "urts/log.hpp"
#include "urts/uncancellable.hpp"

namespace nsgx {

sgx_status_t Enclave::call(Slot &slot, int entry, const OcallTable *table, uint64_t argument) {
    // Entries that the app did not ask for, such as destructors, make their OCALLs through the first table.
    if (const OcallTable *first = first_table_.load(std::memory_order_relaxed); !table)
        table = first;
    else if (!first)
        first_table_.store(table, std::memory_order_relaxed);

    const uint64_t top = slot.stack;
    for (;;) {
        Message reply;
        slot.is_inside.store(true, std::memory_order_relaxed);
        try {
            reply = cell_->run(slot.port,
                               {NSGX_REQUEST_ENTER, {static_cast<uint64_t>(entry), argument, slot.stack}});
        } catch (const Error &error) {
            // The enclave is left in the middle of a call, so it cannot be used again.
            slot.is_inside = false;
            cell_->stop(error.what());
            wake_sleepers();
            if (crashed_)
                check_usable();
            throw;
        }
        slot.is_inside.store(false, std::memory_order_relaxed);

        if (reply.kind != NSGX_REPLY_EXIT)
            return end_by_crash(slot, reply);
        const auto index = static_cast<int>(reply.values[0]);
        if (index == NSGX_EXIT_RETURN)
            return static_cast<sgx_status_t>(reply.values[1]);

        // A nested ECALL goes below what sgx_ocalloc handed out.
        slot.stack = std::clamp(reply.values[2], slot.stack_limit, top);
        slot.lowest_stack = std::min(slot.lowest_stack, slot.stack);
        slot.open_ocalls++;
        argument = serve_ocall(slot, index, table, reply.values[1]);
        slot.open_ocalls--;
        entry = NSGX_ENTRY_OCALL_RETURN;
        if (inherited_)
            check_usable();
    }
}

sgx_status_t Enclave::serve_ocall(Slot &slot, int index, const OcallTable *table, uint64_t ms) {
    // An app that lends nothing does not trust the enclave to name its memory either.
    if (ms != 0 && cell_->confines_enclave() &&
        !overlap({ms, 1}, {slot.stack_limit, cell_->placement().area().slot_size})) {
        log(Audience::asked,
            format("{} made OCALL {} with arguments outside the marshalling buffer", name_, index));
        return SGX_ERROR_INVALID_PARAMETER;
    }
    if (index < 0)
        return serve_builtin_ocall(*this, index, reinterpret_cast<void *>(ms));
    if (!table || static_cast<size_t>(index) >= table->count) {
        log(Audience::asked, format("{} made OCALL {}, which the app does not have", name_, index));
        return SGX_ERROR_INVALID_FUNCTION;
    }
    return (&table->bridges[0])[index](reinterpret_cast<void *>(ms));
}

sgx_status_t Enclave::end_by_crash(Slot &slot, const Message &reply) {
    const Uncancellable whole;
    const bool is_origin = reply.values[1] != 0;
    crashed_ = true;
    if (!is_origin)
        return SGX_ERROR_ENCLAVE_CRASHED;

    if (debug_ && is_heard(Audience::everyone))
        answer(Audience::asked, "describing a crash", [&] {
            const nsgx_crash crash = slot.port.mailbox().crash;
            log(Audience::everyone, describe_crash(name_, file_.bytes(), *cell_, slot.tcs_address, crash));
            return SGX_SUCCESS;
        });
    // Other threads may be waiting for a lock that this one held.
    cell_->stop(name_ + " has crashed");
    wake_sleepers();
    return reply.values[0] == SGX_ERROR_STACK_OVERRUN ? SGX_ERROR_STACK_OVERRUN : SGX_ERROR_ENCLAVE_CRASHED;
}

} // namespace nsgx
