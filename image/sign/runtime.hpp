// The trusted runtimes that can be signed, and the form of g_global_data that each reads.
#pragma once

#include "abi/metadata.h"
#include "image/elf.hpp"
#include "image/sign/config.hpp"

namespace nsgx {

/// The enclave's g_global_data, as the loader is to fill it.
struct GlobalDataPatch {
    uint64_t file_offset;
    Bytes bytes;
};

/// Throws Error if the enclave has no runtime, one of another version, or one that cannot serve `config`.
GlobalDataPatch patch_for_runtime(const ElfFile &elf, const Config &config, const nsgx_global_data &data);

} // namespace nsgx
