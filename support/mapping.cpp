#include "support/mapping.hpp"

#include "support/error.hpp"

#include <sys/mman.h>

#include <cerrno>

namespace nsgx {

constexpr int untouched = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

Mapping::Mapping(uint64_t address, size_t size, int protection, int flags, int file, uint64_t offset,
                 std::string_view purpose) {
    void *start = mmap(reinterpret_cast<void *>(address), size, protection, flags, file, offset);
    if (start == MAP_FAILED)
        fail_errno(errno == EEXIST ? SGX_ERROR_MEMORY_MAP_CONFLICT : SGX_ERROR_MEMORY_MAP_FAILURE, purpose);
    data_ = static_cast<uint8_t *>(start);
    size_ = size;
}

Mapping::~Mapping() {
    if (size_ != 0)
        munmap(data_, size_);
}

Mapping Mapping::anonymous(size_t size, std::string_view purpose) {
    return {0, size, PROT_READ | PROT_WRITE, untouched, -1, 0, purpose};
}

Mapping Mapping::reserve(size_t size, size_t alignment, std::string_view purpose) {
    Mapping slack_before(0, size + alignment, PROT_NONE, untouched, -1, 0, purpose);
    Mapping range = slack_before.split(align_up(slack_before.address(), alignment) - slack_before.address());
    const Mapping slack_after = range.split(size);
    return range;
}

Mapping Mapping::split(size_t offset) {
    Mapping rest;
    rest.data_ = data_ + offset;
    rest.size_ = size_ - offset;
    size_ = offset;
    return rest;
}

Descriptor memory_file(const char *name, uint64_t size) {
    Descriptor file(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (!file)
        fail_errno(SGX_ERROR_UNEXPECTED, "create a file in memory");
    if (size != 0 && ftruncate(file.get(), static_cast<off_t>(size)) != 0)
        fail_errno(SGX_ERROR_OUT_OF_MEMORY,
                   format("size a sparse file in memory to {} bytes (see ulimit -f)", size));
    return file;
}

void write_at(const Descriptor &file, uint64_t offset, ByteView content) {
    while (!content.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(pwrite(file.get(), content.data(), content.size(), offset));
        if (count < 0)
            fail_errno(SGX_ERROR_OUT_OF_MEMORY, "fill a file in memory");
        content = content.subspan(count);
        offset += count;
    }
}

} // namespace nsgx
