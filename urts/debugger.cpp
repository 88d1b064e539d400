#include "urts/debugger.hpp"

#include "urts/log.hpp"
#include "urts/process_hooks.hpp"

static_assert(offsetof(nsgx_debugged_call, frame) == 24, "see debugger_frames.S");

extern "C" {
extern const char nsgx_call_marker[], nsgx_stack_bridge[];

__attribute__((visibility("default")))
nsgx_debugged_app nsgx_debugger_state = {NSGX_DEBUGGER_VERSION, nullptr, nsgx_call_marker, nsgx_stack_bridge};
}

NSGX_EXPORT __attribute__((noinline)) void nsgx_debugger_notice(const nsgx_debugged_app *state) {
    __asm__ volatile("" : : "D"(state) : "memory");
}

namespace nsgx {
namespace {

std::mutex &list_lock() {
    static std::mutex *const lock = [] {
        on_fork([] { list_lock().lock(); }, [] { list_lock().unlock(); },
                [] {
                    nsgx_debugger_state.first = nullptr;
                    list_lock().unlock();
                });
        return new std::mutex;
    }();
    return *lock;
}

/// Through a pointer, so that no compiler calls a private copy that lacks the debugger's breakpoint.
void tell_debugger() {
    void (*volatile notice)(const nsgx_debugged_app *) = nsgx_debugger_notice;
    notice(&nsgx_debugger_state);
}

} // namespace

DebuggerListing::DebuggerListing(const std::string &name, const Image &image, const Cell &cell) {
    if (cell.plan_flags() & NSGX_PLAN_DEBUG) {
        const uint64_t base = cell.placement().image().address;
        record_.file = {reinterpret_cast<uint64_t>(image.elf.bytes().data()), image.elf.bytes().size()};
        if (const auto entry = image.elf.find_symbol("enclave_entry"))
            record_.entry = {base + entry->address, entry->size};
        threads_.resize(image.threads.size());
        for (size_t index = 0; index < threads_.size(); index++)
            threads_[index].address = base + image.threads[index].offset;
    }
    publish(name, cell);
}

DebuggerListing::DebuggerListing(const std::string &name, const DebuggerListing &original, const Cell &cell)
    : threads_(original.threads_.size()) {
    record_.file = original.record_.file;
    record_.entry = original.record_.entry;
    for (size_t index = 0; index < threads_.size(); index++)
        threads_[index].address = original.threads_[index].address;
    publish(name, cell);
}

void DebuggerListing::publish(const std::string &name, const Cell &cell) {
    const nsgx_area &area = cell.placement().area();
    record_.name = name.c_str();
    record_.plan_flags = cell.plan_flags();
    record_.process = cell.visible_process();
    record_.image = cell.placement().image();
    record_.cell = {area.base, nsgx_buffer_base(&area) - area.base};
    record_.tcs_count = threads_.size();
    record_.tcs = threads_.data();

    const std::lock_guard held(list_lock());
    record_.next = std::exchange(nsgx_debugger_state.first, &record_);
    tell_debugger();
}

void DebuggerListing::withdraw() {
    const std::lock_guard held(list_lock());
    nsgx_debugged_enclave **link = &nsgx_debugger_state.first;
    while (*link && *link != &record_)
        link = &(*link)->next;
    if (!*link)
        return;
    *link = record_.next;
    tell_debugger();
}

} // namespace nsgx
