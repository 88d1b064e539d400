#include "urts/device_backend.hpp"

#include "abi/driver.h"
#include "support/error.hpp"
#include "urts/interrupts.hpp"
#include "urts/shared_backend.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include <array>
#include <atomic>
#include <cstring>
#include <optional>
#include <system_error>

namespace nsgx {
namespace {

[[noreturn]] void fail_device(std::string_view action, const std::string &path, const char *remedy) {
    const int error = errno;
    fail(SGX_ERROR_NO_DEVICE, "NSGX_MODE is device, but cannot {} {}: {} (errno {}); {}", action, path,
         std::generic_category().message(error), error, remedy);
}

class Driver {
public:
    explicit Driver(const std::string &path)
        : path_(path), file_(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOCTTY)) {
        if (!file_ && (errno == EACCES || errno == EPERM))
            fail_device("open", path,
                        "the driver admits only root, until its device is given another owner or mode");
        if (!file_)
            fail_device("open", path,
                        "load the NestedSGX driver in a guest that runs its SVSM, name its device in "
                        "NSGX_DEVICE, or unset NSGX_MODE");
    }

    const std::string &path() const { return path_; }
    const Descriptor &file() const { return file_; }

    bool try_call(nsgx_driver_call call, const void *operand) const {
        nsgx_driver_request request{NSGX_DRIVER_FUNCTION(call), reinterpret_cast<uint64_t>(operand), 0, 0, 0};
        return ioctl(file_.get(), NSGX_DRIVER_COMMAND(call), &request) == 0;
    }

    void call(nsgx_driver_call call, const char *name, const void *operand) const {
        if (!try_call(call, operand))
            fail_call(name);
    }

    [[noreturn]] void fail_call(const char *name) const {
        fail_device(format("do {} on", name), path_,
                    "check that it is the NestedSGX driver's device, and see the kernel's log");
    }

private:
    std::string path_;
    Descriptor file_;
};

/// The driver has one page for all its callers' operands, and adds pages to the latest enclave. So callers
/// take turns, whatever their process.
class Turn {
public:
    explicit Turn(const Driver &driver) : file_(driver.file().get()) {
        TEMP_FAILURE_RETRY(flock(file_, LOCK_EX));
    }
    Turn(const Turn &) = delete;
    ~Turn() { flock(file_, LOCK_UN); }

private:
    int file_;
};

void set_up_process(const Driver &driver) {
    // By process id, since a forked child has page tables of its own. A thread's handle is its FS.
    static std::atomic<pid_t> ready;
    const Turn turn(driver);
    if (ready == getpid())
        return;
    driver.call(NSGX_DRIVER_SET_UP, "the set-up of a process", reinterpret_cast<void *>(pthread_self()));
    ready = getpid();
}

nsgx_secs secs_for(const nsgx_plan &plan, const sgx_target_info_t &target) {
    nsgx_secs secs{};
    secs.size = plan.range.size;
    secs.base = plan.range.address;
    secs.ssa_frame_pages = plan.ssa_frame_size / NSGX_PAGE_SIZE;
    secs.misc_select = target.misc_select;
    secs.attributes = {target.attributes.flags & ~SGX_FLAGS_INITTED, target.attributes.xfrm};
    std::memcpy(secs.config_id, target.config_id, sizeof secs.config_id);
    secs.config_svn = target.config_svn;
    return secs;
}

void read_at(const Descriptor &pages, void *bytes, size_t size, uint64_t offset) {
    if (pread(pages.get(), bytes, size, static_cast<off_t>(offset)) != static_cast<ssize_t>(size))
        fail_errno(SGX_ERROR_UNEXPECTED, "read the enclave's pages");
}

/// Those with content, all of which are measured. The driver faults in zero pages when they are touched.
void add_pages(const Driver &driver, const nsgx_plan &plan, const Descriptor &pages) {
    std::vector<nsgx_region> regions(plan.region_count);
    read_at(pages, regions.data(), regions.size() * sizeof(nsgx_region), plan.regions_offset);
    std::array<uint8_t, NSGX_PAGE_SIZE> page;
    for (const nsgx_region &region : regions) {
        if (region.file_offset == 0 || region.address - plan.image.address >= plan.image.size)
            continue;
        for (uint64_t offset = 0; offset < region.size; offset += page.size()) {
            read_at(pages, page.data(), page.size(), region.file_offset + offset);
            driver.call(NSGX_DRIVER_EADD, "EADD", page.data());
            driver.call(NSGX_DRIVER_EEXTEND, "EEXTEND", nullptr);
        }
    }
}

class DeviceBackend : public Backend {
public:
    explicit DeviceBackend(const std::string &path) : driver_(std::in_place, path) {
        set_up_process(*driver_);
    }

