#include "monitor/service/installation.hpp"

#include "support/error.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>

namespace nsgx {
namespace {

constexpr sgx_status_t unfit = SGX_ERROR_SERVICE_UNAVAILABLE;

using User = Installation::User;

User find_user(const std::string &text) {
    uid_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool is_number = error == std::errc() && *end == '\0' && number != uid_t(-1);
    if (const passwd *entry = is_number ? getpwuid(number) : getpwnam(text.c_str()))
        return {entry->pw_uid, entry->pw_gid, entry->pw_name};
    if (!is_number)
        fail(SGX_ERROR_INVALID_PARAMETER, "there is no user \"{}\"", text);
    return {number, number, ""};
}

/// Its groups stay, since they may grant a TPM or /dev/sev-guest.
void become(const User &user) {
    const int grouped = user.name.empty() ? setgroups(0, nullptr) : initgroups(user.name.c_str(), user.group);
    if (grouped != 0 || setresgid(user.group, user.group, user.group) != 0 ||
        setresuid(user.id, user.id, user.id) != 0)
        fail_errno(unfit, format("become user {}", user.id));
}

/// A missing or read-only folder only means no sealing, and the root key's code says so.
void check_state_folder(const std::string &folder, uid_t user) {
    struct stat status {};
    if (stat(folder.c_str(), &status) == 0 &&
        ((status.st_uid != user && status.st_uid != 0) || (status.st_mode & (S_IWGRP | S_IWOTH))))
        fail(unfit, "other users could remove the root key from {}; it must belong to user {}, with mode 700",
             folder, user);
}

/// The kernel makes a process dumpable at exec unless it cannot read the program. Until the program undid
/// that, any process of the same user could attach to it.
void check_execute_only(const std::string &program, uid_t user) {
    struct stat status {};
    if (stat(program.c_str(), &status) != 0)
        fail_errno(unfit, "find " + program);
    if (status.st_uid == user || (status.st_mode & (S_IRGRP | S_IWGRP | S_IROTH | S_IWOTH)))
        fail(unfit,
             "the service's user must not be able to read or change {}: as root, install it with mode 711",
             program);
}

} // namespace

Installation::Installation(const ServiceOptions &options)
    : user_(options.user.empty() ? User{geteuid(), getegid(), ""} : find_user(options.user)),
      state_folder_(options.state_folder) {
    if (user_.id == 0)
        fail(SGX_ERROR_INVALID_PARAMETER,
             "the service needs a user of its own, not root: name one with --user");
    if (getuid() != geteuid() || (geteuid() != 0 && geteuid() != user_.id))
        fail(unfit, "only root or user {} itself can start the service as that user", user_.id);
    check_state_folder(state_folder_, user_.id);

    // Another namespace's /proc would give the memory of strangers for that of cells.
    std::error_code ignored;
    if (std::filesystem::read_symlink("/proc/self", ignored) != std::to_string(getpid()))
        fail(unfit, "the service needs /proc, mounted for its own PID namespace");
    const std::filesystem::path monitor = std::filesystem::read_symlink("/proc/self/exe");
    cell_program_ = monitor.parent_path() / "nsgx-cell";
    check_execute_only(monitor, user_.id);
    check_execute_only(cell_program_, user_.id);
}

void Installation::step_down() const {
    if (geteuid() == 0) {
        if (mkdir(state_folder_.c_str(), 0700) == 0 &&
            lchown(state_folder_.c_str(), user_.id, user_.group) != 0)
            fail_errno(unfit, format("give {} to user {}", state_folder_, user_.id));
        become(user_);
    }
    if (access(cell_program_.c_str(), X_OK) != 0)
        fail_errno(unfit, format("run {} as user {}", cell_program_, user_.id));
}

} // namespace nsgx
