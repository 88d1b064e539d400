#include "urts/call_names.hpp"

#include "abi/call_list.h"
#include "image/records.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>

namespace nsgx {
namespace {

constexpr size_t largest_program = 1 << 30;
constexpr size_t most_calls = 4096;

/// What either SDK's sgx_edger8r puts before a bridge's name goes.
std::string name_at(const std::vector<ElfSymbol> &symbols, uint64_t address) {
    const auto symbol = std::ranges::find(symbols, address, &ElfSymbol::address);
    std::string_view name = symbol == symbols.end() ? "" : symbol->name;
    for (const std::string_view prefix : {"nsgx_bridge_", "sgx_"})
        if (name.starts_with(prefix))
            return std::string(name.substr(prefix.size()));
    return std::string(name);
}

CallNames from_list(std::string_view list) {
    CallNames names;
    for (size_t end = 0; (end = list.find('\n')) != std::string_view::npos && end > 2;
         list.remove_prefix(end + 1))
        (list[0] == NSGX_CALL_LIST_ECALL ? names.ecalls : names.ocalls)
            .push_back({std::string(list.substr(2, end - 2)), list[1] == NSGX_CALL_LIST_HOT});
    return names;
}

/// The table is a count, then 16 bytes for each ECALL, which start with its bridge.
CallNames from_symbols(const ElfFile &enclave) {
    const std::vector<ElfSymbol> symbols = enclave.all_symbols();
    const auto table = std::ranges::find(symbols, "g_ecall_table", &ElfSymbol::name);
    CallNames names;
    if (table == symbols.end())
        return names;
    names.ecalls.resize(std::min(table->size / 16, most_calls));
    for (const ElfRelocation &relocation : enclave.relocations())
        if (const uint64_t index = (relocation.address - table->address - 8) / 16;
            index < names.ecalls.size())
            names.ecalls[index].name = name_at(symbols, relocation.addend);
    return names;
}

} // namespace

CallNames read_call_names(const ElfFile &enclave) {
    if (const auto section = enclave.find_section(NSGX_CALL_LIST_SECTION))
        if (const auto list = slice(enclave.bytes(), section->sh_offset, section->sh_size))
            return from_list(as_text(*list));
    return from_symbols(enclave);
}

std::string name_of_bridge(const void *bridge) {
    Dl_info place{};
    link_map *object = nullptr;
    if (!dladdr1(bridge, &place, reinterpret_cast<void **>(&object), RTLD_DL_LINKMAP))
        return "";
    try {
        const Bytes file = read_file(*object->l_name ? object->l_name : "/proc/self/exe", largest_program);
        return name_at(ElfFile(file).all_symbols(), reinterpret_cast<uint64_t>(bridge) - object->l_addr);
    } catch (const Error &) {
        return "";
    }
}

} // namespace nsgx
