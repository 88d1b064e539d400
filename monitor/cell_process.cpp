#include "monitor/cell_process.hpp"

#include "support/error.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace nsgx {

CellProcess::CellProcess(const std::string &program, const CellFiles &files) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    for (int file = 0; file < NSGX_FILE_COUNT && error == 0; file++)
        error = posix_spawn_file_actions_adddup2(&actions, files.for_cell[file].get(), NSGX_CELL_FD(file));

    // Exec, so that nothing of the monitor's memory is there for an enclave to find.
    char name[] = "nsgx-cell";
    char *const arguments[] = {name, nullptr}, *const environment[] = {nullptr};
    if (error == 0)
        error = posix_spawn(&pid_, program.c_str(), &actions, nullptr, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        errno = error;
        fail_errno(SGX_ERROR_NO_DEVICE, "start " + program);
    }
}

CellProcess::~CellProcess() {
    if (pid_ != 0)
        end();
}

std::string CellProcess::end() {
    int status = 0;
    kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
    pid_ = 0;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS)
        return "made a system call that its sandbox forbids";
    if (WIFSIGNALED(status))
        return format("was killed by SIG{}", sigabbrev_np(WTERMSIG(status)) ?: "RT");
    return format("exited with status {}", WEXITSTATUS(status));
}

void reserve_cell_descriptors() {
    for (int number = 0; number < NSGX_CELL_FD(NSGX_FILE_COUNT); number++)
        if (fcntl(number, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
            fail_errno(SGX_ERROR_UNEXPECTED, "reserve descriptors");
}

} // namespace nsgx