    ~DeviceBackend() override {
        cell_.reset();
        if (!secs_ || !driver_)
            return;
        const Turn turn(*driver_);
        driver_->try_call(NSGX_DRIVER_EREMOVE, &*secs_);
    }

    std::string describe() const override {
        return format("device: enclaves are entered through {}. This mode has not run on SEV-SNP hardware",
                      driver_->path());
    }

    uint32_t plan_flags() const override { return NSGX_PLAN_SHARED | NSGX_PLAN_DEVICE; }

    /// The driver holds back a CPU's interrupts while it is inside, so an enclave that polled could keep its
    /// responder from ever running.
    bool allows_hot_calls() const override { return false; }

    void start(const Provenance &provenance, const sgx_target_info_t &target,
               std::vector<Descriptor> files) override {
        const nsgx_plan plan = read_plan(files[NSGX_FILE_PAGES]);
        if (!provenance.has_our_runtime)
            fail(SGX_ERROR_FEATURE_NOT_SUPPORTED,
                 "NSGX_MODE=device runs only enclaves that this SDK built and libsgx_urts loads, since the "
                 "driver cannot trap ENCLU");
        if (!(plan.flags & NSGX_PLAN_DEVICE))
            fail(SGX_ERROR_INVALID_VERSION,
                 "nsgx-monitor is of an older release, which lacks NSGX_MODE=device");
        announce(plan, target, provenance.sigstruct, files[NSGX_FILE_PAGES]);

        files[NSGX_FILE_DRIVER] = Descriptor(fcntl(driver_->file().get(), F_DUPFD_CLOEXEC, 0));
        if (!files[NSGX_FILE_DRIVER])
            fail_errno(SGX_ERROR_UNEXPECTED, "copy the driver's descriptor");
        cell_->start(provenance, target, std::move(files));
    }

    void explain_refusal(int error) const override {
        errno = error;
        driver_->fail_call("EENTER");
    }

    int process() const override { return cell_->process(); }

    void disown() override {
        cell_->disown();
        driver_.reset();
    }

private:
    void announce(const nsgx_plan &plan, const sgx_target_info_t &target, const nsgx_sigstruct &sigstruct,
                  const Descriptor &pages) {
        const Turn turn(*driver_);
        const nsgx_secs secs = secs_for(plan, target);
        driver_->call(NSGX_DRIVER_ECREATE, "ECREATE", &secs);
        secs_ = secs;
        add_pages(*driver_, plan, pages);
        const nsgx_driver_init init{reinterpret_cast<uint64_t>(&*secs_),
                                    reinterpret_cast<uint64_t>(&sigstruct)};
        driver_->call(NSGX_DRIVER_EINIT, "EINIT", &init);
    }

    std::optional<Driver> driver_;
    std::optional<nsgx_secs> secs_; ///< once the driver knows the enclave
    std::optional<SharedBackend> cell_{std::in_place};
};

} // namespace

std::unique_ptr<Backend> open_device_backend(const std::string &path) {
    if (listen_for_interrupts)
        fail(SGX_ERROR_FEATURE_NOT_SUPPORTED, "NSGX_MODE=device cannot run Occlum, since the driver passes "
                                              "no exception or interrupt to an enclave");
    return std::make_unique<DeviceBackend>(path);
}

} // namespace nsgx
