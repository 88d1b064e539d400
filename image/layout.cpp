#include "image/layout.hpp"

#include "image/records.hpp"
#include "support/error.hpp"

namespace nsgx {
namespace {

bool is_group(const nsgx_layout &item) {
    return (item.entry.id & NSGX_LAYOUT_GROUP) != 0;
}

/// Checks what EENTER would, as far as the TCS alone shows it.
void check_tcs(const nsgx_tcs &tcs, const Image &image) {
    const uint64_t range = image.range_size();
    const uint64_t ssa_size = uint64_t{tcs.nssa} * image.metadata.ssa_frame_pages * NSGX_PAGE_SIZE;
    if ((tcs.ossa | tcs.ofs_base | tcs.ogs_base) % NSGX_PAGE_SIZE != 0 || tcs.nssa == 0 ||
        !fits(tcs.ossa, ssa_size, range) || tcs.oentry >= range || tcs.ofs_base >= range ||
        tcs.ogs_base >= range)
        fail(SGX_ERROR_INVALID_METADATA, "a TCS has an offset that is unaligned or outside the enclave");
}

/// Makes the run's TCS from its template, whose offsets count from the TCS itself.
void add_thread(Image &image, PageRun &run) {
    if (run.size != NSGX_PAGE_SIZE || run.bytes.size() != sizeof(nsgx_tcs))
        fail(SGX_ERROR_INVALID_METADATA, "a TCS in the layout is not one page with a {}-byte template",
             sizeof(nsgx_tcs));
    nsgx_tcs tcs = *read_record<nsgx_tcs>(run.bytes);
    tcs.ossa += run.offset;
    tcs.ofs_base += run.offset;
    tcs.ogs_base += run.offset;
    run.bytes = bytes_of(tcs);

    Bytes &as_added = image.storage.emplace_back(sizeof tcs);
    read_content(run, 0, as_added);
    run.bytes = as_added;
    tcs = *read_record<nsgx_tcs>(as_added);
    check_tcs(tcs, image);
    if (run.present())
        image.threads.push_back({.offset = run.offset, .tcs = tcs});
}

void set_content(PageRun &run, const nsgx_layout_entry &entry, const MetadataBlock &block) {
    if (entry.content_offset == 0) {
        run.fill = run.extended() ? entry.content_size : 0;
        return;
    }
    if (entry.content_size > run.size)
        fail(SGX_ERROR_INVALID_METADATA, "a layout entry has more content than pages");
    // Quirk: Intel's loader measures ordinary pages that have content, whatever their attributes say.
    if (!run.is_tcs())
        run.attributes |= NSGX_PAGE_EEXTEND;
    if (run.extended())
        run.bytes = block.part({entry.content_offset, entry.content_size}, "page content");
}

void add_entry(Image &image, const MetadataBlock &block, const nsgx_layout_entry &entry, uint64_t shift) {
    if (entry.offset % NSGX_PAGE_SIZE != 0 || !fits(entry.offset, shift, image.metadata.enclave_size))
        fail(SGX_ERROR_INVALID_METADATA, "a layout entry at {:#x} is unaligned or outside the enclave",
             entry.offset);
    PageRun run = {.offset = entry.offset + shift,
                   .size = entry.page_count * NSGX_PAGE_SIZE,
                   .secinfo_flags = entry.secinfo_flags,
                   .layout_id = entry.id,
                   .attributes = entry.attributes};
    if (run.size == 0)
        return;
    if (run.secinfo_flags == 0)
        run.attributes &= ~(NSGX_PAGE_EADD | NSGX_PAGE_EEXTEND);

    if (run.added()) {
        set_content(run, entry, block);
        if (run.is_tcs())
            add_thread(image, run);
    } else if (image.uses_edmm && entry.id == NSGX_LAYOUT_TCS_DYN &&
               (entry.attributes & NSGX_PAGE_POST_ADD) != 0) {
        image.threads.push_back({.offset = run.offset, .dynamic = true});
    }
    image.runs.push_back(run);
}

void add_group(Image &image, const MetadataBlock &block, const nsgx_layout_group &group,
               std::span<const nsgx_layout> members) {
    if (group.step % NSGX_PAGE_SIZE != 0 || group.step > image.metadata.enclave_size)
        fail(SGX_ERROR_INVALID_METADATA, "a layout group has the impossible step {:#x}", group.step);
    // Each entry checks its shift, so this product stops growing long before it could overflow.
    for (uint64_t repeat = 1; repeat <= group.repeat_count; repeat++)
        for (const nsgx_layout &member : members) {
            if (is_group(member))
                fail(SGX_ERROR_INVALID_METADATA, "a layout group repeats another group");
            add_entry(image, block, member.entry, repeat * group.step);
        }
}

} // namespace

void add_layout(Image &image, const MetadataBlock &block) {
    const std::vector<nsgx_layout> table = block.layout();
    uint64_t expanded_count = image.runs.size();
    for (size_t index = 0; index < table.size(); index++) {
        const nsgx_layout &item = table[index];
        expanded_count += is_group(item) ? uint64_t{item.group.entry_count} * item.group.repeat_count : 1;
        if (expanded_count > image_limits::run_count)
            fail(SGX_ERROR_INVALID_METADATA, "the layout has over {} parts: too many threads",
                 image_limits::run_count);

        if (!is_group(item))
            add_entry(image, block, item.entry, 0);
        else if (const size_t count = item.group.entry_count; count != 0 && count <= index)
            add_group(image, block, item.group, std::span(table).subspan(index - count, count));
        else
            fail(SGX_ERROR_INVALID_METADATA, "a layout group repeats entries that do not exist");
    }
}

} // namespace nsgx
