// What the published NestedSGX driver and its monitor do with a thread's registers and memory. Its numbers
// and layouts are written out here from that driver's interface, and share nothing with the SDK's.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

/// Something that the real driver would mistake, hang on or panic over.
struct Violation : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The thread was killed while it was stopped.
struct Gone {};

/// Each function is given a thread that ptrace has stopped.
class DriverModel {
public:
    static constexpr unsigned ioctl_type = 0xa4;

    /// Requests for `refused_call` fail with EIO.
    DriverModel(std::string device, unsigned refused_call)
        : device_(std::move(device)), refused_call_(refused_call) {}

    /// At an ioctl of that type. Returns false if it is for another file.
    bool serve_ioctl(pid_t thread, user_regs_struct &registers);
    /// At a `syscall` of a thread that is inside.
    void leave(pid_t thread, user_regs_struct &registers);

    bool is_inside(pid_t thread) const { return inside_.contains(thread); }
    void forget(pid_t thread);

    uint64_t entry_count() const { return entry_count_; }
    std::string summary() const;

private:
    struct Request {
        uint64_t rax, rcx, rdx, r8, r9;
    };
    struct Enclave {
        uint64_t size, base;
        std::vector<char> first_page;
        uint64_t added = 0, extended = 0;
    };

    void create(pid_t thread, const Request &request);
    Enclave &in_the_making(pid_t thread, const char *call);
    void initialise(pid_t thread, const Request &request);
    void remove(pid_t thread, const Request &request);
    void enter(pid_t thread, const Request &request, user_regs_struct &registers);
    void switch_vectors(pid_t thread, bool enters);

    std::string device_;
    unsigned refused_call_;
    std::set<pid_t> set_up_;              ///< processes
    std::map<pid_t, Enclave> unfinished_; ///< by the thread that is making it
    std::vector<Enclave> enclaves_;
    std::map<pid_t, uint64_t> inside_; ///< a thread's TCS
    uint32_t inner_mxcsr_ = 0x1f80;    ///< VMPL0 has one set of registers, whichever thread enters
    uint16_t inner_fcw_ = 0x37f;
    uint64_t entry_count_ = 0, created_ = 0, removed_ = 0;
};
