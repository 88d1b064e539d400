#include "driver_model.hpp"

#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace {

enum Call : unsigned {
    ecreate = 1,
    eadd = 2,
    einit = 3,
    eenter = 4,
    eextend = 5,
    eremove = 6,
    set_up = 0x11
};

constexpr uint64_t sgx_protocol = 4, exit_call = 2, page_size = 4096, rubbish = 0xdead0000deadbeef;

struct Crossing {
    uint64_t rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, rip;
};

struct Secs {
    uint64_t size, base;
    uint32_t ssa_frame_pages, misc_select;
    char reserved[24];
    uint64_t flags, xfrm;
    char rest[page_size - 64];
};

void require(bool holds, const std::string &otherwise) {
    if (!holds)
        throw Violation(otherwise);
}

/// Like the kernel's copies, it respects the pages' protection.
template <typename T>
bool transfer(decltype(process_vm_readv) *direction, pid_t thread, uint64_t address, T &value) {
    const iovec here{&value, sizeof value}, there{reinterpret_cast<void *>(address), sizeof value};
    const ssize_t size = direction(thread, &here, 1, &there, 1, 0);
    if (size < 0 && errno == ESRCH)
        throw Gone();
    return size == sizeof value;
}

template <typename T>
T copy_in(pid_t thread, uint64_t address, const std::string &what) {
    T value;
    require(transfer(process_vm_readv, thread, address, value), what + " cannot be read whole");
    return value;
}

struct Page {
    char bytes[page_size];
};

/// Whatever the protection.
uint64_t peek(pid_t thread, uint64_t address) {
    errno = 0;
    const uint64_t word = ptrace(PTRACE_PEEKDATA, thread, address, nullptr);
    if (errno == ESRCH)
        throw Gone();
    return word;
}

pid_t process_of(pid_t thread) {
    std::ifstream status("/proc/" + std::to_string(thread) + "/status");
    pid_t process = 0;
    for (std::string word; status >> word && word != "Tgid:";)
        continue;
    status >> process;
    return process;
}

/// Nothing crosses but the nine registers, FS and GS.
void load(user_regs_struct &to, const Crossing &from, uint64_t fs, uint64_t gs) {
    to.r8 = to.r9 = to.r10 = to.r11 = to.r12 = to.r13 = to.r14 = to.r15 = rubbish;
    to.rax = from.rax;
    to.rbx = from.rbx;
    to.rcx = from.rcx;
    to.rdx = from.rdx;
    to.rsi = from.rsi;
    to.rdi = from.rdi;
    to.rbp = from.rbp;
    to.rsp = from.rsp;
    to.rip = from.rip;
    to.fs_base = fs;
    to.gs_base = gs;
}

} // namespace

bool DriverModel::serve_ioctl(pid_t thread, user_regs_struct &registers) {
    std::error_code error;
    if (std::filesystem::read_symlink(
            "/proc/" + std::to_string(thread) + "/fd/" + std::to_string(registers.rdi), error) != device_)
        return false;
    const unsigned call = _IOC_NR(registers.rsi);
    require(uint32_t(registers.rsi) == _IOWR(ioctl_type, call, Request),
            "an ioctl has the wrong direction or size");
    Request request = copy_in<Request>(thread, registers.rdx, "a request");
    require(request.rax == (sgx_protocol << 32 | call),
            "a request's RAX does not name the SGX protocol and its call");
    require(transfer(process_vm_writev, thread, registers.rdx, request), "a request is not writable");

    registers.orig_rax = -1;
    registers.rax = call == refused_call_ ? -EIO : 0;
    if (call == refused_call_)
        return true;
    switch (call) {
    case set_up:
        require(request.rcx == registers.fs_base, "the set-up does not pass the caller's FS");
        set_up_.insert(process_of(thread));
        break;
    case ecreate:
        create(thread, request);
        break;
    case eadd: {
        const auto page = copy_in<Page>(thread, request.rcx, "EADD's page");
        if (Enclave &enclave = in_the_making(thread, "EADD"); enclave.added++ == 0)
            enclave.first_page.assign(page.bytes, page.bytes + page_size);
        break;
    }
    case eextend: {
        Enclave &enclave = in_the_making(thread, "EEXTEND");
        require(++enclave.extended <= enclave.added, "EEXTEND has no page to extend");
        break;
    }
    case einit:
        initialise(thread, request);
        break;
    case eremove:
        remove(thread, request);
        break;
    case eenter:
        enter(thread, request, registers);
        break;
    default:
        throw Violation("call " + std::to_string(call) + " is not modelled");
    }
    return true;
}

void DriverModel::create(pid_t thread, const Request &request) {
    require(set_up_.contains(process_of(thread)), "ECREATE comes before the set-up of its process");
    require(unfinished_.empty(), "ECREATE comes while another enclave is getting its pages");
    const auto secs = copy_in<Secs>(thread, request.rcx, "the SECS");
    require(secs.size >= 2 * page_size && (secs.size & (secs.size - 1)) == 0 && secs.base % secs.size == 0,
            "the SECS has a bad size or base");
    require(secs.ssa_frame_pages != 0 && (secs.flags & 5) == 4 && (secs.xfrm & 3) == 3,
            "the SECS is not that of a 64-bit enclave which awaits EINIT");
    unfinished_[thread] = {secs.size, secs.base, {}};
    created_++;
}

