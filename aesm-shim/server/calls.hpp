#pragma once

#include <string>
#include <string_view>

namespace nsgx {

/// The encoded response to an encoded AESM request, whatever its bytes are.
std::string answer_aesm_request(std::string_view encoded);

} // namespace nsgx
