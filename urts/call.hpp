// One ECALL in progress, on the app thread's stack.
#pragma once

#include "support/error.hpp"
#include "urts/enclave.hpp"

namespace nsgx {

struct AppThread;
struct Binding;

class Call {
public:
    /// An ECALL from the app: on the TCS of the OCALL that it nests in, else this thread's last, else a free
    /// one.
    explicit Call(sgx_enclave_id_t id);
    /// On a slot that the caller has claimed, which this then frees.
    Call(Enclave &enclave, Slot &slot);
    Call(const Call &) = delete;
    ~Call();

    Enclave &enclave() const { return *enclave_; }
    Slot &slot() const { return *slot_; }

    /// The call that this thread's current OCALL belongs to, or null.
    static Call *innermost();
    Call *outer() const { return outer_; }

    /// Room in the marshalling buffer until the call ends, or null.
    void *allocate(size_t size);

    template <typename Value>
    Value *push(const Value &value) {
        return new (allocate(sizeof value)) Value(value);
    }

    /// See include/nsgx_call.h.
    void *stage_ms(void *ms, size_t size);
    void *stage(void *pointer_slot, size_t size, unsigned direction);
    sgx_status_t run_staged(int index, const OcallTable *table);

    sgx_status_t run(int entry, const OcallTable *table, const void *argument);

private:
    void begin();
    void *copy_in(void *original, void *pointer_slot, size_t size, unsigned direction);

    AppThread *thread_;
    Call *outer_;
    Binding *binding_ = nullptr;
    Enclave *enclave_ = nullptr;
    Slot *slot_ = nullptr;
    Slot::State next_state_ = Slot::busy; ///< busy: an outer call holds the slot
    uint64_t stack_ = 0;
    size_t first_staged_ = 0;
    void *ms_ = nullptr;
};

/// Every enclave of this process, by id.
namespace registry {
void add(std::shared_ptr<Enclave> enclave);
/// Throws Error if there is none.
std::shared_ptr<Enclave> find(sgx_enclave_id_t id);
std::shared_ptr<Enclave> remove(sgx_enclave_id_t id);
/// For the enclaves that the app never destroys.
void print_statistics_at_exit();
} // namespace registry

} // namespace nsgx
