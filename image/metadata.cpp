#include "image/metadata.hpp"

#include "image/image.hpp"
#include "image/records.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <bit>

namespace nsgx {
namespace {

constexpr uint32_t static_generation = 1;
constexpr uint32_t dynamic_generation = 3;

/// An entry of the table that versions 1.5 and 3.2 added.
struct Extension {
    uint32_t id;
    uint32_t size;
    uint32_t offset;
    uint32_t reserved;
};
constexpr uint32_t embedded_object_id = 0x1002;

template <typename Record>
Record whole_record(ByteView bytes, std::string_view what) {
    const auto record = read_record<Record>(bytes);
    if (!record)
        fail(SGX_ERROR_INVALID_METADATA, "the metadata's {} is cut short", what);
    return *record;
}

} // namespace

MetadataBlock::MetadataBlock(ByteView bytes) : header_(whole_record<nsgx_metadata>(bytes, "header")) {
    if (header_.size < sizeof header_ || header_.size > bytes.size())
        fail(SGX_ERROR_INVALID_METADATA, "a metadata block claims {} bytes where {} remain", header_.size,
             bytes.size());
    bytes_ = bytes.first(header_.size);
}

ByteView MetadataBlock::part(nsgx_directory where, std::string_view what) const {
    const auto found = slice(bytes_, where.offset, where.size);
    if (!found)
        fail(SGX_ERROR_INVALID_METADATA, "the metadata's {} lies outside its block", what);
    return *found;
}

std::vector<nsgx_patch> MetadataBlock::patches() const {
    const ByteView table = part(header_.patches, "patch table");
    if (table.size() / sizeof(nsgx_patch) > image_limits::patch_count)
        fail(SGX_ERROR_INVALID_METADATA, "the metadata has over {} patches", image_limits::patch_count);
    return read_records<nsgx_patch>(table);
}

std::vector<nsgx_layout> MetadataBlock::layout() const {
    return read_records<nsgx_layout>(part(header_.layout, "layout table"));
}

nsgx_directory MetadataBlock::later_directory(size_t index) const {
    const auto offset = static_cast<uint32_t>(sizeof header_ + index * sizeof(nsgx_directory));
    return *read_record<nsgx_directory>(part({offset, sizeof(nsgx_directory)}, "directory"));
}

std::optional<nsgx_elrange> MetadataBlock::elrange() const {
    if (header_.version >> 32 <= NSGX_METADATA_ELRANGE_STEP)
        return std::nullopt;
    const auto range = whole_record<nsgx_elrange>(part(later_directory(0), "ELRANGE"), "ELRANGE");
    if (!std::has_single_bit(range.size) || range.start % range.size != 0)
        fail(SGX_ERROR_INVALID_METADATA, "the ELRANGE's size is not a power of two that divides its start");
    if (!fits(range.start, range.size, image_limits::elrange_end))
        fail(SGX_ERROR_INVALID_METADATA, "the ELRANGE ends above {:#x}", image_limits::elrange_end);
    if (range.image_address % NSGX_PAGE_SIZE != 0 || range.image_address < range.start ||
        !fits(range.image_address - range.start, header_.enclave_size, range.size))
        fail(SGX_ERROR_INVALID_METADATA, "an image of {:#x} bytes at {:#x} does not fit the ELRANGE's pages",
             header_.enclave_size, range.image_address);
    return range;
}

std::optional<EmbeddedObject> MetadataBlock::embedded_object() const {
    const bool has_extensions = (generation() == static_generation && minor_version() >= 5) ||
                                (generation() == dynamic_generation && minor_version() >= 2);
    if (!has_extensions)
        return std::nullopt;
    for (const auto &extension : read_records<Extension>(part(later_directory(1), "extension table")))
        if (extension.id == embedded_object_id && extension.offset != 0 && extension.size != 0)
            return whole_record<EmbeddedObject>(part({extension.offset, extension.size}, "embedded object"),
                                                "embedded object");
    return std::nullopt;
}

ByteView metadata_room(const ElfFile &elf) {
    const auto section = elf.find_section(NSGX_METADATA_SECTION);
    if (!section)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the file is not an enclave: it has no {} section (from libsgx_trts)",
             NSGX_METADATA_SECTION);

    // Quirk: the descriptor follows the owner's name with no padding, so this is not a well-formed note.
    constexpr std::string_view owner(NSGX_METADATA_NOTE_OWNER, sizeof NSGX_METADATA_NOTE_OWNER);
    const ByteView bytes = slice(elf.bytes(), section->sh_offset, section->sh_size).value_or(ByteView());
    if (const auto note = read_record<Elf64_Nhdr>(bytes)) {
        const auto room = slice(bytes, sizeof *note + owner.size(), note->n_descsz);
        if (room && note->n_namesz == owner.size() && as_text(bytes).substr(sizeof *note).starts_with(owner))
            return *room;
    }
    fail(SGX_ERROR_INVALID_ENCLAVE, "the {} section does not hold a whole {} note", NSGX_METADATA_SECTION,
         NSGX_METADATA_NOTE_OWNER);
}

std::vector<MetadataBlock> metadata_blocks(ByteView room) {
    std::vector<MetadataBlock> blocks;
    while (read_record<uint64_t>(room) == NSGX_METADATA_MAGIC)
        room = room.subspan(blocks.emplace_back(room).bytes().size());
    return blocks;
}

MetadataBlock choose_block(const std::vector<MetadataBlock> &blocks, bool platform_has_edmm) {
    if (blocks.empty())
        fail(SGX_ERROR_INVALID_METADATA, "the enclave is not signed; run sgx_sign on it");

    // Generation 2 wants a loader interface that Intel has retired. Such files also hold a static block.
    const MetadataBlock *best = nullptr;
    for (const MetadataBlock &block : blocks) {
        const bool usable = block.generation() == static_generation ||
                            (block.generation() == dynamic_generation && platform_has_edmm);
        if (usable && (best == nullptr || block.header().version > best->header().version))
            best = &block;
    }
    if (best != nullptr)
        return *best;
    if (blocks.front().generation() == dynamic_generation)
        fail(SGX_ERROR_INVALID_METADATA, "the enclave needs dynamic memory (EDMM), which is not available");
    fail(SGX_ERROR_INVALID_METADATA, "the enclave's metadata has version {}.{}, which is not supported",
         blocks.front().header().version >> 32, blocks.front().minor_version());
}

} // namespace nsgx
