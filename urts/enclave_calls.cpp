// The loop that runs an ECALL and serves its OCALLs.
#include "abi/entry.h"
#include "urts/builtin_ocalls.hpp"
#include "urts/crash_report.hpp"
#include "urts/enclave.hpp"
#include "urts/log.hpp"
#include "urts/uncancellable.hpp"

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

} // namespace

template <typename Step>
inline Message Enclave::step_inside(Slot &slot, Step &&step) {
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

sgx_status_t Enclave::call(Slot &slot, int entry, const OcallTable *table, uint64_t argument) {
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
        Message reply = step_inside(slot, [&] {
            return cell_->run(slot.port,
                              {NSGX_REQUEST_ENTER, {static_cast<uint64_t>(entry), argument, slot.stack}});
        });
        while (reply.kind == reply_posted) {
            slot.serves_posted_call = true;
            serve_ocall(slot, reply, table, reply.values[1]);
            slot.serves_posted_call = false;
            reply = step_inside(slot, [&] { return cell_->run_on(slot.port); });
        }

        const bool is_hot = reply.kind >= reply_hot;
        if (reply.kind != NSGX_REPLY_EXIT && !is_hot)
            return end_by_crash(slot, reply);
        if (static_cast<int>(reply.values[0]) == NSGX_EXIT_RETURN)
            return static_cast<sgx_status_t>(reply.values[1]);

        // A nested ECALL goes below what sgx_ocalloc handed out.
        slot.stack = std::clamp(is_hot ? top - reply.values[2] : reply.values[2], slot.stack_limit, top);
        slot.lowest_stack = std::min(slot.lowest_stack, slot.stack);
        if (reply.kind == reply_hot_carried) {
            alignas(16) Channel::Carried ms;
            slot.port.channel().copy_out(ms);
            argument = serve_ocall(slot, reply, table, reinterpret_cast<uint64_t>(&ms));
            slot.port.channel().copy_back(ms);
        } else {
            argument = serve_ocall(slot, reply, table, reply.values[1]);
        }
        entry = NSGX_ENTRY_OCALL_RETURN;
    }
}

inline sgx_status_t Enclave::serve_ocall(Slot &slot, const Message &reply, const OcallTable *table,
                                         uint64_t ms) {
    const auto index = static_cast<int>(reply.values[0]);
    if (counts_)
        counts_->count_ocall(index, reply.kind == reply_posted ? CallCounts::posted
                                    : reply.kind >= reply_hot  ? CallCounts::hot
                                                               : CallCounts::ordinary);
    // An app that lends nothing does not trust the enclave to name its memory either.
    if (ms != 0 && reply.kind <= reply_hot && cell_->confines_enclave() &&
        !overlap({ms, 1}, {slot.stack_limit, cell_->placement().area().slot_size})) {
        log(Audience::asked,
            format("{} made OCALL {} with arguments outside the marshalling buffer", name_, index));
        return SGX_ERROR_INVALID_PARAMETER;
    }
    slot.open_ocalls++;
    const sgx_status_t status = run_ocall(slot, index, table, reinterpret_cast<void *>(ms));
    slot.open_ocalls--;
    if (inherited_)
        check_usable();
    return status;
}

inline sgx_status_t Enclave::run_ocall(Slot &slot, int index, const OcallTable *table, void *ms) {
    if (index == NSGX_EXIT_OPEN_CHANNEL || index == NSGX_EXIT_REWIND)
        return serve_channel(slot, index, ms);
    if (index >= NSGX_SERVICE_FIRST && index < NSGX_SERVICE_END)
        return serve_service(slot, index, ms);
    if (index < 0)
        return serve_builtin_ocall(*this, index, ms);
    if (!table || static_cast<size_t>(index) >= table->count) {
        log(Audience::asked, format("{} made OCALL {}, which the app does not have", name_, index));
        return SGX_ERROR_INVALID_FUNCTION;
    }
    return (&table->bridges[0])[index](ms);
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
