// The runtime's own OCALLs that serve HotCalls: abi/channel.h and abi/services.h.
#include "urts/enclave.hpp"
#include "urts/log.hpp"

#include <algorithm>
#include <cstring>

namespace nsgx {

sgx_status_t Enclave::serve_channel(Slot &slot, int index, void *ms) {
    Channel &channel = slot.port.channel();
    if (index == NSGX_EXIT_REWIND && channel) {
        channel.rewind();
        return SGX_SUCCESS;
    }
    if (hot_calls_ == HotCalls::off || channel || !ms)
        return SGX_ERROR_FEATURE_NOT_SUPPORTED;
    return answer(Audience::asked, "opening a channel for HotCalls", [&] {
        void *shared = kept_shared_heap_->reserve(sizeof(nsgx_channel));
        channel = Channel(static_cast<nsgx_channel *>(shared));
        const nsgx_channel_ocall reply{reinterpret_cast<uint64_t>(shared),
                                       hot_calls_ == HotCalls::with_profiles ? NSGX_CHANNEL_PROFILES : 0};
        std::memcpy(ms, &reply, sizeof reply);
        return SGX_SUCCESS;
    });
}

sgx_status_t Enclave::serve_service(Slot &slot, int service, void *ms) {
    if (!ms)
        return SGX_ERROR_INVALID_PARAMETER;
    if (service == NSGX_SERVICE_CLOCK) {
        const nsgx_clock_service reading = read_clocks();
        std::memcpy(ms, &reading, sizeof reading);
        return SGX_SUCCESS;
    }
    // The rest would give a confined enclave the app's sockets, and pointers that nobody checks.
    if (cell_->confines_enclave() || !slot.port.channel())
        return SGX_ERROR_FEATURE_NOT_SUPPORTED;
    return answer(Audience::asked, "one of the runtime's own OCALLs", [&] {
        if (service == NSGX_SERVICE_RESERVE) {
            auto &request = *static_cast<nsgx_reserve_service *>(ms);
            request.address = reinterpret_cast<uint64_t>(
                kept_shared_heap_->reserve(std::clamp<uint64_t>(request.size, 1, NSGX_USER_SPACE_END)));
            return SGX_SUCCESS;
        }
        std::call_once(sockets_made_, [&] {
            sockets_.emplace(slots_.size() + 1,
                             static_cast<uint32_t *>(kept_shared_heap_->reserve(sizeof(uint32_t))),
                             [this] { return cell_->has_ended(); });
        });
        return sockets_->serve(service, ms);
    });
}

} // namespace nsgx
