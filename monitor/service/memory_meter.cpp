#include "monitor/service/memory_meter.hpp"

#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <fcntl.h>

#include <algorithm>

namespace nsgx {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds busy_period = 25ms, idle_period = 1000ms;

/// Page tables count, since reading untouched pages makes them and nothing else. Only a process that has
/// ended lacks these lines: a cell's first thread cannot end alone.
uint64_t private_size(pid_t process) {
    std::string status;
    try {
        status = as_text(read_file(format("/proc/{}/status", process), 1 << 20));
    } catch (const Error &error) {
        fail(SGX_ERROR_NO_DEVICE, "the service cannot measure the enclave's memory, as under hidepid: {}",
             error.what());
    }
    uint64_t size = 0;
    for (const std::string_view label : {"\nRssAnon:", "\nVmSwap:", "\nVmPTE:"})
        if (const size_t line = status.find(label); line != std::string::npos)
            size += std::strtoull(&status[line + label.size()], nullptr, 10) << 10;
    return size;
}

} // namespace

MemoryMeter::MemoryMeter(Account &account, const CellFiles &files)
    : account_(account), bytes_(account, Resource::memory, 0),
      sealed_size_(allocated_size(files.for_cell[NSGX_FILE_PAGES])) {
    for (const nsgx_cell_file file : {NSGX_FILE_EPCM, NSGX_FILE_WINDOW, NSGX_FILE_BUFFER})
        if (!files_.emplace_back(fcntl(files.for_cell[file].get(), F_DUPFD_CLOEXEC, 0)))
            fail_errno(SGX_ERROR_UNEXPECTED, "copy a descriptor");
    bytes_.set(sample());
}

void MemoryMeter::watch(pid_t cell) {
    if ((errno = clock_getcpuclockid(cell, &cell_clock_)) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "watch the enclave's process");
    cell_ = cell;
    bytes_.set(sample());
    period_ = busy_period;
    due_ = Clock::now() + period_;
}

int MemoryMeter::due_in_ms() const {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(due_ - Clock::now());
    return cell_ == 0 ? -1 : static_cast<int>(std::max(left, 0ms).count());
}

bool MemoryMeter::is_within_limit() {
    if (due_in_ms() != 0)
        return true;
    timespec used{};
    const bool is_known = clock_gettime(cell_clock_, &used) == 0;
    const auto cpu_time = std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
    const bool has_run = std::exchange(cpu_time_, cpu_time) != cpu_time || !is_known;
    period_ = has_run ? busy_period : std::min(2 * period_, idle_period);
    due_ = Clock::now() + period_;
    return !has_run || charge_all();
}

void MemoryMeter::insist_on_limit() {
    if (!charge_all())
        fail(SGX_ERROR_ENCLAVE_LOST, "the enclave was ended: {}", account_.describe_limit(Resource::memory));
}

void MemoryMeter::include(const std::shared_ptr<SharedFile> &file) {
    if (!file)
        return;
    const std::lock_guard lock(mutex_);
    std::erase_if(shared_files_, [](const auto &known) { return known.expired(); });
    shared_files_.push_back(file->for_meter());
}

bool MemoryMeter::charge_all() {
    const std::lock_guard lock(mutex_);
    return bytes_.try_set(sample()) && std::ranges::all_of(shared_files_, [](const auto &known) {
               const std::shared_ptr<ChargedFile> file = known.lock();
               return !file || file->is_within_limit();
           });
}

uint64_t MemoryMeter::sample() const {
    uint64_t size = sealed_size_ + (cell_ == 0 ? 0 : private_size(cell_));
    for (const Descriptor &file : files_)
        size += allocated_size(file);
    return size;
}

} // namespace nsgx
