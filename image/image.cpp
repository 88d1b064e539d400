#include "image/image.hpp"

#include "image/layout.hpp"
#include "image/metadata.hpp"
#include "image/records.hpp"
#include "image/segments.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <bit>

namespace nsgx {
namespace {

void check_header(const nsgx_metadata &metadata) {
    if (metadata.tcs_policy > NSGX_TCS_POLICY_UNBIND)
        fail(SGX_ERROR_INVALID_METADATA, "the metadata has the unknown TCS policy {}", metadata.tcs_policy);
    if (metadata.ssa_frame_pages == 0 || metadata.ssa_frame_pages > image_limits::ssa_frame_pages)
        fail(SGX_ERROR_INVALID_METADATA, "an SSA frame has {} pages, not 1 to {}", metadata.ssa_frame_pages,
             image_limits::ssa_frame_pages);
    if (!std::has_single_bit(metadata.enclave_size) || metadata.enclave_size > image_limits::enclave_size)
        fail(SGX_ERROR_INVALID_METADATA, "the enclave's size, {:#x}, is not a power of two up to {:#x}",
             metadata.enclave_size, image_limits::enclave_size);
}

void check_runs(const Image &image) {
    std::vector<std::pair<uint64_t, uint64_t>> ranges;
    uint64_t added_size = 0;
    uint64_t extended_size = 0;
    for (const PageRun &run : image.runs) {
        if (!fits(run.offset, run.size, image.metadata.enclave_size))
            fail(SGX_ERROR_INVALID_METADATA, "the pages at {:#x} run past the enclave's end", run.offset);
        if (run.added() && !can_be_added(run.secinfo_flags))
            fail(SGX_ERROR_INVALID_METADATA, "the pages at {:#x} have the impossible flags {:#x}", run.offset,
                 run.secinfo_flags);
        ranges.emplace_back(run.offset, run.end());
        added_size += run.added() ? run.size : 0;
        extended_size += run.extended() ? run.size : 0;
    }

    std::ranges::sort(ranges);
    const auto overlap = std::ranges::adjacent_find(
        ranges, [](const auto &lower, const auto &higher) { return lower.second > higher.first; });
    if (overlap != ranges.end())
        fail(SGX_ERROR_INVALID_METADATA, "two parts of the enclave overlap at {:#x}", overlap[1].first);
    // This ties the image's base, and so its notes, to the measurement. Within an ELRANGE, a file could
    // otherwise claim a lower base and shift every offset to match.
    if (!image.read_measured(0, NSGX_PAGE_SIZE))
        fail(SGX_ERROR_INVALID_ENCLAVE, "the enclave has no segment at address 0");
    if (added_size > image_limits::added_size || extended_size > image_limits::extended_size)
        fail(SGX_ERROR_OUT_OF_EPC, "the enclave loads {} MiB and measures {} MiB; the limits are {} and {}",
             added_size >> 20, extended_size >> 20, image_limits::added_size >> 20,
             image_limits::extended_size >> 20);
}

} // namespace

Image lay_out_image(ElfFile file, ByteView block_bytes) {
    const MetadataBlock block(block_bytes);
    check_header(block.header());

    Image image(std::move(file));
    image.metadata = block.header();
    image.elrange = block.elrange();
    image.uses_edmm = block.generation() == NSGX_METADATA_DYNAMIC >> 32;
    image.sdk_version = image.uses_edmm ? NSGX_SDK_VERSION_3_0 : NSGX_SDK_VERSION_1_5;
    image.encrypted = image.elf.find_section(".pcltbl").has_value();
    add_segments(image, block);
    add_layout(image, block);
    check_runs(image);
    return image;
}

Image load_image(ByteView file, bool platform_has_edmm) {
    ElfFile elf(file);
    const ByteView room = metadata_room(elf);
    check_self_contained(elf);
    if (elf.find_symbol("g_global_data_sim"))
        fail(SGX_ERROR_MODE_INCOMPATIBLE,
             "the enclave was built for Intel's simulator; link it again with this SDK, or with SGX_MODE=HW");
    return lay_out_image(std::move(elf), choose_block(metadata_blocks(room), platform_has_edmm).bytes());
}

std::optional<Bytes> Image::read_measured(uint64_t offset, uint64_t size) const {
    if (!fits(offset, size, metadata.enclave_size))
        return std::nullopt;
    Bytes bytes(size);
    uint64_t found = 0;
    for (const PageRun &run : runs) {
        const uint64_t first = std::max(offset, run.offset);
        const uint64_t last = std::min(offset + size, run.end());
        if (first < last && run.extended()) {
            read_content(run, first - run.offset, std::span(bytes).subspan(first - offset, last - first));
            found += last - first;
        }
    }
    return found == size ? std::optional(std::move(bytes)) : std::nullopt;
}

std::optional<Bytes> Image::find_note(std::string_view owner, uint32_t type) const {
    const auto header = read_record<Elf64_Ehdr>(read_measured(0, sizeof(Elf64_Ehdr)).value_or(Bytes()));
    if (!header || header->e_phnum > ElfFile::max_segments)
        return std::nullopt;
    const Bytes table =
        read_measured(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)).value_or(Bytes());
    for (const auto &segment : read_records<Elf64_Phdr>(table)) {
        if (segment.p_type != PT_NOTE || segment.p_memsz > image_limits::note_segment_size)
            continue;
        const Bytes notes = read_measured(segment.p_vaddr, segment.p_memsz).value_or(Bytes());
        if (const auto descriptor = nsgx::find_note(notes, segment.p_align, owner, type))
            return Bytes(descriptor->begin(), descriptor->end());
    }
    return std::nullopt;
}

} // namespace nsgx
