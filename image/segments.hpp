// The pages that an enclave's ELF segments become.
#pragma once

#include "image/image.hpp"
#include "image/metadata.hpp"

namespace nsgx {

/// Refuses a file that could not relocate and initialise itself: undefined symbols, unknown relocations.
void check_self_contained(const ElfFile &elf);

/// Appends the patched segments to `image.runs`, and sets `image.protections`.
void add_segments(Image &image, const MetadataBlock &block);

/// A name from the file, fit for one line of a log.
std::string printable(std::string_view name);

} // namespace nsgx
