// The app's session with its monitor, which starts on demand.
#pragma once

#include "abi/monitor.h"
#include "support/descriptor.hpp"

#include <memory>
#include <vector>

namespace nsgx {

class MonitorSession;

/// One request to the monitor, and its replies. The monitor stays for as long as any channel does.
class MonitorChannel {
public:
    /// Throws Error.
    MonitorChannel(const nsgx_monitor_request &request, const std::vector<int> &files);

    /// Waits for the next reply. If the monitor has gone, that is SGX_ERROR_ENCLAVE_LOST.
    nsgx_monitor_reply receive(std::vector<Descriptor> *files = nullptr);
    /// The same, but a failure is thrown.
    nsgx_monitor_reply expect(std::vector<Descriptor> *files = nullptr);

    /// Tells the monitor to end the enclave. Its last reply still comes.
    void hang_up();

    const Descriptor &socket() const { return socket_; }
    /// In a forked child: closes this copy and leaves the parent's monitor alone.
    void disown();

private:
    std::shared_ptr<MonitorSession> session_;
    Descriptor socket_;
};

} // namespace nsgx
