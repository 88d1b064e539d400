// The pages that a metadata block's layout table describes: heap, threads and reserved memory.
#pragma once

#include "image/image.hpp"
#include "image/metadata.hpp"

namespace nsgx {

/// Appends the table's entries to `image.runs` with groups expanded, and lists `image.threads`.
void add_layout(Image &image, const MetadataBlock &block);

} // namespace nsgx
