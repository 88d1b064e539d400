#include "urts/call.hpp"

#include <nsgx_call.h>
#include <pthread.h>

#include <cstring>
#include <unordered_map>

namespace nsgx {

/// Lets an app thread find its enclave and TCS again without touching anything that other threads write.
struct Binding {
    std::shared_ptr<Enclave> enclave;
    Slot *slot = nullptr;
    Call *root = nullptr; ///< the outermost call in progress
};

struct StagedBuffer {
    void *original;
    void *copy;
    void *pointer_slot; ///< where the copy's address was written; null for `ms`
    size_t size;
    unsigned direction;
};

struct AppThread {
    ~AppThread() {
        for (auto &[id, binding] : bindings)
            if (Slot::State bound = Slot::bound; binding.slot)
                binding.slot->state.compare_exchange_strong(bound, Slot::free);
    }

    Binding &binding_for(sgx_enclave_id_t id) {
        return latest && latest->enclave->id() == id && !latest->enclave->is_closed() ? *latest : look_up(id);
    }

    [[gnu::cold]] Binding &look_up(sgx_enclave_id_t id) {
        auto found = bindings.find(id);
        if (found == bindings.end() || found->second.enclave->is_closed()) {
            std::shared_ptr<Enclave> enclave = registry::find(id);
            latest = nullptr;
            std::erase_if(bindings, [](const auto &entry) {
                return !entry.second.root && entry.second.enclave->is_closed();
            });
            found = bindings.emplace(id, Binding{std::move(enclave)}).first;
        }
        return *(latest = &found->second);
    }

    pid_t tid = gettid();
    Call *innermost = nullptr;
    Binding *latest = nullptr;
    std::unordered_map<sgx_enclave_id_t, Binding> bindings;
    std::vector<StagedBuffer> staged;
};

namespace {

// A plain pointer and a key, not a thread_local object: that would be destroyed before the main thread's
// exit handlers, which may still call an enclave.
thread_local AppThread *current_thread = nullptr;

[[gnu::cold]] AppThread &adopt_thread() {
    static const pthread_key_t key = [] {
        pthread_key_t made{};
        const auto destroy = [](void *) { delete std::exchange(current_thread, nullptr); };
        if (pthread_key_create(&made, destroy) != 0)
            fail(SGX_ERROR_OUT_OF_MEMORY, "the app has used up its thread-specific keys");
        return made;
    }();
    current_thread = new AppThread;
    pthread_setspecific(key, current_thread);
    return *current_thread;
}

AppThread &this_thread() {
    AppThread *thread = current_thread;
    return thread ? *thread : adopt_thread();
}

} // namespace

Call::Call(sgx_enclave_id_t id) : thread_(&this_thread()), outer_(thread_->innermost) {
    for (const Call *outer = outer_; outer && !slot_; outer = outer->outer_) {
        if (outer->enclave_->id() == id) {
            if (outer->slot_->serves_posted_call)
                fail(SGX_ERROR_ECALL_NOT_ALLOWED, "an OCALL that is not awaited cannot call its enclave");
            enclave_ = outer->enclave_;
            slot_ = outer->slot_;
        }
    }
    if (!slot_) {
        Binding &binding = thread_->binding_for(id);
        enclave_ = binding.enclave.get();
        if (enclave_->is_closed())
            enclave_->check_usable();
        next_state_ = enclave_->idle_state();
        if (!binding.slot || !binding.slot->claim(next_state_)) {
            binding.slot = nullptr;
            binding.slot = &enclave_->claim_slot();
        }
        slot_ = binding.slot;
        binding_ = &binding;
        binding.root = this;
    }
    begin();
}

Call::Call(Enclave &enclave, Slot &slot)
    : thread_(&this_thread()), outer_(thread_->innermost), enclave_(&enclave), slot_(&slot),
      next_state_(Slot::free) {
    begin();
}

void Call::begin() {
    slot_->holder.store(thread_->tid, std::memory_order_relaxed);
    stack_ = slot_->stack;
    first_staged_ = thread_->staged.size();
    thread_->innermost = this;
}

Call::~Call() {
    thread_->innermost = outer_;
    if (thread_->staged.size() != first_staged_)
        thread_->staged.resize(first_staged_);
    slot_->stack = stack_;
    if (next_state_ != Slot::busy)
        enclave_->release_slot(*slot_, slot_->open_ocalls == 0 ? next_state_ : Slot::abandoned);
    if (binding_)
        binding_->root = nullptr;
}

Call *Call::innermost() {
    return current_thread ? current_thread->innermost : nullptr;
}

void *Call::allocate(size_t size) {
    // Half stays for the enclave's OCALLs.
    if (size > (slot_->stack - slot_->stack_limit) / 2)
        return nullptr;
    slot_->stack = align_down(slot_->stack - size, 64);
    slot_->lowest_stack = std::min(slot_->lowest_stack, slot_->stack);
    return reinterpret_cast<void *>(slot_->stack);
}

void *Call::copy_in(void *original, void *pointer_slot, size_t size, unsigned direction) {
    // What the enclave's bridge will refuse, or could not hold, must reach it untouched.
    const nsgx_range buffer{reinterpret_cast<uint64_t>(original), size};
    const Cell &cell = enclave_->cell();
    if (!original || size == 0 || size > cell.placement().image().size || cell.shares_app_memory() ||
        !fits(buffer.address, size, NSGX_USER_SPACE_END) || overlap(buffer, enclave_->range()) ||
        overlap(buffer, cell.placement().area_range()))
        return nullptr;

    void *copy = allocate(size);
    if (!copy)
        return nullptr;
    thread_->staged.push_back({original, copy, pointer_slot, size, direction});
    if (direction & NSGX_IN)
        std::memcpy(copy, original, size);
    return copy;
}

void *Call::stage_ms(void *ms, size_t size) {
    ms_ = ms;
    void *copy = copy_in(ms, nullptr, size, NSGX_IN | NSGX_OUT);
    if (copy)
        ms_ = copy;
    return copy;
}

void *Call::stage(void *pointer_slot, size_t size, unsigned direction) {
    void *original = nullptr;
    std::memcpy(&original, pointer_slot, sizeof original);
    void *copy = copy_in(original, pointer_slot, size, direction);
    if (copy)
        std::memcpy(pointer_slot, &copy, sizeof copy);
    return copy;
}

sgx_status_t Call::run(int entry, const OcallTable *table, const void *argument) {
    if (!slot_->has_thread)
        enclave_->prepare_slot(*slot_);
    slot_->port.prepare();
    return enclave_->call(*slot_, entry, table, reinterpret_cast<uint64_t>(argument));
}

sgx_status_t Call::run_staged(int index, const OcallTable *table) {
    const sgx_status_t status = run(index, table, ms_);
    if (status != SGX_SUCCESS)
        return status;
    const std::span buffers = std::span(thread_->staged).subspan(first_staged_);
    for (const StagedBuffer &buffer : buffers)
        if (buffer.pointer_slot)
            std::memcpy(buffer.pointer_slot, &buffer.original, sizeof buffer.original);
    for (const StagedBuffer &buffer : buffers)
        if (buffer.direction & NSGX_OUT)
            std::memcpy(buffer.original, buffer.copy, buffer.size);
    return status;
}

} // namespace nsgx
