// An enclave's creation and destruction.
#include "urts/enclave.hpp"

#include "abi/cloning.h"
#include "abi/entry.h"
#include "urts/call.hpp"
#include "urts/cpu_features.hpp"
#include "urts/interrupts.hpp"
#include "urts/log.hpp"
#include "urts/perf_map.hpp"
#include "urts/uncancellable.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <thread>

namespace nsgx {
namespace {

using namespace std::chrono_literals;

sgx_enclave_id_t next_id() {
    // A forked child counts on from its parent, so an inherited id never names one of its own enclaves.
    static std::atomic<sgx_enclave_id_t> latest = 1;
    return ++latest;
}

Mapping map_file(const Descriptor &file) {
    struct stat status {};
    if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))
        fail(SGX_ERROR_ENCLAVE_FILE_ACCESS, "it is not a regular file");
    if (status.st_size == 0)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the file is empty");
    return {0, static_cast<size_t>(status.st_size), PROT_READ, MAP_PRIVATE, file.get(), 0, "read the file"};
}

/// 0 for an enclave that Intel's SDK built.
uint32_t abi_version(const Image &image) {
    uint32_t needed = 0;
    if (const auto note = image.find_note(NSGX_NOTE_OWNER, NSGX_NOTE_ABI);
        note && note->size() >= sizeof needed)
        std::memcpy(&needed, note->data(), sizeof needed);
    if (needed > NSGX_ABI_VERSION)
        fail(SGX_ERROR_INVALID_VERSION,
             "it was built with a newer NestedSGX than this runtime, " NSGX_VERSION);
    return needed;
}

Placement place(const Image &image) {
    if (!image.elrange)
        return Placement(image.metadata.enclave_size);
    return {{image.elrange->image_address, image.metadata.enclave_size},
            {image.elrange->start, image.elrange->size}};
}

} // namespace

Enclave::Enclave(const EnclaveSource &source)
    : id_(next_id()), name_(source.name), file_(std::make_shared<Mapping>(map_file(source.file))),
      debug_(source.debug), hot_calls_(hot_calls()), prints_statistics_(statistics_are_wanted()) {
    const Image image = load_image(file_->bytes(), true);
    sdk_version_ = image.sdk_version;
    uses_edmm_ = image.uses_edmm;
    // Our runtime protects its own pages, and so does Intel's if it has dynamic memory.
    is_ours_ = abi_version(image) != 0;
    is_cloneable_ = image.find_note(NSGX_NOTE_OWNER, NSGX_NOTE_CLONEABLE).has_value();
    if (!is_ours_ && !uses_edmm_)
        protections_ = image.protections;
    if (prints_statistics_ || std::ranges::any_of(source.switchless.callback_func,
                                                  [](auto callback) { return callback != nullptr; }))
        counts_ = std::make_unique<CallCounts>(read_call_names(image.elf), source.switchless);

    nsgx_monitor_request request{};
    request.kind = NSGX_MONITOR_LOAD_IMAGE;
    request.flags = debug_ ? NSGX_PLAN_DEBUG : 0;
    // Given protection keys, Occlum runs programs with no access to key 0, which the cell's own pages have.
    if (listen_for_interrupts)
        request.flags |= NSGX_PLAN_NO_PKRU;
    std::memcpy(request.config_id, source.configuration.config_id, sizeof request.config_id);
    request.config_svn = source.configuration.config_svn;
    cell_ = std::make_unique<Cell>(place(image), image.threads.size(), request, source.file,
                                   Provenance{image.metadata.sigstruct, is_ours_});
    if (!cell_->allows_hot_calls())
        hot_calls_ = HotCalls::off;
    take_up_cell();
    make_slots(image);
    if (perf_map_is_wanted())
        write_perf_map(name_, image, *cell_);
    listing_ = std::make_unique<DebuggerListing>(name_, image, *cell_);
    if (!debug_)
        file_ = {};
}

Enclave::Enclave(const Enclave &original, const Copy &copy)
    : id_(next_id()), name_(original.name_), file_(original.file_), debug_(original.debug_),
      sdk_version_(original.sdk_version_), uses_edmm_(original.uses_edmm_), is_ours_(original.is_ours_),
      is_cloneable_(true), hot_calls_(original.hot_calls_),
      cell_(std::make_unique<Cell>(*original.cell_, copy)), first_table_(original.first_table_.load()),
      counts_(original.counts_ ? original.counts_->for_copy() : nullptr),
      prints_statistics_(original.prints_statistics_.load()) {
    take_up_cell();
    copy_slots(original);
    // Once the cell has answered, it has mapped the pages in which a debugger sets its breakpoints.
    prepare_slot(slots_.front());
    listing_ = std::make_unique<DebuggerListing>(name_, *original.listing_, *cell_);
}

void Enclave::take_up_cell() {
    target_info_ = cell_->target_info();
    attributes_ = {target_info_.attributes, target_info_.misc_select};
    level_ = cell_->level();
    range_ = cell_->placement().range();
    shared_heap_ = kept_shared_heap_ = SharedHeap::make(cell_->take_shared_heap());
}

