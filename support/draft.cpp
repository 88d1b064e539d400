#include "support/draft.hpp"

#include "support/error.hpp"
#include "support/file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <list>
#include <random>

namespace nsgx {
namespace {

constexpr sgx_status_t file_error = SGX_ERROR_ENCLAVE_FILE_ACCESS;

/// Not /proc/self: the service's threads have descriptor tables of their own.
constexpr const char *own_descriptors = "/proc/thread-self/fd";

std::string folder_of(const std::string &path) {
    return path.find('/') == path.npos ? "./" : path.substr(0, path.rfind('/') + 1);
}

std::string fresh_name_beside(const std::string &path) {
    return format("{}.nsgx-{:08x}.tmp", folder_of(path), std::random_device()());
}

/// /dev/stdout leads to a regular file when the output is redirected, and must still not be replaced.
bool is_written_in_place(const std::string &path) {
    struct stat status {};
    if (lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode) &&
        (path.starts_with("/dev/") || path.starts_with("/proc/")))
        return true;
    return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

void write_in_place(const std::string &path, ByteView content) {
    const Descriptor device(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!device)
        fail_errno(file_error, "write " + path);
    write_all(device.get(), content, path);
}

} // namespace

Draft::Draft(std::string path, mode_t mode) : path_(std::move(path)) {
    // A file without a name can get one only by way of /proc.
    if (access(own_descriptors, F_OK) == 0)
        file_ = Descriptor(open(folder_of(path_).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode));
    if (file_)
        return;
    name_ = fresh_name_beside(path_);
    file_ = Descriptor(open(name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    require(static_cast<bool>(file_));
}

// The other constructor has finished by now, so a failure here runs the destructor.
Draft::Draft(std::string path, ByteView content, mode_t mode) : Draft(std::move(path), mode) {
    // Writing past the limit would end the process by SIGXFSZ, with no word of which file it was.
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && content.size() > limit.rlim_cur)
        fail(file_error, "cannot write {}: it has {} bytes, and `ulimit -f` allows {}", path_, content.size(),
             limit.rlim_cur);
    write_all(file_.get(), content, path_);
    // NFS tells of a full disk only when a descriptor is closed.
    const int copy = fcntl(file_.get(), F_DUPFD_CLOEXEC, 0);
    require(copy >= 0 && close(copy) == 0);
}

Draft::~Draft() {
    if (!name_.empty())
        unlink(name_.c_str());
}

void Draft::require(bool succeeded) const {
    if (!succeeded)
        fail_errno(file_error, "write " + path_);
}

const char *Draft::temporary_name() {
    if (name_.empty()) {
        const std::string name = fresh_name_beside(path_),
                          own = format("{}/{}", own_descriptors, file_.get());
        require(linkat(AT_FDCWD, own.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0);
        name_ = name;
    }
    return name_.c_str();
}

void Draft::sync() const {
    require(fsync(file_.get()) == 0);
}

void Draft::replace() {
    require(rename(temporary_name(), path_.c_str()) == 0);
}

bool Draft::create() {
    const char *name = temporary_name();
    // Some file systems have only one of the two calls that refuse to overwrite.
    const bool created = renameat2(AT_FDCWD, name, AT_FDCWD, path_.c_str(), RENAME_NOREPLACE) == 0 ||
                         (errno != EEXIST && link(name, path_.c_str()) == 0);
    require(created || errno == EEXIST);
    return created;
}

void replace_files(const std::vector<std::pair<std::string, ByteView>> &files, mode_t mode) {
    std::list<Draft> drafts;
    for (const auto &[path, content] : files) {
        if (is_written_in_place(path))
            write_in_place(path, content);
        else
            drafts.emplace_back(path, content, mode);
    }
    for (Draft &draft : drafts)
        draft.replace();
}

} // namespace nsgx
