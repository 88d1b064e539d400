#include "monitor/shared_file.hpp"

#include "monitor/monitor.hpp"
#include "support/error.hpp"
#include "support/mapping.hpp"
#include "support/socket.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

namespace nsgx {

ChargedFile::ChargedFile(Account &account, const char *name, uint64_t size, uint64_t promised)
    : promised_(promised), bytes_(account, Resource::memory, promised), file_(memory_file(name, size)) {}

bool ChargedFile::is_within_limit() {
    const std::lock_guard lock(mutex_);
    return bytes_.try_set(std::max(promised_, allocated_size(file_)));
}

SharedFile::SharedFile(Account &account, const char *name, uint64_t size, uint64_t promised)
    : file_(std::make_shared<ChargedFile>(account, name, size, promised)) {
    if (fcntl(descriptor(), F_ADD_SEALS, F_SEAL_GROW) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "seal a file in memory");
}

SharedFile::~SharedFile() {
    // Shrinking is never sealed, so this cannot fail.
    [[maybe_unused]] const int result = ftruncate(descriptor(), 0);
}

void SharedFile::seal() {
    if (fcntl(descriptor(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "seal the enclave's snapshot");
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
