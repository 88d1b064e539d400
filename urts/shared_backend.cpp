#include "urts/shared_backend.hpp"

#include "cell/map.h"
#include "support/error.hpp"

namespace nsgx {
namespace {

struct SharedStart {
    int files[NSGX_FILE_COUNT];
    nsgx_cell_start start;
};

} // namespace

nsgx_plan read_plan(const Descriptor &pages) {
    nsgx_plan plan{};
    if (pread(pages.get(), &plan, sizeof plan, 0) != sizeof plan)
        fail_errno(SGX_ERROR_UNEXPECTED, "read the enclave's plan");
    return plan;
}

void SharedBackend::start(const Provenance &, const sgx_target_info_t &, std::vector<Descriptor> files) {
    const nsgx_plan plan = read_plan(files[NSGX_FILE_PAGES]);
    if (const long result = nsgx_map_regions(&plan, files[NSGX_FILE_PAGES].get()); result < 0) {
        errno = static_cast<int>(-result);
        fail_errno(SGX_ERROR_MEMORY_MAP_FAILURE, "map the enclave");
    }
    madvise(reinterpret_cast<void *>(plan.image.address), plan.image.size, MADV_DONTFORK);

    child_stack_ = Mapping::anonymous(4 * NSGX_PAGE_SIZE, "allocate a stack");
    auto *launch =
        new (child_stack_.data()) SharedStart{{}, reinterpret_cast<nsgx_cell_start>(plan.area.base)};
    for (int file = 0; file < NSGX_FILE_COUNT; file++)
        launch->files[file] = files[file].get();
    const auto body = [](void *argument) {
        const auto *child = static_cast<const SharedStart *>(argument);
        child->start(child->files, 0, 0);
        return 1;
    };
    child_ = HiddenChild(body, launch, child_stack_, nullptr);
}

} // namespace nsgx
