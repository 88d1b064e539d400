// Finds and reads the metadata blocks of an enclave file.
#pragma once

#include "abi/metadata.h"
#include "image/elf.hpp"

#include <optional>
#include <vector>

namespace nsgx {

/// A second ELF file inside the enclave's, loaded after its segments. Intel's SDK 2.26 places
/// OpenSSL's FIPS provider this way.
struct EmbeddedObject {
    uint64_t file_offset;
    uint64_t image_offset;
    uint64_t size;
    uint64_t reserved;
};

/// A view of one block. Every method throws Error (SGX_ERROR_INVALID_METADATA) at a fault.
class MetadataBlock {
public:
    /// Takes the block that `bytes` starts with.
    explicit MetadataBlock(ByteView bytes);

    const nsgx_metadata &header() const { return header_; }
    ByteView bytes() const { return bytes_; }

    /// The major version, without the ELRANGE step.
    uint32_t generation() const { return (header_.version >> 32) % NSGX_METADATA_ELRANGE_STEP; }
    uint32_t minor_version() const { return static_cast<uint32_t>(header_.version); }

    ByteView part(nsgx_directory where, std::string_view what) const;
    std::vector<nsgx_patch> patches() const;
    std::vector<nsgx_layout> layout() const;
    std::optional<nsgx_elrange> elrange() const;
    std::optional<EmbeddedObject> embedded_object() const;

private:
    nsgx_directory later_directory(size_t index) const;

    nsgx_metadata header_;
    ByteView bytes_;
};

/// The room that the file has for metadata, signed or not.
ByteView metadata_room(const ElfFile &elf);

/// The blocks in that room; none if the file is unsigned.
std::vector<MetadataBlock> metadata_blocks(ByteView room);

/// The newest block that the platform can serve.
MetadataBlock choose_block(const std::vector<MetadataBlock> &blocks, bool platform_has_edmm);

} // namespace nsgx
