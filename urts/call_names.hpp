// What an enclave's calls are named, for NSGX_STATS.
#pragma once

#include "image/elf.hpp"

#include <string>

namespace nsgx {

struct CallName {
    std::string name;
    bool asks_to_be_hot = false;
};

struct CallNames {
    std::vector<CallName> ecalls, ocalls; ///< by number; either may be short
};

/// From the list that sgx_edger8r leaves in the file. Without one, the ECALLs from the symbol table.
CallNames read_call_names(const ElfFile &enclave);

/// The symbol of an OCALL's bridge in this process, or nothing.
std::string name_of_bridge(const void *bridge);

} // namespace nsgx
