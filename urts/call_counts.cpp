#include "urts/call_counts.hpp"

#include "abi/entry.h"
#include "abi/services.h"
#include "support/format.hpp"

#include <algorithm>
#include <thread>

namespace nsgx {
namespace {

constexpr auto trusted = SGX_USWITCHLESS_WORKER_TYPE_TRUSTED,
               untrusted = SGX_USWITCHLESS_WORKER_TYPE_UNTRUSTED;

/// Empty for one that is only the runtime's housekeeping.
std::string name_of_own_call(bool is_ecall, int number) {
    if (is_ecall)
        return number == NSGX_ENTRY_THREAD ? "(a thread's body)" : "";
    switch (number) {
    case NSGX_EXIT_PAGES_ALLOC:
    case NSGX_EXIT_PAGES_MODIFY:
        return "(dynamic memory)";
    case NSGX_EXIT_SPAWN:
        return "(start a thread)";
    case NSGX_SERVICE_CLOCK:
        return "(renew the clock)";
    case NSGX_SERVICE_CREDIT:
        return "(ask how much a socket takes)";
    case NSGX_SERVICE_PEEK:
        return "(peek at readable sockets)";
    case NSGX_SERVICE_SEND:
        return "(send)";
    case NSGX_SERVICE_DISCARD:
        return "(drop received bytes)";
    case NSGX_SERVICE_ERROR:
        return "(ask why a connection ended)";
    case NSGX_SERVICE_SETTLE:
        return "(await another thread's sends)";
    case NSGX_SERVICE_RESERVE:
    case NSGX_EXIT_OPEN_CHANNEL:
    case NSGX_EXIT_REWIND:
        return "";
    default:
        return format("(the runtime's {})", number);
    }
}

} // namespace

CallCounts::CallCounts(CallNames names, const sgx_uswitchless_config_t &callbacks) : callbacks_(callbacks) {
    sides_[trusted].names = std::move(names.ecalls);
    sides_[untrusted].names = std::move(names.ocalls);
}

std::unique_ptr<CallCounts> CallCounts::for_copy() const {
    return std::make_unique<CallCounts>(CallNames{sides_[trusted].names, sides_[untrusted].names},
                                        callbacks_);
}

void CallCounts::count(sgx_uswitchless_worker_type_t type, int number, Way way) {
    if (number < lowest_number || number >= number_limit)
        return;
    Side &side = sides_[type];
    side.counts[number - lowest_number][way].fetch_add(1, std::memory_order_relaxed);
    if (way == ordinary && static_cast<size_t>(number) < side.names.size() &&
        side.names[number].asks_to_be_hot) {
        side.missed.fetch_add(1, std::memory_order_relaxed);
        tell(type, SGX_USWITCHLESS_WORKER_EVENT_MISS);
    }
}

void CallCounts::tell(sgx_uswitchless_worker_type_t type, sgx_uswitchless_worker_event_t event) const {
    if (!callbacks_.callback_func[event])
        return;
    const Side &side = sides_[type];
    sgx_uswitchless_worker_stats_t stats{0, side.missed};
    for (size_t number = 0; number < std::min<size_t>(side.names.size(), number_limit); number++)
        if (const auto &counts = side.counts[number - lowest_number]; side.names[number].asks_to_be_hot)
            stats.processed += counts[hot] + counts[posted];
    callbacks_.callback_func[event](type, event, &stats);
}

void CallCounts::tell_workers(sgx_uswitchless_worker_event_t event) const {
    if (!callbacks_.callback_func[event])
        return;
    std::thread([&] {
        for (uint64_t worker = 0; worker < callbacks_.num_uworkers; worker++)
            tell(untrusted, event);
        for (uint64_t worker = 0; worker < callbacks_.num_tworkers; worker++)
            tell(trusted, event);
    }).join();
}

std::string CallCounts::table(std::span<const void *const> bridges) const {
    std::vector<std::pair<uint64_t, std::string>> rows;
    for (const auto type : {trusted, untrusted}) {
        const Side &side = sides_[type];
        for (int number = lowest_number; number < number_limit; number++) {
            const auto &counts = side.counts[number - lowest_number];
            const uint64_t total = counts[ordinary] + counts[hot] + counts[posted];
            const auto index = static_cast<size_t>(number);
            if (total == 0)
                continue;
            std::string name = number < 0                  ? name_of_own_call(type == trusted, number)
                               : index < side.names.size() ? side.names[index].name
                               : type == untrusted && index < bridges.size() ? name_of_bridge(bridges[index])
                                                                             : "";
            if (name.empty() && number >= 0)
                name = format("number {}", number);
            if (!name.empty())
                rows.emplace_back(total, format("\n  {:>12} {:>12} {:>12}  {} {}", counts[ordinary].load(),
                                                counts[hot].load(), counts[posted].load(),
                                                type == trusted ? "ECALL" : "OCALL", name));
        }
    }
    std::ranges::stable_sort(rows, std::greater{}, &decltype(rows)::value_type::first);
    std::string text = format("\n  {:>12} {:>12} {:>12}", "ordinary", "hot", "not awaited");
    for (const auto &row : rows)
        text += row.second;
    return text;
}

} // namespace nsgx
