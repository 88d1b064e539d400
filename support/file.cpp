#include "support/file.hpp"

#include "support/descriptor.hpp"
#include "support/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>

namespace nsgx {

constexpr sgx_status_t file_error = SGX_ERROR_ENCLAVE_FILE_ACCESS;

Bytes read_file(const std::string &path, size_t size_limit) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0)
        fail_errno(file_error, "open " + path);

    // One byte to spare shows the end of the file without growing the buffer.
    Bytes content(std::min<size_t>(status.st_size, size_limit) + 1);
    for (size_t size = 0;;) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), &content[size], content.size() - size));
        if (count < 0)
            fail_errno(file_error, "read " + path);
        if (count == 0) {
            content.resize(size);
            return content;
        }
        size += count;
        if (size > size_limit)
            fail(file_error, "{} is larger than the limit of {} bytes", path, size_limit);
        if (size == content.size())
            content.resize(2 * size + 4096);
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
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
        const Descriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
        if (!device)
            fail_errno(file_error, "write " + path);
        write_all(device.get(), content, path);
        return;
    }

    const std::string draft = format("{}.{:08x}.tmp", path, std::random_device()());
    const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file)
        fail_errno(file_error, "write " + path);
    try {
        write_all(file.get(), content, path);
        if (rename(draft.c_str(), path.c_str()) != 0)
            fail_errno(file_error, "write " + path);
    } catch (const Error &) {
        unlink(draft.c_str());
        throw;
    }
}

} // namespace nsgx
