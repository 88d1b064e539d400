#include "urts/crash_report.hpp"

#include "abi/backtrace.h"
#include "image/image.hpp"
#include "image/records.hpp"
#include "support/error.hpp"
#include "support/socket.hpp"
#include "urts/keeper.hpp"
#include "urts/settings.hpp"

#include <sys/mman.h>

#include <cstring>

namespace nsgx {
namespace {

constexpr size_t max_stack_size = 256 << 10;

std::string describe_page_fault(const Cell &cell, const nsgx_fault &fault) {
    const char *access = fault.error_code & NSGX_FAULT_FETCH   ? "jump to"
                         : fault.error_code & NSGX_FAULT_WRITE ? "write to"
                                                               : "read of";
    if (fault.address < 0x10000)
        return format("null pointer: {} {:#x}", access, fault.address);
    if (overlap({fault.address, 1}, cell.placement().range()))
        return format("{} enclave memory at offset {:#x}, which does not allow it", access,
                      fault.address - cell.placement().image().address);
    if (fault.error_code & NSGX_FAULT_FETCH)
        return format("jump to {:#x}, outside the enclave", fault.address);
    if (overlap({fault.address, 1}, cell.placement().area_range()))
        return format("{} {:#x}, beyond the marshalling buffer: an OCALL's arguments are too large", access,
                      fault.address);
    return format("{} app memory at {:#x}, which {}", access, fault.address,
                  cell.confines_enclave() ? "NSGX_HOST_MEMORY=none refuses"
                                          : "the app could not make either");
}

std::string describe_cause(Cell &cell, const nsgx_crash &crash, nsgx_range stack, const char *stack_setting) {
    if (const size_t size = strnlen(crash.cause.text, sizeof crash.cause.text); size != 0)
        return {crash.cause.text, size};

    const uint64_t rsp = crash.registers.rsp;
    const bool is_page_fault = crash.fault.vector == NSGX_VECTOR_PF;
    if (is_page_fault &&
        ((crash.fault.address < stack.address && stack.address - crash.fault.address <= NSGX_GAP_SIZE) ||
         (rsp < stack.address && overlap({rsp, 1}, cell.placement().range()))))
        return format("stack overflow; raise {}, now {:#x}", stack_setting, stack.size);

    switch (crash.fault.vector) {
    case NSGX_VECTOR_PF:
        return describe_page_fault(cell, crash.fault);
    case NSGX_VECTOR_UD: {
        const Bytes code = cell.debug_read(crash.registers.rip, 2);
        if (code == Bytes{0x0f, 0x05} || code == Bytes{0xcd, 0x80})
            return format("system call {}, which an enclave cannot make", crash.registers.rax);
        return code == Bytes{0x0f, 0x0b} ? "abort or trap (ud2)" : "illegal instruction";
    }
    case NSGX_VECTOR_DE:
        return "integer division by zero, or overflow";
    case NSGX_VECTOR_BP:
        return "breakpoint (int3)";
    case NSGX_VECTOR_GP:
        return "general protection fault: a wild or misaligned pointer, or a forbidden instruction";
    case NSGX_VECTOR_MF:
    case NSGX_VECTOR_XM:
        return "floating-point exception";
    default:
        return format("processor exception {}", crash.fault.vector);
    }
}

/// A program's thread runs on a stack from the heap, which its thread data then names.
std::optional<nsgx_range> heap_stack_of(const Image &image, Cell &cell, uint64_t tcs_address) {
    const uint64_t base = cell.placement().image().address;
    const auto run = std::ranges::find_if(image.runs, [&](const PageRun &pages) {
        return (pages.layout_id == NSGX_LAYOUT_TD || pages.layout_id == NSGX_LAYOUT_TD_DYN) &&
               base + pages.offset > tcs_address;
    });
    if (run == image.runs.end())
        return std::nullopt;
    const auto data = read_record<nsgx_thread_data>(
        cell.debug_read(base + run->offset + run->size - NSGX_PAGE_SIZE, sizeof(nsgx_thread_data)));
    if (!data || data->stack_limit < base || data->stack_base > stack_of(image, base, tcs_address).address)
        return std::nullopt;
    return nsgx_range{data->stack_limit, data->stack_base - data->stack_limit};
}

/// Reading DWARF takes a library that urts may not link, so a program of the SDK does it.
std::string symbolise(const Descriptor &image, const nsgx_stack_snapshot &snapshot, ByteView stack) {
    const Descriptor input = memory_file("nsgx-stack", 0);
    write_at(input, 0, bytes_of(snapshot));
    write_at(input, sizeof snapshot, stack);

    auto [ours, theirs] = socket_pair();
    const Keeper helper({find_sdk_program("nsgx-backtrace")}, {}, {image.get(), input.get(), theirs.get()});
    theirs.reset();
    std::array<char, NSGX_BACKTRACE_TEXT_SIZE> text{};
    if (!receive_message(ours, text))
        fail(SGX_ERROR_UNEXPECTED, "nsgx-backtrace gave no answer");
    return {text.data(), strnlen(text.data(), text.size())};
}

} // namespace

nsgx_range stack_of(const Image &image, uint64_t image_address, uint64_t tcs_address) {
    nsgx_range stack{};
    for (const PageRun &run : image.runs) {
        const uint64_t address = image_address + run.offset;
        const bool is_stack =
            run.layout_id == NSGX_LAYOUT_STACK_MAX || run.layout_id == NSGX_LAYOUT_STACK_MIN ||
            run.layout_id == NSGX_LAYOUT_STACK_DYN_MAX || run.layout_id == NSGX_LAYOUT_STACK_DYN_MIN;
        if (is_stack && address < tcs_address)
            stack = address == stack.address + stack.size ? nsgx_range{stack.address, stack.size + run.size}
                                                          : nsgx_range{address, run.size};
    }
    return stack;
}

std::string describe_crash(const std::string &name, ByteView file, Cell &cell, uint64_t tcs_address,
                           const nsgx_crash &crash) {
    const uint64_t base = cell.placement().image().address;
    // A private copy, made by the kernel: a rebuild may have truncated the file since it was mapped.
    const Descriptor copy = memory_file("nsgx-image", 0);
    write_at(copy, 0, file);
    const Mapping image(0, file.size(), PROT_READ, MAP_PRIVATE, copy.get(), 0, "read the enclave's file");

    const Image layout = load_image(image.bytes(), true);
    const std::optional<nsgx_range> heap_stack = heap_stack_of(layout, cell, tcs_address);
    const nsgx_range stack = heap_stack.value_or(stack_of(layout, base, tcs_address));
    const char *setting = heap_stack ? "--nsgx-stack, or the thread's own stack size" : "<StackMaxSize>";
    std::string text = format("{} crashed: {}", name, describe_cause(cell, crash, stack, setting));
    if (crash.cause.failed_allocation != 0)
        text += format("\n  before that, the heap had no room for {} bytes; raise <HeapMaxSize>",
                       crash.cause.failed_allocation);

    const uint64_t rsp = crash.registers.rsp;
    const nsgx_stack_snapshot snapshot{
        base, rsp < stack.address && stack.address - rsp < stack.size + NSGX_GAP_SIZE ? stack.address : rsp,
        crash.registers};
    try {
        return text + symbolise(copy, snapshot, cell.debug_read(snapshot.stack_address, max_stack_size));
    } catch (const Error &error) {
        return text + format("\n  at offset {:#x} (no stack: {})", crash.registers.rip - base, error.what());
    }
}

} // namespace nsgx
