// One AESM request, through the shim and libsgx_quote_ex to the monitor's quoting.
#include "aesm-shim/server/calls.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "tests/fuzz/test_monitor.hpp"

#include <sgx_ql_quote.h>
#include <sgx_uae_quote_ex.h>

#include <algorithm>

using namespace nsgx;

// In libsgx_urts these two send their arguments to the monitor's process. Here they go straight to its code.
sgx_status_t nsgx_get_quote_target(sgx_target_info_t *target, uint8_t *key_hash) {
    *target = nsgx_monitor_target();
    if (key_hash != nullptr)
        std::memcpy(key_hash, fuzz::test_monitor().attestation.name_key().key_hash, NSGX_QUOTE_KEY_HASH_SIZE);
    return SGX_SUCCESS;
}

sgx_status_t nsgx_get_quote(const sgx_report_t *report, const uint8_t * /*platform_nonce*/,
                            sgx_qe_report_info_t *info, uint8_t *quote, uint32_t size) try {
    if (report == nullptr || size < NSGX_QUOTE_SIZE)
        return SGX_ERROR_INVALID_PARAMETER;
    nsgx_quote_request request{*report, {}, info != nullptr};
    fuzz::repair_mac(request.report);
    if (info != nullptr)
        request.receipt_target = info->app_enclave_target_info;
    Monitor &monitor = fuzz::test_monitor();
    const nsgx_quote_reply reply = monitor.attestation.quote(monitor.keys, monitor.level, request);
    std::fill(std::ranges::copy(reply.quote, quote).out, quote + size, 0);
    if (info != nullptr)
        info->qe_report = reply.receipt;
    return SGX_SUCCESS;
} catch (const Error &error) {
    return error.status();
}

namespace nsgx::fuzz {
namespace {

// Just enough of protobuf's encoding to be independent of the library that the shim uses.
constexpr uint64_t length_follows = 2;

std::string varint(uint64_t value) {
    return value < 0x80 ? std::string(1, char(value)) : char(value | 0x80) + varint(value >> 7);
}

std::string number(uint64_t tag, uint64_t value) {
    return varint(tag << 3) + varint(value);
}

std::string field(uint64_t tag, std::string_view bytes) {
    return varint(tag << 3 | length_follows).append(varint(bytes.size())).append(bytes);
}

uint64_t take_varint(ByteView &bytes) {
    require(!bytes.empty(), "a response is not cut short");
    const uint8_t first = bytes[0];
    bytes = bytes.subspan(1);
    return first < 0x80 ? first : (first & 0x7f) | take_varint(bytes) << 7;
}

} // namespace

std::vector<Bytes> seeds() {
    sgx_att_key_id_ext_t own{};
    sgx_get_supported_att_key_ids(&own, 1);
    const std::string key(as_text(bytes_of(own)));
    sgx_ql_att_key_id_list_header_t header{};
    header.num_att_ids = 1;
    const std::string report(sizeof(sgx_report_t), '\0'), info(sizeof(sgx_qe_report_info_t), '\0');
    std::vector<Bytes> requests;
    for (const std::string &request :
         {field(15, field(1, key) + number(3, 1) + number(4, NSGX_QUOTE_KEY_HASH_SIZE)),
          field(16, field(1, key)),
          field(17, field(1, report) + field(2, key) + field(3, info) + number(4, NSGX_QUOTE_SIZE)),
          field(19, field(1, std::string(as_text(bytes_of(header))) + key)), field(21, ""),
          field(22, number(1, sizeof own))})
        requests.push_back(copy_of(as_bytes(request)));
    return requests;
}

bool exercise(ByteView input) {
    const std::string response = answer_aesm_request(as_text(input));
    ByteView rest = as_bytes(response);
    require((take_varint(rest) & 7) == length_follows, "a response holds an answer");
    const uint64_t size = take_varint(rest);
    require(size == rest.size() && take_varint(rest) == 1 << 3, "the one answer starts with its error code");
    return take_varint(rest) == 0;
}

} // namespace nsgx::fuzz
