// nsgx-run: the app of every program from nsgx-cc. abi/program.h has its command line.
// The POSIX layer does the rest: it fetches the arguments, mirrors signals, and ends this process.
#include "abi/program.h"
#include "image/image.hpp"
#include "nsgx_program_u.h"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/mapping.hpp"
#include "urts/interrupts.hpp"

#include <fcntl.h>
#include <nsgx_posix.h>
#include <sgx_urts.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstring>

namespace nsgx {

bool take_interrupt_request() {
    return nsgx_posix_take_interrupt() != 0;
}

namespace {

/// As a shell and env(1) have them.
constexpr int cannot_run_status = 126;
constexpr int not_found_status = 127;

/// A program runs as a debug enclave exactly if it was signed to allow that.
bool is_debug_program(const char *path) {
    const Descriptor file(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0)
        fail(errno == ENOENT ? SGX_ERROR_ENCLAVE_FILE_ACCESS : SGX_ERROR_UNEXPECTED, "{}",
             std::strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        fail(SGX_ERROR_INVALID_ENCLAVE, "it is empty, or not a regular file");
    const Mapping bytes(0, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0, "read it");
    if (!ElfFile(bytes.bytes()).find_section(NSGX_LAUNCHER_SECTION))
        fail(SGX_ERROR_INVALID_ENCLAVE, "it was not linked by nsgx-cc or nsgx-c++");
    return !(load_image(bytes.bytes(), true).metadata.sigstruct.attribute_mask.flags & SGX_FLAGS_DEBUG);
}

int run(const char *path, char **arguments) {
    const bool is_debug = is_debug_program(path);
    prctl(PR_SET_NAME, basename(path));
    nsgx_posix_give_process(arguments);

    sgx_enclave_id_t enclave = 0;
    if (sgx_create_enclave(path, is_debug, nullptr, nullptr, &enclave, nullptr) != SGX_SUCCESS)
        return cannot_run_status; // urts has said why
    const sgx_status_t status = nsgx_program_run(enclave);
    if (status == SGX_ERROR_ENCLAVE_CRASHED || status == SGX_ERROR_STACK_OVERRUN)
        nsgx_posix_end_after_crash();
    if (status == SGX_ERROR_ENCLAVE_LOST)
        fail(status, "the enclave's process or its monitor was killed");
    fail(status, "the enclave left main with status {:#06x}", static_cast<unsigned>(status));
}

} // namespace
} // namespace nsgx

/// Linked as main under another name, so that a debugger's `break main` means the program's.
extern "C" int __wrap_main(int argc, char **argv) {
    if (argc < 3) {
        std::fputs("nsgx-run is started by `nsgx run`, and by programs from nsgx-cc\n", stderr);
        return 2;
    }
    try {
        return nsgx::run(argv[1], argv + 2);
    } catch (const nsgx::Error &error) {
        std::fprintf(stderr, "nsgx run: %s: %s\n", argv[1], error.what());
        return error.status() == SGX_ERROR_ENCLAVE_FILE_ACCESS ? nsgx::not_found_status
                                                               : nsgx::cannot_run_status;
    }
}
