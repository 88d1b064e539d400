// The app's session with its monitor: the service, or one that it starts on demand.
#pragma once

#include "abi/monitor.h"
#include "support/descriptor.hpp"

#include <memory>
#include <string>
#include <vector>

namespace nsgx {

class MonitorSession;

/// One request to the monitor, and its replies. The monitor stays for as long as any channel does.
class MonitorChannel {
public:
    /// Throws Error.
    MonitorChannel(const nsgx_monitor_request &request, const std::vector<int> &files);
    /// To the monitor that has `other`, whatever the environment says by now.
    MonitorChannel(const nsgx_monitor_request &request, const MonitorChannel &other);

    /// Waits for the next reply. If the monitor has gone, that is SGX_ERROR_ENCLAVE_LOST.
    nsgx_monitor_reply receive(std::vector<Descriptor> *files = nullptr);
    /// The same, but a failure is thrown, as is an enclave whose level is below NSGX_REQUIRE.
    nsgx_monitor_reply expect(std::vector<Descriptor> *files = nullptr);

    /// Sends a second request and waits. Returns whether a reply of success is there to be received.
    bool follow_with(const nsgx_monitor_request &request);

    /// Tells the monitor to end the enclave. Its last reply still comes.
    void hang_up();

    /// Which monitor this is, for people.
    std::string describe_monitor() const;

    const Descriptor &socket() const { return socket_; }
    /// In a forked child: closes this copy and leaves the parent's monitor alone.
    void disown();

private:
    std::shared_ptr<MonitorSession> session_;
    Descriptor socket_;
    bool awaits_level_ = true;
    bool is_release_image_ = false;
};

} // namespace nsgx
