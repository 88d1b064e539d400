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

namespace {

/// Writes a draft beside `path`, lets `publish` give it its name, and removes what is left.
template <typename Publish>
void write_through_draft(const std::string &path, ByteView content, mode_t mode, Publish publish) {
    const std::string draft = format("{}.{:08x}.tmp", path, std::random_device()());
    const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file)
        fail_errno(file_error, "write " + path);
    try {
        write_all(file.get(), content, path);
        if (!publish(file.get(), draft.c_str()))
            fail_errno(file_error, "write " + path);
    } catch (const Error &) {
        unlink(draft.c_str());
        throw;
    }
    unlink(draft.c_str());
}

/// /dev/stdout leads to a regular file when the output is redirected, and must still not be replaced.
bool is_written_in_place(const std::string &path) {
    struct stat status {};
    if (lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode) &&
        (path.starts_with("/dev/") || path.starts_with("/proc/")))
        return true;
    return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

} // namespace

void replace_file(const std::string &path, ByteView content, mode_t mode) {
    if (is_written_in_place(path)) {
        const Descriptor device(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
        if (!device)
            fail_errno(file_error, "write " + path);
        write_all(device.get(), content, path);
        return;
    }
    write_through_draft(path, content, mode,
                        [&](int, const char *draft) { return rename(draft, path.c_str()) == 0; });
}

void replace_file_durably(const std::string &path, ByteView content, mode_t mode) {
    write_through_draft(path, content, mode, [&](int file, const char *draft) {
        return fsync(file) == 0 && rename(draft, path.c_str()) == 0;
    });
}

bool create_file(const std::string &path, ByteView content, mode_t mode) {
    bool created = false;
    write_through_draft(path, content, mode, [&](int file, const char *draft) {
        if (fsync(file) != 0)
            return false;
        // Some file systems have only one of the two calls that refuse to overwrite.
        created = renameat2(AT_FDCWD, draft, AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0 ||
                  (errno != EEXIST && link(draft, path.c_str()) == 0);
        return created || errno == EEXIST;
    });
    return created;
}

} // namespace nsgx
