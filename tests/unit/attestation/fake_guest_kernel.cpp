#include "tests/unit/attestation/fake_guest_kernel.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace nsgx::testing {
namespace {

namespace fs = std::filesystem;

FakeGuestKernel *kernel = nullptr;

// Offsets and numbers as the kernel's interface has them, not taken from the code under test.
constexpr unsigned long get_report = 0xC0205300;
constexpr unsigned long get_derived_key = 0xC0205301;
constexpr unsigned long get_extended_report = 0xC0205302;

template <typename T>
T &at(void *base, size_t offset) {
    return *reinterpret_cast<T *>(static_cast<char *>(base) + offset);
}

int refuse(int error) {
    errno = error;
    return -1;
}

void put(const fs::path &path, const std::string &content) {
    std::ofstream(path, std::ios::binary) << content;
}

Bytes make_report(Binding data, uint32_t vmpl) {
    SyntheticAmd firmware = kernel->amd;
    firmware.report.vmpl = vmpl;
    data[63] ^= uint8_t(kernel->wrong_data);
    return firmware.signed_report(data);
}

int answer_device(unsigned long command, void *exchange) {
    void *request = at<void *>(exchange, 8);
    void *response = at<void *>(exchange, 16);
    if (at<uint8_t>(exchange, 0) != 1 ||
        (command != get_report && command != get_derived_key && command != get_extended_report))
        return refuse(EINVAL);
    kernel->requests++;
    if (kernel->error != 0)
        return refuse(kernel->error);
    if (command == get_extended_report) {
        const uint32_t capacity = at<uint32_t>(request, 104);
        if (capacity % 4096 != 0 || capacity > 16384)
            return refuse(EINVAL);
        if (kernel->certificate_table.size() > capacity) {
            at<uint32_t>(exchange, 28) = 1;
            return refuse(EIO);
        }
        std::ranges::copy(kernel->certificate_table, at<uint8_t *>(request, 96));
    }
    const uint32_t vmpl = at<uint32_t>(request, command == get_derived_key ? 16 : 64);
    at<uint32_t>(response, 0) = vmpl < kernel->vmpl ? 0x16 : kernel->firmware_status;
    if (at<uint32_t>(response, 0) != 0)
        return 0;
    if (command == get_derived_key) {
        kernel->mixed_fields = at<uint64_t>(request, 8);
        at<RootSecret>(response, 32).fill(0x40 + vmpl);
        return 0;
    }
    const Bytes report = make_report(at<Binding>(request, 0), vmpl);
    at<uint32_t>(response, 4) = report.size();
    std::ranges::copy(report, &at<uint8_t>(response, 32));
    return 0;
}

int fill_blobs(const fs::path &request) {
    const std::string data = test::read_file(request / "inblob");
    const uint32_t vmpl = std::stoul(test::read_file(request / "privlevel"));
    if (data.size() != NSGX_BINDING_SIZE || vmpl < kernel->vmpl)
        return refuse(EINVAL);
    kernel->requests++;
    if (kernel->error != 0 || kernel->firmware_status != 0)
        return refuse(kernel->error != 0 ? kernel->error : ENXIO);
    Binding binding{};
    std::ranges::copy(data, binding.begin());
    const Bytes report = make_report(binding, vmpl);
    put(request / "outblob", {report.begin(), report.end()});
    put(request / "auxblob", {kernel->certificate_table.begin(), kernel->certificate_table.end()});
    if (kernel->raced)
        put(request / "generation", "3\n");
    return 0;
}

bool is_tsm_path(const char *path) {
    return kernel != nullptr && std::string_view(path).starts_with(kernel->settings.tsm_folder);
}

} // namespace

FakeGuestKernel::FakeGuestKernel(const SyntheticAmd &platform, bool has_device, bool has_tsm)
    : amd(platform), certificate_table(make_certificate_table({amd.root(), amd.leaf(), amd.intermediate()})) {
    settings.device = scratch / "sev-guest";
    settings.tsm_folder = scratch / "report";
    if (has_device)
        put(settings.device, "");
    if (has_tsm)
        fs::create_directory(settings.tsm_folder);
    kernel = this;
}

FakeGuestKernel::~FakeGuestKernel() {
    kernel = nullptr;
}

Bytes make_certificate_table(const std::vector<Bytes> &entries) {
    std::vector<Bytes> all = entries;
    all.emplace_back(40, 0x5A);
    Bytes table(24 * (all.size() + 1));
    for (size_t index = 0; index < all.size(); index++) {
        table[24 * index] = index + 1;
        at<uint32_t>(table.data(), 24 * index + 16) = table.size();
        at<uint32_t>(table.data(), 24 * index + 20) = all[index].size();
        table.insert(table.end(), all[index].begin(), all[index].end());
    }
    return table;
}

extern "C" {

int __real_ioctl(int descriptor, unsigned long command, void *argument);
char *__real_mkdtemp(char *pattern);
int __real_open(const char *path, int flags, mode_t mode);
int __real_rmdir(const char *path);

int __wrap_ioctl(int descriptor, unsigned long command, void *argument) {
    std::error_code ignored;
    if (kernel != nullptr &&
        fs::equivalent("/proc/self/fd/" + std::to_string(descriptor), kernel->settings.device, ignored))
        return answer_device(command, argument);
    return __real_ioctl(descriptor, command, argument);
}

char *__wrap_mkdtemp(char *pattern) {
    char *path = __real_mkdtemp(pattern);
    if (path != nullptr && is_tsm_path(path)) {
        const fs::path request = path;
        put(request / "provider", kernel->provider + "\n");
        put(request / "privlevel_floor", std::to_string(kernel->vmpl) + "\n");
        put(request / "privlevel", "0");
        put(request / "generation", "2\n");
        put(request / "inblob", "");
    }
    return path;
}

int __wrap_open(const char *path, int flags, mode_t mode) {
    if (is_tsm_path(path) && fs::path(path).filename() == "outblob" &&
        fill_blobs(fs::path(path).parent_path()) != 0)
        return -1;
    return __real_open(path, flags, mode);
}

/// What open becomes in a fortified build.
int __wrap___open_2(const char *path, int flags) {
    return __wrap_open(path, flags, 0);
}

int __wrap_rmdir(const char *path) {
    if (is_tsm_path(path)) {
        for (const fs::path &attribute : fs::directory_iterator(path))
            fs::remove(attribute);
    }
    return __real_rmdir(path);
}
}

} // namespace nsgx::testing
