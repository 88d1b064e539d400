#include "urts/backend.hpp"

#include "urts/device_backend.hpp"
#include "urts/settings.hpp"
#include "urts/shared_backend.hpp"

namespace nsgx {
namespace {

/// The monitor starts and ends the cell.
class IsolatedBackend : public Backend {
public:
    explicit IsolatedBackend(uint32_t flags) : flags_(flags) {}

    std::string describe() const override { return "isolated: a sandboxed process for each enclave"; }
    uint32_t plan_flags() const override { return flags_; }

private:
    uint32_t flags_;
};

} // namespace

std::unique_ptr<Backend> open_backend() {
    const uint32_t flags = mode_flags();
    check_machine();
    if (flags & NSGX_PLAN_DEVICE)
        return open_device_backend(device_path());
    if (flags & NSGX_PLAN_SHARED)
        return std::make_unique<SharedBackend>();
    return open_isolated_backend(flags);
}

std::unique_ptr<Backend> open_isolated_backend(uint32_t flags) {
    return std::make_unique<IsolatedBackend>(flags);
}

} // namespace nsgx
