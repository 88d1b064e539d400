// The app's side of abi/services.h.
#pragma once

#include "abi/services.h"

#include <sgx_error.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace nsgx {

/// clock.cpp
nsgx_clock_service read_clocks();

/// sockets.cpp. Only for an enclave that the app trusts with its descriptors and its memory.
class BatchedSockets {
public:
    /// `failures` is shared with the enclave.
    BatchedSockets(size_t thread_count, uint32_t *failures, std::function<bool()> enclave_has_ended);

    sgx_status_t serve(int service, void *ms);

private:
    struct alignas(64) Count {
        std::atomic<uint64_t> value = 0;
    };

    void grant_credit(nsgx_credit_service &request) const;
    void peek(nsgx_peek_service request);
    bool send_all(const nsgx_socket_post &call, const char *bytes) const;
    void note_failure(int descriptor);
    void fetch_error(nsgx_error_service &request);
    sgx_status_t carry_out(int service, const void *ms);
    sgx_status_t settle(nsgx_settle_service request) const;

    std::vector<Count> carried_out_; ///< by enclave thread
    uint32_t *failures_;
    std::mutex errors_lock_;
    std::map<int, std::pair<uint64_t, int>> errors_; ///< by descriptor: the socket's cookie, and an errno
    std::function<bool()> enclave_has_ended_;
};

} // namespace nsgx
