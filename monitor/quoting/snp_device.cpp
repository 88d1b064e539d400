// /dev/sev-guest. The layouts are restated here since Ubuntu 22.04's kernel headers predate them.
#include "monitor/quoting/snp_guest.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace nsgx {
namespace {

constexpr sgx_status_t unavailable = SGX_ERROR_SERVICE_UNAVAILABLE;

struct Exchange {
    uint8_t message_version = 1;
    void *request = nullptr;
    void *response = nullptr;
    uint32_t firmware_error = 0;
    uint32_t host_error = 0;
};

struct ReportRequest {
    Binding data;
    uint32_t vmpl;
    uint8_t reserved[28];
    // Read only by the extended request.
    void *certificates;
    uint32_t certificates_size;
};

struct ReportResponse {
    uint32_t status;
    uint32_t size;
    uint8_t reserved[24];
    uint8_t report[3968];
};

struct KeyRequest {
    uint32_t root_key; ///< 0: the chip's endorsement key
    uint32_t reserved;
    uint64_t mixed_fields;
    uint32_t vmpl;
    uint32_t guest_svn;
    uint64_t tcb_version;
};

struct KeyResponse {
    uint32_t status;
    uint8_t reserved[28];
    RootSecret key;
};

static_assert(sizeof(Exchange) == 32 && sizeof(ReportRequest) == 112 && sizeof(ReportResponse) == 4000);
static_assert(sizeof(KeyRequest) == 32 && sizeof(KeyResponse) == 64);

constexpr unsigned long get_report = _IOWR('S', 0, Exchange);
constexpr unsigned long get_derived_key = _IOWR('S', 1, Exchange);
constexpr unsigned long get_extended_report = _IOWR('S', 2, Exchange);

constexpr uint32_t host_wants_larger_buffer = 1;
constexpr uint32_t status_bad_parameter = 0x16;
constexpr uint32_t status_no_key = 0x27;
constexpr uint64_t mix_policy = 1 << 0;
constexpr uint64_t mix_measurement = 1 << 3;
constexpr uint32_t least_privileged_vmpl = 3;
constexpr size_t certificate_buffer_size = 16384; // the most that the driver takes

Descriptor open_device(const std::string &device) {
    Descriptor descriptor(open(device.c_str(), O_RDWR | O_CLOEXEC));
    if (!descriptor)
        fail_errno(unavailable, "open " + device);
    return descriptor;
}

/// The device does not tell the guest's VMPL, but the firmware refuses any below it, and a refusal inside a
/// completed exchange is harmless. Returns false if the host's certificates do not fit.
template <typename Request, typename Response>
bool ask_firmware(const std::string &device, unsigned long command, Request &request, Response &response) {
    const Descriptor descriptor = open_device(device);
    for (request.vmpl = 0; request.vmpl <= least_privileged_vmpl; request.vmpl++) {
        Exchange exchange{.request = &request, .response = &response};
        if (ioctl(descriptor.get(), command, &exchange) != 0) {
            if (command == get_extended_report && exchange.host_error == host_wants_larger_buffer)
                return false;
            fail_guest_request(errno, device);
        }
        if (response.status != status_bad_parameter)
            break;
    }
    if (response.status != 0)
        fail(unavailable, "the SEV-SNP firmware refused the request with status {:#x}{}", response.status,
             response.status == status_no_key ? ": the host has turned that key off" : "");
    return true;
}

} // namespace

void fail_guest_request(int error, const std::string &interface) {
    if (error == EAGAIN)
        fail(SGX_ERROR_BUSY, "the host is throttling SEV-SNP requests");
    if (error == ETIMEDOUT)
        fail(SGX_ERROR_BUSY, "the host throttled an SEV-SNP request until the kernel gave up");
    if (error == ENOTTY)
        fail(unavailable, "the kernel has disabled SEV-SNP requests after a failed one; restart the guest");
    fail(unavailable, "the SEV-SNP request through {} failed: {}", interface,
         std::generic_category().message(error));
}

bool device_is_usable(const std::string &device) {
    return access(device.c_str(), R_OK | W_OK) == 0;
}

GuestReport report_from_device(const std::string &device, const Binding &data) {
    Bytes table(certificate_buffer_size);
    ReportRequest request{data, 0, {}, table.data(), certificate_buffer_size};
    ReportResponse response{};
    if (!ask_firmware(device, get_extended_report, request, response)) {
        table.clear();
        ask_firmware(device, get_report, request, response);
    }
    if (response.size > sizeof response.report)
        fail(unavailable, "the SEV-SNP firmware claims a report of {} bytes", response.size);
    return {Bytes(response.report, response.report + response.size), table};
}

RootSecret key_from_device(const std::string &device) {
    // Without the policy, a debug launch of the same image would get the same key. The TCB stays out so
    // that sealed data outlives a firmware update.
    KeyRequest request{};
    request.mixed_fields = mix_policy | mix_measurement;
    KeyResponse response{};
    ask_firmware(device, get_derived_key, request, response);
    const RootSecret key = response.key;
    explicit_bzero(&response, sizeof response);
    return key;
}

} // namespace nsgx
