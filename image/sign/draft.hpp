// An enclave's metadata, complete but for the signature.
#pragma once

#include "abi/metadata.h"
#include "image/elf.hpp"
#include "image/sign/config.hpp"

#include <vector>

namespace nsgx {

class MetadataDraft {
public:
    /// Lays the enclave out and measures it. `date` is 0xYYYYMMDD. The ELF's bytes must outlive the draft.
    MetadataDraft(const ElfFile &elf, const Config &config, uint32_t date);

    /// Everything that the signature covers, MRENCLAVE included.
    const nsgx_sigstruct &sigstruct() const { return header_.sigstruct; }

    /// The enclave's file with the metadata and that SIGSTRUCT in it.
    Bytes signed_file(const nsgx_sigstruct &sigstruct) const;

private:
    struct Variant {
        uint64_t version;
        std::vector<nsgx_layout> layout;
    };

    nsgx_directory append(ByteView bytes);
    Bytes block(const Variant &variant, const nsgx_sigstruct &sigstruct) const;

    ByteView file_;
    ByteView room_;
    nsgx_metadata header_{};
    Bytes tables_; ///< what every block has between its header and its layout
    std::vector<Variant> variants_;
};

} // namespace nsgx
