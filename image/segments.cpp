#include "image/segments.hpp"

#include "image/records.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <set>

namespace nsgx {
namespace {

struct Patch {
    uint64_t file_offset;
    ByteView bytes;

    /// The part of [offset, offset + size) in the file that it covers: empty unless first < second.
    std::pair<uint64_t, uint64_t> overlap(uint64_t offset, uint64_t size) const {
        return {std::max(offset, file_offset), std::min(offset + size, file_offset + bytes.size())};
    }
};

uint64_t page_below(uint64_t address) {
    return align_down(address, NSGX_PAGE_SIZE);
}

uint64_t page_above(uint64_t address) {
    return align_up(address, NSGX_PAGE_SIZE);
}

uint64_t permissions_of(const Elf64_Phdr &segment) {
    return ((segment.p_flags & PF_R) != 0 ? NSGX_SECINFO_R : 0) |
           ((segment.p_flags & PF_W) != 0 ? NSGX_SECINFO_W : 0) |
           ((segment.p_flags & PF_X) != 0 ? NSGX_SECINFO_X : 0);
}

std::vector<Patch> read_patches(const MetadataBlock &block, ByteView file) {
    std::vector<Patch> patches;
    for (const nsgx_patch &patch : block.patches()) {
        if (!fits(patch.file_offset, patch.size, file.size()))
            fail(SGX_ERROR_INVALID_METADATA, "a patch in the metadata aims outside the file");
        patches.push_back({patch.file_offset, block.part({patch.source, patch.size}, "patch")});
    }
    return patches;
}

/// With text relocations, every page that one touches is added writable.
std::set<uint64_t> relocated_pages(const ElfFile &elf) {
    std::set<uint64_t> pages;
    if (!elf.dynamic_entry(DT_TEXTREL))
        return pages;
    for (const ElfRelocation &relocation : elf.relocations())
        if (relocation.type != R_X86_64_NONE)
            pages.insert({page_below(relocation.address), page_below(relocation.address + 7)});
    return pages;
}

/// The loadable segments of the enclave and of its embedded object, located in the enclave's file and image.
std::vector<Elf64_Phdr> loadable_segments(const ElfFile &elf, const MetadataBlock &block) {
    std::vector<Elf64_Phdr> segments;
    const auto collect = [&](const ElfFile &source, uint64_t file_offset, uint64_t image_offset) {
        for (Elf64_Phdr segment : source.segments()) {
            segment.p_offset += file_offset;
            segment.p_vaddr += image_offset;
            if (segment.p_type == PT_LOAD && segment.p_memsz != 0)
                segments.push_back(segment);
        }
    };
    collect(elf, 0, 0);
    if (const auto object = block.embedded_object()) {
        const auto bytes = slice(elf.bytes(), object->file_offset, object->size);
        if (!bytes || object->image_offset > block.header().enclave_size)
            fail(SGX_ERROR_INVALID_METADATA, "the embedded object lies outside the file or the enclave");
        collect(ElfFile(*bytes), object->file_offset, object->image_offset);
    }
    return segments;
}

/// Quirk of metadata 1.3: a segment took as many pages as its size alone rounds up to, counted from its
/// unaligned start, unless the extra page would touch the next segment.
void add_legacy_padding(std::vector<Elf64_Phdr> &segments) {
    for (size_t index = 0; index < segments.size(); index++) {
        Elf64_Phdr &segment = segments[index];
        const uint64_t end = page_above(segment.p_vaddr + segment.p_memsz);
        const bool has_room = index + 1 == segments.size() || end < page_below(segments[index + 1].p_vaddr);
        if (has_room && segment.p_vaddr + page_above(segment.p_memsz) > end)
            segment.p_memsz = end + NSGX_PAGE_SIZE - segment.p_vaddr;
    }
}

/// Cuts segments into runs, so that only the pages that a patch touches are copied.
class SegmentLoader {
public:
    SegmentLoader(Image &image, const MetadataBlock &block)
        : image_(image), patches_(read_patches(block, image.elf.bytes())),
          relocated_(relocated_pages(image.elf)) {}

    void add(const Elf64_Phdr &segment) {
        const std::set<uint64_t> cuts = cuts_of(segment);
        for (auto start = cuts.begin(), end = std::next(start); end != cuts.end(); start = end++)
            image_.runs.push_back(make_run(segment, *start, *end));
        if (image_.runs.size() > image_limits::run_count)
            fail(SGX_ERROR_INVALID_ENCLAVE, "the enclave has too many text relocations");
    }

private:
    std::set<uint64_t> cuts_of(const Elf64_Phdr &segment) const {
        const uint64_t start = page_below(segment.p_vaddr);
        std::set<uint64_t> cuts = {start, page_above(segment.p_vaddr + segment.p_memsz)};
        if (segment.p_filesz == 0)
            return cuts;

        const uint64_t file_end = page_above(segment.p_vaddr + segment.p_filesz);
        cuts.insert(file_end);
        for (const Patch &patch : patches_)
            if (const auto [first, last] = patch.overlap(segment.p_offset, segment.p_filesz); first < last)
                cuts.insert({page_below(segment.p_vaddr + (first - segment.p_offset)),
                             page_above(segment.p_vaddr + (last - segment.p_offset))});
        if ((segment.p_flags & PF_W) == 0)
            for (auto page = relocated_.lower_bound(start); page != relocated_.lower_bound(file_end); ++page)
                cuts.insert({*page, *page + NSGX_PAGE_SIZE});
        return cuts;
    }

