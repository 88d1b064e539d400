// What NSGX_STATS=1 prints when an enclave is destroyed, or else when the app exits.
#include "abi/entry.h"
#include "image/records.hpp"
#include "urts/call.hpp"
#include "urts/crash_report.hpp"
#include "urts/log.hpp"

#include <algorithm>
#include <cstring>

namespace nsgx {
namespace {

/// Of a stack that started out filled with 0xCC.
uint64_t depth_of(Cell &cell, nsgx_range stack) {
    uint64_t depth = 0;
    for (; depth < stack.size; depth += NSGX_PAGE_SIZE) {
        const Bytes page =
            cell.debug_read(stack.address + stack.size - depth - NSGX_PAGE_SIZE, NSGX_PAGE_SIZE);
        if (depth > 0 && std::ranges::all_of(page, [](uint8_t byte) { return byte == 0xcc || byte == 0; }))
            break;
    }
    return depth;
}

} // namespace

/// Our runtime tells. Any other is read as a debugger would.
std::optional<nsgx_peaks> Enclave::find_peaks() {
    if (Slot *slot = crashed_ ? nullptr : claim_idle_slot()) {
        Call call(*this, *slot);
        const nsgx_peaks *peaks = call.push(nsgx_peaks{});
        if (is_ours_ && call.run(NSGX_ENTRY_PEAKS, nullptr, peaks) == SGX_SUCCESS)
            return *peaks;
    }
    if (!debug_ || crashed_)
        return std::nullopt;

    const Image image = load_image(file_->bytes(), true);
    const uint64_t base = cell_->placement().image().address;
    nsgx_peaks peaks{};
    for (const ElfSymbol &symbol : image.elf.all_symbols())
        if (symbol.name == "g_peak_heap_used")
            peaks.heap = read_record<uint64_t>(cell_->debug_read(base + symbol.address, sizeof peaks.heap), 0)
                             .value_or(0);
    for (const Slot &slot : slots_)
        if (slot.holder != 0)
            peaks.stack = std::max(peaks.stack, depth_of(*cell_, stack_of(image, base, slot.tcs_address)));
    return peaks;
}

void Enclave::print_statistics() {
    if (inherited_ || !prints_statistics_)
        return;
    // destroy() takes this lock too, so the cell stays while it is held.
    const std::lock_guard held(utility_lock_);
    if (!prints_statistics_.exchange(false))
        return;
    answer(Audience::asked, "gathering statistics", [&] {
        const OcallTable *table = first_table_;
        std::string text = "statistics of " + name_;
        text += counts_->table({table ? reinterpret_cast<const void *const *>(table->bridges) : nullptr,
                                table ? table->count : 0});
        text += format("\n  pages lent: {}", cell_->pages_lent());
        text += format("\n  peak threads: {} of {}", peak_calls_.load(), slots_.size() - (utility_ ? 1 : 0));

        std::optional<nsgx_peaks> peaks;
        answer(Audience::asked, "asking for the enclave's peaks", [&] {
            peaks = find_peaks();
            return SGX_SUCCESS;
        });
        if (peaks)
            text +=
                format("\n  peak heap: {} KiB\n  peak stack: {} KiB", peaks->heap >> 10, peaks->stack >> 10);
        else
            text += "\n  peak heap and stack: unknown, since the enclave did not tell and cannot be read";
        log(Audience::requester, text);
        return SGX_SUCCESS;
    });
}

} // namespace nsgx