void Enclave::initialise() {
    Call call(*this, slots_.front());
    nsgx_system_features features = system_features();
    features.sdk_version = sdk_version_;
    if (uses_edmm_)
        features.features |= NSGX_FEATURE_EDMM;
    if (attributes_.secs_attr.flags & SGX_FLAGS_AEX_NOTIFY)
        features.features |= NSGX_FEATURE_AEX_NOTIFY;
    if (const sgx_status_t status = call.run(NSGX_ENTRY_INITIALISE, nullptr, call.push(features));
        status != SGX_SUCCESS)
        fail(status == SGX_ERROR_ENCLAVE_CRASHED ? status : SGX_ERROR_UNEXPECTED,
             "its runtime did not initialise ({:#06x})", static_cast<unsigned>(status));

    for (const Protection &pages : protections_) {
        const uint64_t address = cell_->placement().image().address + pages.offset;
        if (cell_->command({NSGX_COMMAND_PROTECT_PAGES, {address, pages.size, pages.permissions}}) != 0)
            fail(SGX_ERROR_MEMORY_MAP_FAILURE, "cannot protect its pages at offset {:#x}", pages.offset);
    }
    if (counts_)
        counts_->tell_workers(SGX_USWITCHLESS_WORKER_EVENT_START);
    if (prints_statistics_)
        registry::print_statistics_at_exit();
}

void Enclave::check_usable() const {
    if (inherited_)
        fail(SGX_ERROR_ENCLAVE_LOST,
             "{} belongs to the parent of this forked process, which may create its own", name_);
    if (crashed_)
        fail(SGX_ERROR_ENCLAVE_CRASHED, "{} has crashed", name_);
    if (closed_)
        fail(SGX_ERROR_ENCLAVE_LOST, "{} was destroyed", name_);
}

/// Threads that the enclave started, and threads that sleep in it, are not waited for: on SGX the second
/// kind would be in an OCALL.
void Enclave::wait_for_running_calls() {
    const auto is_running = [&](const Slot &slot) {
        return slot.is_inside && !slot.is_spawned &&
               !NSGX_READ_ONCE(nsgx_slot_mailbox(&cell_->placement().area(), slot.index)->blocked);
    };
    const auto start = std::chrono::steady_clock::now();
    bool has_told = false;
    for (auto pause = 50us;; pause = std::min<decltype(pause)>(2 * pause, 10ms)) {
        const auto slot = std::find_if(slots_.begin(), slots_.end(), is_running);
        if (slot == slots_.end())
            return;
        if (std::chrono::steady_clock::now() - start > 2s && !std::exchange(has_told, true))
            log(Audience::everyone,
                format("sgx_destroy_enclave is waiting for thread {} to return from an ECALL into {}",
                       slot->holder.load(), name_));
        std::this_thread::sleep_for(pause);
    }
}

/// For the runtime's last calls. The caller holds utility_lock_.
Slot *Enclave::claim_idle_slot() {
    Slot *slot = utility_;
    for (size_t index = 0; !slot && index < slots_.size(); index++)
        if (slots_[index].claim(Slot::free) || slots_[index].claim(Slot::bound))
            slot = &slots_[index];
    return slot;
}

void Enclave::uninitialise() {
    Slot *slot = claim_idle_slot();
    if (!slot)
        fail(SGX_ERROR_OUT_OF_TCS, "every TCS of {} is in use", name_);
    // Intel's runtime answers with an error where it has nothing to do, so the status means nothing.
    Call(*this, *slot).run(NSGX_ENTRY_UNINITIALISE, nullptr, nullptr);
}

void Enclave::destroy() {
    const Uncancellable whole;
    if (inherited_)
        return;
    closed_ = true;
    wait_for_running_calls();
    print_statistics();
    // Taken even after a crash: a thread that is making a TCS holds no slot that would keep the cell.
    if (const std::lock_guard held(utility_lock_); !crashed_)
        answer(Audience::asked, "running the enclave's destructors", [&] {
            uninitialise();
            return SGX_SUCCESS;
        });
    listing_->withdraw();
    cell_->stop(name_ + " was destroyed");
    if (counts_)
        counts_->tell_workers(SGX_USWITCHLESS_WORKER_EVENT_EXIT);

    // A call that is still in an OCALL uses the marshalling buffer, so the last one to leave frees it.
    stayers_ += slots_.size();
    for (Slot &slot : slots_)
        if (slot.state.exchange(Slot::closed) != Slot::busy || &slot == utility_)
            stayers_--;
    wake_sleepers();
    leave();
}

void Enclave::leave() {
    const Uncancellable whole;
    if (--stayers_ != 0)
        return;
    listing_.reset();
    cell_.reset();
    kept_shared_heap_.reset();
    file_ = {};
}

void Enclave::wake_sleepers() {
    for (Slot &slot : slots_)
        slot.event.signal();
}

void Enclave::disown() {
    if (std::exchange(inherited_, true))
        return;
    closed_ = true;
    cell_->disown();
}

} // namespace nsgx
