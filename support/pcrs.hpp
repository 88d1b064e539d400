// PCRs as users name them. Text that makes no sense throws Error with the cause.
#pragma once

#include <nsgx_verify.h>

#include <string>
#include <string_view>
#include <vector>

namespace nsgx {

std::vector<int> pcr_indices(uint32_t mask);

/// As "0,2,7".
std::string pcr_list(uint32_t mask);

/// The mask for such a list. Only PCRs that record the boot may be named.
uint32_t parse_boot_pcrs(std::string_view list);

void set_boot_pcr(nsgx_pcrs_t &pcrs, std::string_view index, std::string_view hex);

} // namespace nsgx