DriverModel::Enclave &DriverModel::in_the_making(pid_t thread, const char *call) {
    require(unfinished_.contains(thread), std::string(call) + " does not follow ECREATE");
    return unfinished_[thread];
}

void DriverModel::initialise(pid_t thread, const Request &request) {
    struct Operands {
        uint64_t secs, sigstruct;
    };
    struct Sigstruct {
        uint64_t header, rest[225];
    };
    const Enclave &enclave = in_the_making(thread, "EINIT");
    const auto operands = copy_in<Operands>(thread, request.rcx, "EINIT's operands");
    require(copy_in<Secs>(thread, operands.secs, "EINIT's SECS").base == enclave.base,
            "EINIT names another SECS");
    require(copy_in<Sigstruct>(thread, operands.sigstruct, "the SIGSTRUCT").header == 0xe100000006,
            "EINIT has no SIGSTRUCT");
    require(enclave.added != 0 && enclave.extended != 0, "EINIT comes before any page");
    enclaves_.push_back(enclave);
    unfinished_.erase(thread);
}

void DriverModel::remove(pid_t thread, const Request &request) {
    const uint64_t base = copy_in<Secs>(thread, request.rcx, "EREMOVE's SECS").base;
    removed_++;
    if (unfinished_.erase(thread) != 0)
        return;
    const auto found = std::ranges::find(enclaves_, base, &Enclave::base);
    require(found != enclaves_.end(), "EREMOVE names no enclave");
    enclaves_.erase(found);
}

void DriverModel::enter(pid_t thread, const Request &request, user_regs_struct &registers) {
    const auto crossing = copy_in<Crossing>(thread, request.rcx, "EENTER's registers");
    const uint64_t tcs = request.rdx;
    // The latest first, since a process that ends leaves its enclaves in the list.
    const auto enclave = std::find_if(enclaves_.rbegin(), enclaves_.rend(),
                                      [&](const Enclave &known) { return tcs - known.base < known.size; });
    require(enclave != enclaves_.rend() && tcs % page_size == 0 && crossing.rbx == tcs,
            "EENTER names no TCS of an initialised enclave");
    require(std::ranges::none_of(inside_, [&](const auto &other) { return other.second == tcs; }),
            "EENTER names a TCS that is in use");
    const auto is_inside = [&](uint64_t address) { return address - enclave->base < enclave->size; };
    require(is_inside(request.r8) && is_inside(request.r9), "EENTER's FS or GS lies outside the enclave");
    require(request.r8 == registers.fs_base && request.r9 == registers.gs_base,
            "the caller has not loaded EENTER's FS and GS");
    // The driver takes any RIP. Within the enclave, SGX's rules apply.
    if (is_inside(crossing.rip)) {
        const auto field = [&](uint64_t offset) { return enclave->base + peek(thread, tcs + offset); };
        require(crossing.rip == field(32) && request.r8 == field(48) && request.r9 == field(56) &&
                    crossing.rax == 0,
                "EENTER's entry point, FS, GS or CSSA is not the TCS's");
        require(!is_inside(crossing.rsp), "EENTER's stack lies inside the enclave");
    }
    if (Page page; !enclave->first_page.empty() && transfer(process_vm_readv, thread, enclave->base, page)) {
        require(std::ranges::equal(page.bytes, enclave->first_page),
                "the enclave's first page is not the first that was added");
        enclave->first_page.clear();
    }

    load(registers, crossing, request.r8, request.r9);
    switch_vectors(thread, true);
    inside_[thread] = tcs;
    entry_count_++;
}

void DriverModel::leave(pid_t thread, user_regs_struct &registers) {
    require(registers.rdi == exit_call, "the enclave made a system call that is not the exit, with RAX " +
                                            std::to_string(registers.orig_rax));
    const auto crossing = copy_in<Crossing>(thread, registers.rsi, "the exit's registers");
    load(registers, crossing, registers.rdx, registers.rbx);
    // As SYSRET needs them.
    registers.r13 = crossing.rcx;
    registers.rcx = crossing.rip;
    registers.r11 = registers.eflags;
    registers.orig_rax = -1;
    switch_vectors(thread, false);
    inside_.erase(thread);
}

void DriverModel::switch_vectors(pid_t thread, bool enters) {
    user_fpregs_struct vectors{};
    if (ptrace(PTRACE_GETFPREGS, thread, nullptr, &vectors) != 0)
        throw Gone();
    std::memset(vectors.xmm_space, 0xa5, sizeof vectors.xmm_space);
    if (enters) {
        vectors.mxcsr = inner_mxcsr_;
        vectors.cwd = inner_fcw_;
    } else {
        inner_mxcsr_ = vectors.mxcsr;
        inner_fcw_ = vectors.cwd;
    }
    ptrace(PTRACE_SETFPREGS, thread, nullptr, &vectors);
}

void DriverModel::forget(pid_t thread) {
    inside_.erase(thread);
    unfinished_.erase(thread);
    set_up_.erase(thread);
}

std::string DriverModel::summary() const {
    return std::to_string(created_) + " created, " + std::to_string(removed_) + " removed, " +
           std::to_string(entry_count_) + " entries";
}
