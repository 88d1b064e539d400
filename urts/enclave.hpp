// An enclave that speaks the SDK's protocol: its TCSs, its calls, and its end.
#pragma once

#include "image/image.hpp"
#include "urts/call_counts.hpp"
#include "urts/cell.hpp"
#include "urts/debugger.hpp"
#include "urts/services/services.hpp"
#include "urts/settings.hpp"
#include "urts/shared_heap.hpp"
#include "urts/slot.hpp"

#include <sgx_eid.h>
#include <sgx_urts.h>

namespace nsgx {

class Call;

/// As sgx_edger8r lays it out.
struct OcallTable {
    size_t count;
    sgx_status_t (*const bridges[1])(void *ms);
};

struct EnclaveSource {
    std::string name; ///< for messages
    Descriptor file;
    bool debug = false;
    sgx_kss_config_t configuration{};
    sgx_uswitchless_config_t switchless{};
};

class Enclave : public std::enable_shared_from_this<Enclave> {
public:
    /// Loads and measures it. Throws Error.
    explicit Enclave(const EnclaveSource &source);

    /// The first entry. The enclave must be registered by then, since it may already make OCALLs.
    void initialise();
    void destroy();

    /// A copy, which must be registered and then renewed. Throws Error.
    std::shared_ptr<Enclave> clone();
    Enclave(const Enclave &original, const Copy &copy);
    void renew();

    sgx_enclave_id_t id() const { return id_; }
    const std::string &name() const { return name_; }
    const sgx_target_info_t &target_info() const { return target_info_; }
    nsgx_level level() const { return level_; }
    nsgx_range range() const { return range_; }
    const sgx_misc_attribute_t &attributes() const { return attributes_; }
    /// Null once the enclave is destroyed.
    std::shared_ptr<SharedHeap> shared_heap() const { return shared_heap_.lock(); }
    bool is_closed() const { return closed_; }
    bool is_inherited() const { return inherited_; }

    /// The state in which a slot waits between one thread's ECALLs.
    Slot::State idle_state() const { return idle_state_; }

    /// Claims a free TCS, making one if the enclave allows. Throws Error if there is none.
    Slot &claim_slot();
    void release_slot(Slot &slot, Slot::State next);
    Slot *find_slot(uint64_t tcs_address);

    /// These need a claimed slot.
    Cell &cell() { return *cell_; }
    void prepare_slot(Slot &slot);
    /// Enters, and serves OCALLs until the enclave returns.
    sgx_status_t call(Slot &slot, int entry, const OcallTable *table, uint64_t argument) {
        return debug_ ? run_marked_call(slot, entry, table, argument)
                      : run_call(slot, entry, table, argument);
    }

    /// Throws the Error that calls get once the enclave has crashed, been destroyed, or been left behind by
    /// fork.
    void check_usable() const;

    /// Under NSGX_STATS=1, and only the first time. The enclave must not be destroyed yet.
    void print_statistics();

    /// In a forked child.
    void disown();

private:
    void take_up_cell();
    void make_slots(const Image &image);
    void copy_slots(const Enclave &original);
    void place_slot(uint32_t index, uint64_t tcs_address, bool is_made);
    void require_idle(const Slot *own) const;
    uint32_t request_count(const Slot &slot) const;
    bool has_current_snapshot() const;
    void freeze(Call &call);
    Slot *make_dynamic_slot();
    [[noreturn]] void fail_out_of_slots();
    sgx_status_t run_call(Slot &slot, int entry, const OcallTable *table, uint64_t argument);
    sgx_status_t run_marked_call(Slot &slot, int entry, const OcallTable *table, uint64_t argument);
    sgx_status_t serve_ocall(Slot &slot, const Message &reply, const OcallTable *table);
    sgx_status_t serve_own_ocall(Slot &slot, int index, void *ms);
    Message enter(Slot &slot, int entry, uint64_t argument);
    sgx_status_t serve_channel(Slot &slot, int index, void *ms);
    sgx_status_t serve_service(Slot &slot, int service, void *ms);
    template <typename Step>
    Message step_inside(Slot &slot, Step &&step);
    Slot *claim_idle_slot();
    std::optional<nsgx_peaks> find_peaks();
    sgx_status_t end_by_crash(Slot &slot, const Message &reply);
    void wait_for_running_calls();
    void uninitialise();
    void wake_sleepers();
    void leave();

    sgx_enclave_id_t id_;
    std::string name_;
    std::shared_ptr<const Mapping> file_; ///< kept by a debug enclave and its copies, for crash reports
    bool debug_;
    nsgx_sdk_version sdk_version_{};
    bool uses_edmm_ = false;
    bool is_ours_ = false; ///< built with our trusted runtime
    bool is_cloneable_ = false;
    HotCalls hot_calls_;
    std::vector<Protection> protections_;

    std::unique_ptr<Cell> cell_;               ///< until the enclave is closed and the last call has left
    std::unique_ptr<DebuggerListing> listing_; ///< for as long as the cell
    sgx_target_info_t target_info_{};
    sgx_misc_attribute_t attributes_{};
    nsgx_level level_{};
    nsgx_range range_{};
    std::shared_ptr<SharedHeap> kept_shared_heap_; ///< for as long as the cell
    std::weak_ptr<SharedHeap> shared_heap_;

    std::vector<Slot> slots_; ///< by address
    Slot::State idle_state_ = Slot::free;
    Slot *utility_ = nullptr; ///< set aside to make dynamic TCSs, if there are any
    std::mutex utility_lock_;
    std::mutex clone_lock_;                      ///< taken before that
    std::vector<uint32_t> requests_at_snapshot_; ///< by slot, under clone_lock_
    std::atomic<const OcallTable *> first_table_ = nullptr;

    std::once_flag sockets_made_;
    std::optional<BatchedSockets> sockets_;

    std::unique_ptr<CallCounts> counts_; ///< only if someone will look at them
    std::atomic<bool> prints_statistics_;
    std::atomic<uint32_t> root_calls_ = 0, peak_calls_ = 0; ///< kept along with the counts

    std::atomic<bool> crashed_ = false;
    std::atomic<bool> closed_ = false;
    bool inherited_ = false;
    std::atomic<size_t> stayers_ = 1; ///< once closed: the destroyer, and each call still in progress
};

} // namespace nsgx
