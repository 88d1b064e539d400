#include "support/file.hpp"

#include "support/draft.hpp"
#include "support/error.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

namespace nsgx {
namespace {

constexpr sgx_status_t file_error = SGX_ERROR_ENCLAVE_FILE_ACCESS;

/// A device may never end, and the limit for an enclave is more memory than many machines have.
constexpr size_t device_size_limit = 16 << 20;

/// For a writer that was started at the same time to open a FIFO. Once it has, it may take any time.
constexpr int writer_patience_ms = 3000;

} // namespace

Bytes read_file(const std::string &path, size_t size_limit) {
    // Opening a FIFO would otherwise wait for a writer for ever.
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0 || fcntl(file.get(), F_SETFL, 0) != 0)
        fail_errno(file_error, "open " + path);
    pollfd first_bytes{file.get(), POLLIN, 0};
    const bool is_silent =
        S_ISFIFO(status.st_mode) && TEMP_FAILURE_RETRY(poll(&first_bytes, 1, writer_patience_ms)) == 0;
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
        size_limit = std::min(size_limit, device_size_limit);
    const auto check_size = [&](size_t size) {
        if (size > size_limit)
            fail(file_error, "{} is larger than the limit of {} bytes", path, size_limit);
    };
    const size_t expected_size = S_ISREG(status.st_mode) ? status.st_size : 0;
    check_size(expected_size);

    // One byte to spare shows the end of the file without growing the buffer.
    Bytes content(expected_size + 1);
    for (size_t size = 0;;) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), &content[size], content.size() - size));
        if (count < 0)
            fail_errno(file_error, "read " + path);
        if (count == 0 && size == 0 && is_silent)
            fail(file_error, "{} is a pipe that nothing writes to", path);
        if (count == 0) {
            content.resize(size);
            return content;
        }
        check_size(size += count);
        if (size == content.size())
            content.resize(std::min(2 * size + 4096, size_limit) + 1);
    }
}

void write_all(int descriptor, ByteView content, const std::string &name) {
    while (!content.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, content.data(), content.size()));
        if (count < 0)
            fail_errno(file_error, "write " + name);
        content = content.subspan(count);
    }
}

void replace_file(const std::string &path, ByteView content, mode_t mode) {
    replace_files({{path, content}}, mode);
}

void replace_file_durably(const std::string &path, ByteView content, mode_t mode) {
    Draft draft(path, content, mode);
    draft.sync();
    draft.replace();
}

bool create_file(const std::string &path, ByteView content, mode_t mode) {
    Draft draft(path, content, mode);
    draft.sync();
    return draft.create();
}

} // namespace nsgx
