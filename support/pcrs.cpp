#include "support/pcrs.hpp"

#include "abi/tpm.h"
#include "support/encoding.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <charconv>

namespace nsgx {
namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;

unsigned parse_boot_pcr(std::string_view text) {
    unsigned index = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
    if (error != std::errc() || end != text.end() || index >= NSGX_PCR_COUNT)
        fail(invalid, "a PCR is a number from 0 to {}, not \"{}\"", NSGX_PCR_COUNT - 1, text);
    if (NSGX_PCR_BIT(index) & NSGX_UNSTABLE_PCRS)
        fail(invalid, "PCR {} does not record the boot: PCRs {} change while a machine runs", index,
             pcr_list(NSGX_UNSTABLE_PCRS));
    return index;
}

} // namespace

std::vector<int> pcr_indices(uint32_t mask) {
    std::vector<int> indices;
    for (int index = 0; index < NSGX_PCR_COUNT; index++)
        if (mask & NSGX_PCR_BIT(index))
            indices.push_back(index);
    return indices;
}

std::string pcr_list(uint32_t mask) {
    std::string list;
    for (const int index : pcr_indices(mask))
        list += format("{}{}", list.empty() ? "" : ",", index);
    return list;
}

uint32_t parse_boot_pcrs(std::string_view list) {
    const size_t comma = list.find(',');
    uint32_t mask = NSGX_PCR_BIT(parse_boot_pcr(list.substr(0, comma)));
    if (comma != std::string_view::npos)
        mask |= parse_boot_pcrs(list.substr(comma + 1));
    return mask;
}

void set_boot_pcr(nsgx_pcrs_t &pcrs, std::string_view index, std::string_view hex) {
    const unsigned number = parse_boot_pcr(index);
    const std::optional<Bytes> value = decode_hex(hex);
    if (!value || value->size() != NSGX_PCR_SIZE)
        fail(invalid, "PCR {} must have the {} hexadecimal digits of the SHA-256 bank, not \"{}\"", number,
             2 * NSGX_PCR_SIZE, hex);
    if (pcrs.mask & NSGX_PCR_BIT(number))
        fail(invalid, "PCR {} is given twice", number);
    pcrs.mask |= NSGX_PCR_BIT(number);
    std::ranges::copy(*value, pcrs.values[number]);
}

} // namespace nsgx
