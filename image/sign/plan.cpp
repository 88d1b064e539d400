#include "image/sign/plan.hpp"

#include "image/image.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace nsgx {
namespace {

using Entries = std::vector<nsgx_layout_entry>;

constexpr uint64_t read_write = NSGX_SECINFO_REG | NSGX_SECINFO_R | NSGX_SECINFO_W;
constexpr uint16_t measured = NSGX_PAGE_EADD | NSGX_PAGE_EEXTEND;
constexpr uint16_t trimmable = NSGX_PAGE_POST_ADD | NSGX_PAGE_POST_REMOVE;
constexpr uint64_t guard_size = 64 << 10;
constexpr uint32_t stack_fill = 0xcccccccc;

[[noreturn]] void fail_too_large() {
    fail(SGX_ERROR_INVALID_PARAMETER, "the heap, stacks and reserved memory need over {} TiB of addresses",
         image_limits::enclave_size >> 40);
}

nsgx_layout_entry make_entry(uint16_t id, uint64_t size, uint16_t attributes = 0, uint64_t flags = 0,
                             nsgx_directory content = {}) {
    if (size >= image_limits::enclave_size)
        fail_too_large();
    return {.id = id,
            .attributes = attributes,
            .page_count = static_cast<uint32_t>(size / NSGX_PAGE_SIZE),
            .offset = 0,
            .content_size = content.size,
            .content_offset = content.offset,
            .secinfo_flags = flags};
}

uint64_t size_of(const Entries &entries) {
    uint64_t size = 0;
    for (const nsgx_layout_entry &entry : entries)
        size += entry.page_count * NSGX_PAGE_SIZE;
    return size;
}

/// The MIN, INIT and MAX parts, whose ids are consecutive. MIN is listed even when it is empty.
Entries region_entries(uint16_t min_id, RegionSizes sizes, uint64_t loaded_flags) {
    Entries entries = {make_entry(min_id, sizes.min, NSGX_PAGE_EADD, loaded_flags)};
    if (sizes.init > sizes.min)
        entries.push_back(
            make_entry(min_id + 1, sizes.init - sizes.min, NSGX_PAGE_EADD | trimmable, loaded_flags));
    if (sizes.max > sizes.init)
        entries.push_back(make_entry(min_id + 2, sizes.max - sizes.init, NSGX_PAGE_POST_ADD, read_write));
    return entries;
}

Entries thread_entries(const Config &config, uint32_t ssa_frame_pages, uint64_t tls_size,
                       nsgx_directory tcs_template) {
    const nsgx_layout_entry guard = make_entry(NSGX_LAYOUT_GUARD, guard_size);
    const nsgx_directory fill = {.offset = 0, .size = stack_fill};
    Entries entries = {
        guard,
        make_entry(NSGX_LAYOUT_STACK_MAX, config.stack_max - config.stack_min, measured | NSGX_PAGE_GROW_DOWN,
                   read_write, fill),
        make_entry(NSGX_LAYOUT_STACK_MIN, config.stack_min, measured, read_write, fill),
        guard,
        make_entry(NSGX_LAYOUT_TCS, NSGX_PAGE_SIZE, measured, NSGX_SECINFO_TCS, tcs_template),
        make_entry(NSGX_LAYOUT_SSA, ssa_frame_count * ssa_frame_pages * NSGX_PAGE_SIZE, measured, read_write),
        guard,
        make_entry(NSGX_LAYOUT_TD, align_up(tls_size, NSGX_PAGE_SIZE) + NSGX_PAGE_SIZE, measured, read_write),
    };
    std::erase_if(entries, [](const nsgx_layout_entry &entry) { return entry.page_count == 0; });
    return entries;
}

enum class ThreadKind {
    utility,   ///< the first, which initialises the enclave
    removable, ///< measured, so that the static layout can keep it
    on_demand
};

Entries thread_of_kind(Entries entries, ThreadKind kind) {
    for (nsgx_layout_entry &entry : entries) {
        const bool grows = entry.id == NSGX_LAYOUT_STACK_MAX;
        if (entry.id == NSGX_LAYOUT_GUARD)
            continue;
        if (kind == ThreadKind::utility && grows)
            entry.attributes |= trimmable;
        if (kind == ThreadKind::removable)
            entry.attributes |= NSGX_PAGE_EREMOVE;
        if (kind == ThreadKind::on_demand) {
            entry.id += NSGX_LAYOUT_TCS_DYN - NSGX_LAYOUT_TCS;
            entry.attributes = NSGX_PAGE_POST_ADD | (grows ? NSGX_PAGE_GROW_DOWN : NSGX_PAGE_DYN_THREAD);
        }
    }
    return entries;
}

nsgx_layout repeat(uint16_t id, const Entries &entries, uint64_t repeat_count) {
    return {.group = {.id = id,
                      .entry_count = static_cast<uint16_t>(entries.size()),
                      .repeat_count = static_cast<uint32_t>(repeat_count),
                      .step = size_of(entries),
                      .reserved = {}}};
}

/// Gives entries their offsets, one after the other.
struct TableBuilder {
    uint64_t end;
    std::vector<nsgx_layout> table = {};

