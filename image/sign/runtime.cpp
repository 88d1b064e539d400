#include "image/sign/runtime.hpp"

#include "image/records.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace nsgx {
namespace {

/// 2.17.101, which version 2 of the Rust SGX SDK implements.
constexpr uint64_t older_version = 0x0000000200110065;
constexpr size_t older_layout_capacity = 42;

/// The same fields, less those that came with AEX-Notify and the memory manager.
Bytes in_older_form(nsgx_global_data data) {
    constexpr size_t thread = offsetof(nsgx_global_data, thread_template);
    constexpr size_t gap_start = offsetof(nsgx_thread_data, aex_mitigation_list);
    constexpr size_t gap_end = offsetof(nsgx_thread_data, next);
    constexpr std::pair<size_t, size_t> kept[] = {
        {0, thread + gap_start},
        {thread + gap_end, thread + offsetof(nsgx_thread_data, aex_notify_entropy_cache)},
        {offsetof(nsgx_global_data, tcs_template),
         offsetof(nsgx_global_data, layout) + older_layout_capacity * sizeof(nsgx_layout)},
        {offsetof(nsgx_global_data, elrange), offsetof(nsgx_global_data, edmm_overhead)},
    };
    // The one entry more that a table can have now is the user region, which only a growing enclave has.
    if (data.layout_count > older_layout_capacity)
        throw std::logic_error("the layout table outgrew the older g_global_data");
    // It points at a field that lies after the gap.
    data.thread_template.tls_array -= gap_end - gap_start;

    Bytes bytes;
    for (const auto &[start, end] : kept)
        std::ranges::copy(bytes_of(data).subspan(start, end - start), std::back_inserter(bytes));
    return bytes;
}

} // namespace

GlobalDataPatch patch_for_runtime(const ElfFile &elf, const Config &config, const nsgx_global_data &data) {
    const auto symbol = elf.find_symbol("g_global_data");
    if (!symbol)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the enclave does not export g_global_data; link all of libsgx_trts, "
                                        "with --export-dynamic, and list it in any version script");
    const auto offset = elf.file_offset(symbol->address, sizeof(uint64_t));
    const uint64_t version = offset ? *read_record<uint64_t>(elf.bytes(), *offset) : 0;
    if (version != NSGX_GLOBAL_DATA_VERSION && version != older_version)
        fail(
            SGX_ERROR_INVALID_VERSION,
            "the enclave was linked with the runtime of SDK {}.{}.{}, not 2.20.100 or 2.17.101; link it with "
            "this SDK, or sign it with its own",
            version >> 32, version >> 16 & UINT16_MAX, version & UINT16_MAX);
    if (version == older_version && (config.has_dynamic_block() || config.aex_notify != 0))
        fail(SGX_ERROR_INVALID_VERSION,
             "the runtime of SDK 2.17.101 gets neither dynamic memory nor AEX-Notify "
             "here; set MiscSelect and EnableAEXNotify to 0");

    const ByteView whole = bytes_of(data);
    Bytes bytes = version == older_version ? in_older_form(data) : Bytes(whole.begin(), whole.end());
    if (!elf.file_offset(symbol->address, bytes.size()))
        fail(SGX_ERROR_INVALID_ENCLAVE, "g_global_data does not lie whole in the file");
    return {*offset, std::move(bytes)};
}

} // namespace nsgx
