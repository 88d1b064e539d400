// nsgx-backtrace: unwinds and names the stack of a crashed debug enclave, for libsgx_urts. See
// abi/backtrace.h.
#include "abi/backtrace.h"
#include "support/error.hpp"
#include "support/mapping.hpp"
#include "support/socket.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/mman.h>

#include <array>
#include <csignal>
#include <cstring>
#include <memory>

namespace nsgx {
namespace {

constexpr int image_fd = 3, snapshot_fd = 4, answer_fd = 5;
constexpr size_t max_frames = 32;

struct Unwinding {
    bool read(uint64_t address, uint64_t &word) const {
        const uint64_t offset = address - snapshot.stack_address;
        if (!fits(offset, sizeof word, stack.size()))
            return false;
        std::memcpy(&word, &stack[offset], sizeof word);
        return true;
    }

    nsgx_stack_snapshot snapshot{};
    ByteView stack;
    std::vector<Dwarf_Addr> calls;
};

constexpr Dwfl_Thread_Callbacks thread_callbacks = {
    .next_thread = [](Dwfl *, void *unwinding, void **thread) -> pid_t {
        return std::exchange(*thread, unwinding) ? 0 : 1;
    },
    .get_thread = nullptr,
    .memory_read =
        [](Dwfl *, Dwarf_Addr address, Dwarf_Word *word, void *argument) {
            return static_cast<const Unwinding *>(argument)->read(address, *word);
        },
    .set_initial_registers =
        [](Dwfl_Thread *thread, void *argument) {
            const nsgx_registers &at = static_cast<const Unwinding *>(argument)->snapshot.registers;
            const Dwarf_Word in_dwarf_order[] = {at.rax, at.rdx, at.rcx, at.rbx, at.rsi, at.rdi,
                                                 at.rbp, at.rsp, at.r8,  at.r9,  at.r10, at.r11,
                                                 at.r12, at.r13, at.r14, at.r15, at.rip};
            return dwfl_thread_state_registers(thread, 0, std::size(in_dwarf_order), in_dwarf_order);
        },
    .detach = nullptr,
    .thread_detach = nullptr,
};

int collect_frame(Dwfl_Frame *frame, void *argument) {
    auto &calls = static_cast<Unwinding *>(argument)->calls;
    Dwarf_Addr address = 0;
    bool is_exact = false;
    if (!dwfl_frame_pc(frame, &address, &is_exact))
        return DWARF_CB_ABORT;
    // A return address may already belong to the next line, or the next function.
    calls.push_back(is_exact ? address : address - 1);
    return calls.size() <= max_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
}

std::string demangled(const char *name) {
    const std::unique_ptr<char, decltype(&free)> plain(
        std::string_view(name).starts_with("_Z") ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr)
                                                 : nullptr,
        free);
    return plain ? plain.get() : name;
}

/// Searches the units, since libdw's own look-up needs .debug_aranges, which Clang leaves out.
Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr &bias) {
    Dwarf_Die *unit = dwfl_module_nextcu(module, nullptr, &bias);
    while (unit && dwarf_haspc(unit, address - bias) != 1)
        unit = dwfl_module_nextcu(module, unit, &bias);
    return unit;
}

/// The innermost function that was inlined at that address of the unit's, if any.
const char *inlined_function(Dwarf_Die *unit, Dwarf_Addr address) {
    Dwarf_Die *scopes = nullptr;
    const int count = dwarf_getscopes(unit, address, &scopes);
    const std::unique_ptr<Dwarf_Die, decltype(&free)> owned(scopes, free);
    for (int index = 0; index < count; index++)
        if (dwarf_tag(&scopes[index]) == DW_TAG_inlined_subroutine)
            return dwarf_diename(&scopes[index]);
    return nullptr;
}

std::string describe_frame(Dwfl_Module *module, uint64_t base, Dwarf_Addr address) {
    const char *symbol = dwfl_module_addrname(module, address);
    std::string text = symbol ? demangled(symbol) : format("offset {:#x}", address - base);
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = unit_at(module, address, bias);
    if (!unit)
        return text;
    if (const char *inlined = inlined_function(unit, address - bias))
        text = format("{}, inlined in {}", inlined, text);
    int number = 0;
    if (Dwarf_Line *line = dwarf_getsrc_die(unit, address - bias); line && dwarf_lineno(line, &number) == 0)
        if (const char *file = dwarf_linesrc(line, nullptr, nullptr))
            text += format(" at {}:{}", file, number);
    return text;
}

std::string backtrace() {
    const Mapping input(0, lseek(snapshot_fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, snapshot_fd, 0,
                        "read the snapshot");
    Unwinding unwinding;
    if (input.size() < sizeof unwinding.snapshot)
        fail(SGX_ERROR_UNEXPECTED, "the snapshot is truncated");
    std::memcpy(&unwinding.snapshot, input.data(), sizeof unwinding.snapshot);
    unwinding.stack = input.bytes().subspan(sizeof unwinding.snapshot);

    // Only the image itself is read: no separate debug file, and so no server, is consulted.
    Dwfl_Callbacks callbacks{};
    callbacks.find_debuginfo = [](Dwfl_Module *, void **, const char *, Dwarf_Addr, const char *,
                                  const char *, GElf_Word, char **) { return -1; };
    const uint64_t base = unwinding.snapshot.image_address;
    const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&callbacks), dwfl_end);
    Dwfl_Module *module = dwfl_report_elf(session.get(), "enclave", "enclave", image_fd, base, false);
    if (!module || dwfl_report_end(session.get(), nullptr, nullptr) != 0 ||
        !dwfl_attach_state(session.get(), nullptr, 1, &thread_callbacks, &unwinding))
        fail(SGX_ERROR_UNEXPECTED, "{}", dwfl_errmsg(-1));

    // A call through a bad pointer has no frame of its own yet: start from its return address.
    nsgx_registers &registers = unwinding.snapshot.registers;
    if (dwfl_addrmodule(session.get(), registers.rip) != module &&
        unwinding.read(registers.rsp, registers.rip))
        registers.rsp += sizeof registers.rip;
    dwfl_getthread_frames(session.get(), 1, collect_frame, &unwinding);

    std::string text;
    for (size_t index = 0; index < unwinding.calls.size(); index++) {
        if (dwfl_addrmodule(session.get(), unwinding.calls[index]) != module)
            break;
        text += index < max_frames
                    ? format("\n  #{} {}", index, describe_frame(module, base, unwinding.calls[index]))
                    : "\n  ...";
    }
    return text;
}

} // namespace
} // namespace nsgx

int main() {
    // The app waits for us, and damaged debug information must not keep it waiting.
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    signal(SIGALRM, SIG_DFL);
    alarm(20);

    try {
        std::array<char, NSGX_BACKTRACE_TEXT_SIZE> answer{};
        nsgx::backtrace().copy(answer.data(), answer.size() - 1);
        return nsgx::send_message(nsgx::Descriptor(nsgx::answer_fd), nsgx::bytes_of(answer)) ? 0 : 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "nsgx-backtrace, which only libsgx_urts should run: %s\n", error.what());
        return 1;
    }
}