    void place(const Entries &entries, uint64_t count = 1, uint16_t group_id = NSGX_LAYOUT_THREAD_GROUP) {
        if (count == 0)
            return;
        if (end > image_limits::enclave_size || size_of(entries) > (image_limits::enclave_size - end) / count)
            fail_too_large();
        for (nsgx_layout_entry entry : entries) {
            entry.offset = end;
            end += entry.page_count * NSGX_PAGE_SIZE;
            table.push_back({.entry = entry});
        }
        if (count > 1)
            table.push_back(repeat(group_id, entries, count - 1));
        end += (count - 1) * size_of(entries);
    }
};

struct ThreadCounts {
    uint64_t pooled;
    uint64_t removable;
    uint64_t on_demand;
};

ThreadCounts count_threads(const Config &config) {
    const uint64_t pooled = config.pooled_thread_count();
    // Quirk: once any thread is made on demand, the utility thread no longer counts towards TCSMaxNum.
    const uint64_t on_demand = config.tcs_max_count > 1 + pooled ? config.tcs_max_count - pooled : 0;
    return {pooled, config.tcs_count - 1 - pooled, on_demand};
}

/// Intel's memory manager keeps a record for each range, and a bitmap for each that can hold pages.
constexpr uint64_t range_record_size = 80;

uint64_t bookkeeping_for_pages(uint64_t page_count) {
    constexpr uint64_t bitmap_record_size = 32;
    constexpr uint64_t allocation_header = 8;
    const uint64_t bitmap_size = std::max<uint64_t>(align_up(page_count, 64) / 8, 8);
    return range_record_size + bitmap_record_size + allocation_header + bitmap_size;
}

uint64_t bookkeeping_for(const Entries &entries) {
    uint64_t size = 0;
    for (const nsgx_layout_entry &entry : entries)
        size += entry.id == NSGX_LAYOUT_GUARD ? range_record_size : bookkeeping_for_pages(entry.page_count);
    return size;
}

/// The room that the memory manager takes from the user region.
uint64_t edmm_overhead(const Config &config, const ElfFile &elf, const Entries &heap, const Entries &reserved,
                       const Entries &thread) {
    constexpr uint64_t user_bytes_per_byte = 32 << 10;
    constexpr uint64_t arena_header = 32;
    constexpr uint64_t arena_unit = 64 << 10;

    const ThreadCounts counts = count_threads(config);
    uint64_t size = arena_header + range_record_size + bookkeeping_for(heap) + bookkeeping_for(reserved);
    size += (1 + counts.pooled + counts.on_demand) * bookkeeping_for(thread);
    size += (1 + counts.removable) * thread.size() * range_record_size;
    for (const Elf64_Phdr &segment : elf.segments())
        if (segment.p_type == PT_LOAD)
            size += bookkeeping_for_pages(align_up(segment.p_memsz, NSGX_PAGE_SIZE) / NSGX_PAGE_SIZE);
    if (config.user_region_size != 0)
        size +=
            align_up(std::max<uint64_t>(config.user_region_size / user_bytes_per_byte, 1), NSGX_PAGE_SIZE);
    return align_up(size, arena_unit);
}

uint64_t tls_size_of(const ElfFile &elf) {
    const Elf64_Phdr tls = elf.find_segment(PT_TLS).value_or(Elf64_Phdr{});
    const uint64_t alignment = std::max<uint64_t>(tls.p_align, 1);
    if (!std::has_single_bit(alignment) || std::max(alignment, tls.p_memsz) > image_limits::enclave_size)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the TLS segment has an impossible size or alignment");
    return align_up(tls.p_memsz, alignment);
}

bool is_reserved_memory(const nsgx_layout &item) {
    return item.entry.id >= NSGX_LAYOUT_RSRV_MIN && item.entry.id <= NSGX_LAYOUT_RSRV_MAX;
}

/// Without dynamic memory, all TCSNum threads are copies of the first, and nothing grows.
std::vector<nsgx_layout> static_table_from(std::vector<nsgx_layout> table, size_t utility_end,
                                           const nsgx_layout &other_threads) {
    // Quirk: the tail is kept whole when it is empty or starts with reserved memory.
    if (utility_end < table.size() && !is_reserved_memory(table[utility_end])) {
        table[utility_end] = other_threads;
        const auto tail = table.begin() + utility_end + 1;
        table.erase(std::remove_if(tail, table.end(), std::not_fn(is_reserved_memory)), table.end());
    }
    for (nsgx_layout &item : table) {
        if (item.entry.id == NSGX_LAYOUT_HEAP_MAX || item.entry.id == NSGX_LAYOUT_RSRV_MAX)
            item.entry.secinfo_flags = 0;
        if (item.entry.id != NSGX_LAYOUT_THREAD_GROUP && item.entry.id != NSGX_LAYOUT_USER_REGION)
            item.entry.attributes &= ~NSGX_PAGE_POST_ADD;
    }
    return table;
}

} // namespace