    PageRun make_run(const Elf64_Phdr &segment, uint64_t start, uint64_t end) {
        PageRun run = {.offset = start,
                       .size = end - start,
                       .secinfo_flags = NSGX_SECINFO_REG | permissions_of(segment),
                       .attributes = NSGX_PAGE_EADD | NSGX_PAGE_EEXTEND};
        const uint64_t first = std::max(start, segment.p_vaddr);
        const uint64_t last = std::min(end, segment.p_vaddr + segment.p_filesz);
        if (first < last) {
            run.bytes_offset = first - start;
            run.bytes = patched(segment.p_offset + (first - segment.p_vaddr), last - first);
            if (relocated_.contains(start))
                run.secinfo_flags |= NSGX_SECINFO_W;
        }
        return run;
    }

    ByteView patched(uint64_t offset, uint64_t size) {
        const ByteView original = image_.elf.bytes().subspan(offset, size);
        Bytes *copy = nullptr;
        for (const Patch &patch : patches_) {
            const auto [first, last] = patch.overlap(offset, size);
            if (first >= last)
                continue;
            if (copy == nullptr) {
                patched_size_ += size;
                if (patched_size_ > image_limits::patched_size)
                    fail(SGX_ERROR_INVALID_METADATA, "the metadata patches over {} bytes",
                         image_limits::patched_size);
                copy = &image_.storage.emplace_back(original.begin(), original.end());
            }
            std::memcpy(&(*copy)[first - offset], &patch.bytes[first - patch.file_offset], last - first);
        }
        return copy != nullptr ? ByteView(*copy) : original;
    }

    Image &image_;
    std::vector<Patch> patches_;
    std::set<uint64_t> relocated_;
    uint64_t patched_size_ = 0;
};

std::vector<Protection> final_protections(const ElfFile &elf) {
    const bool has_text_relocations = elf.dynamic_entry(DT_TEXTREL).has_value();
    const Elf64_Phdr relro = elf.find_segment(PT_GNU_RELRO).value_or(Elf64_Phdr{});

    std::vector<Protection> protections;
    for (const Elf64_Phdr &segment : elf.segments()) {
        if (segment.p_type != PT_LOAD || segment.p_memsz == 0)
            continue;
        uint64_t start = page_below(segment.p_vaddr);
        uint64_t end = page_above(segment.p_vaddr + segment.p_memsz);
        if ((segment.p_flags & PF_W) != 0) {
            // A page that RELRO ends in the middle of also holds data, so it stays writable.
            start = std::max(start, page_below(relro.p_vaddr));
            end = std::min(end, page_below(relro.p_vaddr + relro.p_memsz));
        } else if (!has_text_relocations) {
            continue;
        }
        if (start < end)
            protections.push_back({start, end - start, permissions_of(segment) & ~NSGX_SECINFO_W});
    }
    return protections;
}

bool is_supported_relocation(uint32_t type) {
    constexpr uint32_t supported[] = {R_X86_64_RELATIVE, R_X86_64_NONE,      R_X86_64_64,
                                      R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT, R_X86_64_DTPMOD64,
                                      R_X86_64_DTPOFF64, R_X86_64_TPOFF64};
    return std::ranges::find(supported, type) != std::end(supported);
}

} // namespace

std::string printable(std::string_view name) {
    std::string text(name);
    std::ranges::replace_if(
        text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    return text;
}

void check_self_contained(const ElfFile &elf) {
    if (!elf.find_segment(PT_DYNAMIC))
        fail(SGX_ERROR_INVALID_ENCLAVE, "the enclave has no dynamic segment");
    for (const ElfSymbol &symbol : elf.dynamic_symbols())
        if (!symbol.defined && !symbol.weak)
            fail(SGX_ERROR_UNDEFINED_SYMBOL, "the enclave uses the undefined symbol {}",
                 printable(symbol.name));

    if (elf.dynamic_entry(DT_REL).value_or(0) != 0)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the enclave has REL relocations; x86-64 uses RELA");
    for (const ElfRelocation &relocation : elf.relocations())
        if (!is_supported_relocation(relocation.type))
            fail(SGX_ERROR_INVALID_ENCLAVE, "the relocation at {:#x} has the unsupported type {}{}",
                 relocation.address, relocation.type,
                 relocation.type == R_X86_64_IRELATIVE ? " (an ifunc)" : "");
    if (elf.find_section(".ctors"))
        fail(SGX_ERROR_INVALID_ENCLAVE, "the enclave has a .ctors section, which would never run");
}

void add_segments(Image &image, const MetadataBlock &block) {
    std::vector<Elf64_Phdr> segments = loadable_segments(image.elf, block);
    if (block.header().version == NSGX_METADATA_VERSION(1, 3))
        add_legacy_padding(segments);

    SegmentLoader loader(image, block);
    for (const Elf64_Phdr &segment : segments)
        loader.add(segment);
    image.protections = final_protections(image.elf);
}

} // namespace nsgx
