#pragma once

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string>
#include <thread>

/// A write to a file that holds the file's lock until the end of the scope, as its source is slow to come.
class StalledWrite {
public:
    explicit StalledWrite(const std::string &path) : file_(open(path.c_str(), O_WRONLY)) {
        uffdio_api api{UFFD_API, 0, 0};
        uffdio_register range{{reinterpret_cast<uint64_t>(source_), size}, UFFDIO_REGISTER_MODE_MISSING, 0};
        if (file_ < 0 || ioctl(faults_, UFFDIO_API, &api) != 0 ||
            ioctl(faults_, UFFDIO_REGISTER, &range) != 0)
            return;
        writer_ = std::thread(
            [this] { [[maybe_unused]] const ssize_t count = pwrite(file_, source_, size, size); });
        uffd_msg fault{};
        has_begun_ = read(faults_, &fault, sizeof fault) == sizeof fault;
    }
    StalledWrite(const StalledWrite &) = delete;
    ~StalledWrite() {
        close(faults_);
        if (writer_.joinable())
            writer_.join();
        close(file_);
        munmap(source_, size);
    }

    bool has_begun() const { return has_begun_; }

private:
    static constexpr size_t size = 4096;

    const int file_, faults_ = static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC));
    void *const source_ = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::thread writer_;
    bool has_begun_ = false;
};
