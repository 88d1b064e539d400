// Stands in for the kernel of an SEV-SNP guest. The linker sends this program's ioctl, mkdtemp, open and
// rmdir here, and those that concern the fake's own paths are answered as the driver would.
#pragma once

#include "tests/attestation/harness.hpp"
#include "tests/unit/attestation/synthetic_amd.hpp"

namespace nsgx::testing {

struct FakeGuestKernel {
    FakeGuestKernel(const SyntheticAmd &platform, bool has_device, bool has_tsm);
    ~FakeGuestKernel();

    const SyntheticAmd &amd;
    Scratch scratch;
    RootSettings settings;

    uint32_t vmpl = 0;
    std::string provider = "sev_guest";
    Bytes certificate_table;
    int error = 0;                ///< the errno of each request
    uint32_t firmware_status = 0; ///< inside a completed exchange
    bool raced = false;           ///< another process writes to the request
    bool wrong_data = false;

    int requests = 0;
    uint64_t mixed_fields = 0;
};

/// In the host's format, with an entry that is no certificate.
Bytes make_certificate_table(const std::vector<Bytes> &entries);

} // namespace nsgx::testing
