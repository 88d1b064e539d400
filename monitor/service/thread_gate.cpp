#include "monitor/service/thread_gate.hpp"

#include "abi/monitor.h"
#include "abi/thread_flags.h"
#include "support/error.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>

namespace nsgx {

ThreadGate::ThreadGate(Account &account) : threads_(account, Resource::threads, 1) {
    // The cell's own filter kills for any other flags or architecture. The C library never uses these
    // flags, so this thread does not wait for itself.
    sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_clone, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CELL_THREAD_FLAGS, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog program{std::size(rules), rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        listener_ = Descriptor(static_cast<int>(
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program)));
    if (!listener_)
        fail_errno(SGX_ERROR_NO_DEVICE, "install the seccomp listener that counts the enclave's threads");
}

void ThreadGate::answer() {
    // Either step fails if a signal has interrupted the call, which then comes again.
    seccomp_notif request{};
    if (ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return;
    const uint64_t before = threads_.amount();
    seccomp_notif_resp response{};
    response.id = request.id;
    if (threads_.try_set(before + 1))
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else
        response.error = -NSGX_THREAD_LIMIT_ERROR;
    if (ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &response) != 0)
        threads_.set(before);
}

} // namespace nsgx
