#include "monitor/shared_file.hpp"

#include "monitor/monitor.hpp"
#include "support/error.hpp"
#include "support/mapping.hpp"
#include "support/socket.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

namespace nsgx {

SharedFile::SharedFile(Account &account, const char *name, uint64_t size, uint64_t promised)
    : bytes_(account, Resource::memory, promised), file_(memory_file(name, size)) {
    if (fcntl(file_.get(), F_ADD_SEALS, F_SEAL_GROW) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "seal a file in memory");
}

SharedFile::~SharedFile() {
    // Shrinking is never sealed, so this cannot fail.
    [[maybe_unused]] const int result = ftruncate(file_.get(), 0);
}

void SharedFile::seal() {
    if (fcntl(file_.get(), F_ADD_SEALS, F_SEAL_WRITE) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "seal the enclave's snapshot");
}

bool SharedFile::is_within_limit() {
    const std::lock_guard lock(mutex_);
    return bytes_.try_set(std::max(bytes_.amount(), allocated_size(file_)));
}

uint64_t allocated_size(const Descriptor &file) {
    struct stat status {};
    if (fstat(file.get(), &status) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "measure the enclave's memory");
    return status.st_blocks * uint64_t{512};
}

bool send_to_cell(const Descriptor &socket, const nsgx_cell_reply &reply, const std::vector<int> &files) {
    return !has_undelivered(socket) && send_without_waiting(socket, bytes_of(reply), files);
}

} // namespace nsgx