nsgx_layout_entry LayoutPlan::find(uint16_t id) const {
    const auto found = std::ranges::find(table, id, [](const nsgx_layout &item) { return item.entry.id; });
    return found == table.end() ? nsgx_layout_entry{} : found->entry;
}

LayoutPlan plan_layout(const Config &config, const ElfFile &elf, uint32_t ssa_frame_pages,
                       nsgx_directory tcs_template) {
    LayoutPlan plan;
    plan.tls_size = tls_size_of(elf);
    const Entries heap = region_entries(NSGX_LAYOUT_HEAP_MIN, config.heap, read_write);
    const Entries reserved = region_entries(NSGX_LAYOUT_RSRV_MIN, config.reserved,
                                            read_write | (config.reserved_executable ? NSGX_SECINFO_X : 0));
    const Entries thread = thread_entries(config, ssa_frame_pages, plan.tls_size, tcs_template);
    const ThreadCounts counts = count_threads(config);

    TableBuilder builder = {.end = align_up(elf.loaded_size(), NSGX_PAGE_SIZE)};
    builder.place(heap);
    builder.place(thread_of_kind(thread, ThreadKind::utility));
    const size_t utility_end = builder.table.size();
    builder.place(thread, counts.pooled);
    builder.place(thread_of_kind(thread, ThreadKind::removable), counts.removable);
    builder.place(thread_of_kind(thread, ThreadKind::on_demand), counts.on_demand,
                  NSGX_LAYOUT_THREAD_GROUP_DYN);
    if (config.reserved.max != 0)
        builder.place(reserved);
    if (config.has_dynamic_block()) {
        plan.edmm_overhead = edmm_overhead(config, elf, heap, reserved, thread);
        const uint64_t size = config.user_region_size + plan.edmm_overhead + guard_size;
        builder.place({make_entry(NSGX_LAYOUT_USER_REGION, size, NSGX_PAGE_POST_ADD, read_write)});
    }

    plan.enclave_size = std::bit_ceil(builder.end);
    if (builder.end < plan.enclave_size)
        builder.place({make_entry(NSGX_LAYOUT_GUARD, plan.enclave_size - builder.end)});
    plan.table = builder.table;
    plan.static_table = static_table_from(builder.table, utility_end,
                                          repeat(NSGX_LAYOUT_THREAD_GROUP, thread, config.tcs_count - 1));
    return plan;
}

} // namespace nsgx
