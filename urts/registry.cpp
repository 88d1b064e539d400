// The process's enclaves, and what fork does to them.
#include "urts/call.hpp"
#include "urts/process_hooks.hpp"

#include <cstring>
#include <unordered_map>

namespace nsgx::registry {
namespace {

struct Registry {
    std::mutex lock;
    std::unordered_map<sgx_enclave_id_t, std::shared_ptr<Enclave>> enclaves;
    /// Across a fork: the arguments of the forking thread's OCALLs, by address.
    std::vector<std::pair<uint64_t, Bytes>> live_frames;
};

Registry &get();

// An OCALL may fork and go on using its arguments in the child, say to exec. They lie in memory that the
// parent will reuse, so the child gets them as they were.
void before_fork() {
    get().lock.lock();
    for (const Call *call = Call::innermost(); call; call = call->outer()) {
        const Slot &slot = call->slot();
        get().live_frames.emplace_back(slot.stack,
                                       Bytes(reinterpret_cast<const uint8_t *>(slot.stack),
                                             reinterpret_cast<const uint8_t *>(&slot.port.mailbox())));
    }
}

void after_fork() {
    get().live_frames.clear();
    get().lock.unlock();
}

void after_fork_in_child() {
    for (const auto &[id, enclave] : get().enclaves)
        enclave->disown();
    for (const Call *call = Call::innermost(); call; call = call->outer())
        call->enclave().disown();
    for (const auto &[address, bytes] : get().live_frames)
        std::copy(bytes.begin(), bytes.end(), reinterpret_cast<uint8_t *>(address));
    after_fork();
}

/// Never destroyed: enclaves that the app leaves behind end with its process.
Registry &get() {
    static Registry *const instance = [] {
        on_fork(before_fork, after_fork, after_fork_in_child);
        return new Registry;
    }();
    return *instance;
}

auto position_of(sgx_enclave_id_t id) {
    const auto position = get().enclaves.find(id);
    if (position == get().enclaves.end())
        fail(SGX_ERROR_INVALID_ENCLAVE_ID, "no enclave has the id {}: it was never created, or was destroyed",
             id);
    return position;
}

} // namespace

void add(std::shared_ptr<Enclave> enclave) {
    const std::lock_guard held(get().lock);
    get().enclaves.emplace(enclave->id(), std::move(enclave));
}

std::shared_ptr<Enclave> find(sgx_enclave_id_t id) {
    const std::lock_guard held(get().lock);
    return position_of(id)->second;
}

void print_statistics_at_exit() {
    [[maybe_unused]] static const int registered = on_process_exit([](void *) {
        std::unique_lock held(get().lock);
        const auto enclaves = get().enclaves;
        held.unlock();
        for (const auto &[id, enclave] : enclaves)
            enclave->print_statistics();
    });
}

std::shared_ptr<Enclave> remove(sgx_enclave_id_t id) {
    const std::lock_guard held(get().lock);
    const auto position = position_of(id);
    // An inherited enclave may hold locks of threads that the fork left behind, so it is never freed.
    if (position->second->is_inherited())
        new std::shared_ptr<Enclave>(position->second);
    return std::move(get().enclaves.extract(position).mapped());
}

} // namespace nsgx::registry
