// The loop that runs an ECALL and serves its OCALLs.
#include "abi/entry.h"
#include "urts/builtin_ocalls.hpp"
#include "urts/crash_report.hpp"
#include "urts/enclave.hpp"
#include "urts/log.hpp"
#include "urts/uncancellable.hpp"

#include <algorithm>

namespace nsgx {

namespace {

/// Keeps track of how many threads are in the enclave at once.
class Presence {
public:
    Presence(std::atomic<uint32_t> &now, std::atomic<uint32_t> &peak) : now_(now) {
        const uint32_t count = ++now;
        for (uint32_t seen = peak; seen < count && !peak.compare_exchange_weak(seen, count);)
            continue;
    }
    Presence(const Presence &) = delete;
    ~Presence() { now_--; }

private:
    std::atomic<uint32_t> &now_;
};

/// Copied whole, a message would live in memory, and its wide loads would stall on the narrow stores.
Message in_registers(const Message &message) {
    return {message.kind, {message.values[0], message.values[1], message.values[2]}};
}

[[gnu::cold]] sgx_status_t refuse(const std::string &enclave, int index, const char *fault,
                                  sgx_status_t status) {
    log(Audience::asked, format("{} made OCALL {}{}", enclave, index, fault));
    return status;
}

} // namespace

/// As Cell::run. While HotCalls come back to back and nothing is lent, every cycle here adds to their cost.
[[gnu::always_inline]] inline Message Enclave::enter(Slot &slot, int entry, uint64_t argument) {
    const auto request = [&]() -> Message {
        return {NSGX_REQUEST_ENTER, {static_cast<uint64_t>(entry), argument, slot.stack}};
    };
    Channel &channel = slot.port.channel();
    if (channel.awaits_answer() && slot.port.is_apart() && cell_->needs_no_care()) {
        channel.answer(request());
        if (channel.glimpse_message() && cell_->needs_no_care())
            return channel.take_message();
        const Message reply = cell_->run_on(slot.port);
        if (!is_parking(reply))
            return in_registers(reply);
    }
    return in_registers(cell_->run(slot.port, request()));
}

template <typename Step>
[[gnu::always_inline]] inline Message Enclave::step_inside(Slot &slot, Step &&step) {
    slot.is_inside.store(true, std::memory_order_relaxed);
    try {
        const Message reply = step();
        slot.is_inside.store(false, std::memory_order_relaxed);
        return reply;
    } catch (const Error &error) {
        // The enclave is left in the middle of a call, so it cannot be used again.
        slot.is_inside = false;
        cell_->stop(error.what());
        wake_sleepers();
        if (crashed_)
            check_usable();
        throw;
    }
}

sgx_status_t Enclave::run_marked_call(Slot &slot, int entry, const OcallTable *table, uint64_t argument) {
    return listing_->mark_call(slot.index, [&] { return run_call(slot, entry, table, argument); });
}

sgx_status_t Enclave::run_call(Slot &slot, int entry, const OcallTable *table, uint64_t argument) {
    // Entries that the app did not ask for, such as destructors, make their OCALLs through the first table.
    if (const OcallTable *first = first_table_.load(std::memory_order_relaxed); !table)
        table = first;
    else if (!first)
        first_table_.store(table, std::memory_order_relaxed);

    std::optional<Presence> presence;
    if (counts_ && slot.open_ocalls == 0 && &slot != utility_)
        presence.emplace(root_calls_, peak_calls_);
    if (counts_)
        counts_->count_ecall(entry, slot.open_ocalls == 0 && slot.port.finds_it_polling()
                                        ? CallCounts::hot
                                        : CallCounts::ordinary);

    const uint64_t top = slot.stack;
    for (;;) {
        Message reply = step_inside(
            slot, [&]() __attribute__((always_inline)) { return enter(slot, entry, argument); });
        while (reply.kind == reply_posted) {
            slot.serves_posted_call = true;
            serve_ocall(slot, reply, table);
            slot.serves_posted_call = false;
            reply = step_inside(slot, [&] { return in_registers(cell_->run_on(slot.port)); });
        }

        const bool is_hot = reply.kind >= reply_hot;
        if (reply.kind != NSGX_REPLY_EXIT && !is_hot)
            return end_by_crash(slot, in_registers(reply));
        if (static_cast<int>(reply.values[0]) == NSGX_EXIT_RETURN) {
            const auto status = static_cast<sgx_status_t>(reply.values[1]);
            // That is how a runtime turns away a call that comes just after its destructors.
            return status == SGX_ERROR_ENCLAVE_CRASHED && closed_ && !crashed_ ? SGX_ERROR_ENCLAVE_LOST
                                                                               : status;
        }

        // A nested ECALL goes below what sgx_ocalloc handed out.
        slot.stack = std::clamp(is_hot ? top - reply.values[2] : reply.values[2], slot.stack_limit, top);
        slot.lowest_stack = std::min(slot.lowest_stack, slot.stack);
        argument = serve_ocall(slot, reply, table);
        entry = NSGX_ENTRY_OCALL_RETURN;
    }
}

[[gnu::always_inline]] inline sgx_status_t Enclave::serve_ocall(Slot &slot, const Message &reply,
                                                                const OcallTable *table) {
    const uint64_t ms = reply.values[1];
    const auto index = static_cast<int>(reply.values[0]);
    if (counts_)
        counts_->count_ocall(index, reply.kind == reply_posted ? CallCounts::posted
                                    : reply.kind >= reply_hot  ? CallCounts::hot
                                                               : CallCounts::ordinary);
    // An app that lends nothing does not trust the enclave to name its memory either.
    if (ms != 0 && reply.kind <= reply_hot && cell_->confines_enclave() &&
        !overlap({ms, 1}, {slot.stack_limit, cell_->placement().area().slot_size}))
        return refuse(name_, index, " with arguments outside the marshalling buffer",
                      SGX_ERROR_INVALID_PARAMETER);
    slot.open_ocalls++;
    const sgx_status_t status = table && static_cast<size_t>(index) < table->count
                                    ? (&table->bridges[0])[index](reinterpret_cast<void *>(ms))
                                    : serve_own_ocall(slot, index, reinterpret_cast<void *>(ms));
    slot.open_ocalls--;
    if (inherited_)
        check_usable();
    return status;
}

sgx_status_t Enclave::serve_own_ocall(Slot &slot, int index, void *ms) {
    if (index == NSGX_EXIT_OPEN_CHANNEL || index == NSGX_EXIT_REWIND)
        return serve_channel(slot, index, ms);
    if (index >= NSGX_SERVICE_FIRST && index < NSGX_SERVICE_END)
        return serve_service(slot, index, ms);
    if (index < 0)
        return serve_builtin_ocall(*this, index, ms);
    return refuse(name_, index, ", which the app does not have", SGX_ERROR_INVALID_FUNCTION);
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
            log(Audience::everyone, describe_crash(name_, file_->bytes(), *cell_, slot.tcs_address, crash));
            return SGX_SUCCESS;
        });
    listing_->withdraw();
    // Other threads may be waiting for a lock that this one held.
    cell_->stop(name_ + " has crashed");
    wake_sleepers();
    return reply.values[0] == SGX_ERROR_STACK_OVERRUN ? SGX_ERROR_STACK_OVERRUN : SGX_ERROR_ENCLAVE_CRASHED;
}

} // namespace nsgx
