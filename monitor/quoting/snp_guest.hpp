// Linux's two ways for an SEV-SNP guest to reach the firmware. Both ask at the most privileged VMPL that the
// guest's kernel holds a key for.
#pragma once

#include "abi/snp.h"
#include "monitor/quoting/root_of_trust.hpp"

namespace nsgx {

struct GuestReport {
    Bytes report;
    Bytes certificate_table; ///< from the host; may be empty
};

bool device_is_usable(const std::string &device);
GuestReport report_from_device(const std::string &device, const Binding &data);
RootSecret key_from_device(const std::string &device);

/// configfs-tsm, from Linux 6.7. It offers no keys.
bool tsm_is_usable(const std::string &folder);
GuestReport report_from_tsm(const std::string &folder, const Binding &data);

/// Throws what the driver means by that errno.
[[noreturn]] void fail_guest_request(int error, const std::string &interface);

} // namespace nsgx
