// The text of `sgx_sign dump`. Scripts parse it, so every byte is as Intel's tool writes it.
#pragma once

#include "image/metadata.hpp"

#include <string>

namespace nsgx {

/// `blocks` is not empty.
std::string dump_text(const std::vector<MetadataBlock> &blocks);

} // namespace nsgx
