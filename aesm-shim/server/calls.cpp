// Each AESM call, relayed to libsgx_quote_ex. The shim holds no key and vouches for nothing.
#include "aesm-shim/server/calls.hpp"

#include "aesm.pb.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>
#include <nsgx_quote.h>
#include <sgx_uae_quote_ex.h>

namespace nsgx {
namespace {

using aesm::Request;
using aesm::Response;

enum AesmError : uint32_t {
    success = 0,
    unexpected = 1,
    no_device = 2,
    bad_parameter = 3,
    busy = 18,
    out_of_memory = 21,
    unavailable = 30,
    unsupported_key = 38,
    invalid_report = 47
};

/// The number of the answer to a request that names no call that Intel's daemon has.
constexpr int unknown_call = 20;

AesmError aesm_error(sgx_status_t status) {
    switch (status) {
    case SGX_SUCCESS:
        return success;
    case SGX_ERROR_UNEXPECTED:
        return unexpected;
    case SGX_ERROR_NO_DEVICE:
        return no_device;
    case SGX_ERROR_INVALID_PARAMETER:
        return bad_parameter;
    case SGX_ERROR_BUSY:
        return busy;
    case SGX_ERROR_OUT_OF_MEMORY:
        return out_of_memory;
    case SGX_ERROR_UNSUPPORTED_ATT_KEY_ID:
        return unsupported_key;
    case SGX_ERROR_MAC_MISMATCH:
        return invalid_report;
    default:
        return unavailable;
    }
}

struct Refused {
    AesmError error;
};

void require(sgx_status_t status) {
    if (status != SGX_SUCCESS)
        throw Refused{aesm_error(status)};
}

/// A structure that a request may leave out.
template <typename T>
class Field {
public:
    explicit Field(const std::string &bytes) : present_(!bytes.empty()) {
        if (present_ && bytes.size() != sizeof value_)
            throw Refused{bad_parameter};
        bytes.copy(reinterpret_cast<char *>(&value_), sizeof value_);
    }

    T *get() { return present_ ? &value_ : nullptr; }

private:
    T value_{};
    bool present_;
};

using KeyField = Field<sgx_att_key_id_t>;

void answer(const Request::InitQuote &call, Response::InitQuote &reply) {
    sgx_target_info_t target{};
    uint8_t hash[NSGX_QUOTE_KEY_HASH_SIZE];
    size_t size = call.room();
    require(sgx_init_quote_ex(KeyField(call.key()).get(), &target, &size,
                              call.wants_key_hash() ? hash : nullptr));
    reply.set_target(&target, sizeof target);
    reply.set_key_hash_size(size);
    if (call.wants_key_hash())
        reply.set_key_hash(hash, size);
}

void answer(const Request::QuoteSize &call, Response::Number &reply) {
    uint32_t size = 0;
    require(sgx_get_quote_size_ex(KeyField(call.key()).get(), &size));
    reply.set_value(size);
}

void answer(const Request::Quote &call, Response::Quote &reply) {
    Field<sgx_qe_report_info_t> info(call.report_info());
    std::string &quote = *reply.mutable_quote();
    quote.resize(std::min<uint32_t>(call.room(), NSGX_QUOTE_SIZE));
    require(sgx_get_quote_ex(Field<sgx_report_t>(call.report()).get(), KeyField(call.key()).get(), info.get(),
                             reinterpret_cast<uint8_t *>(quote.data()), quote.size()));
    if (info.get() != nullptr)
        reply.set_report_info(info.get(), sizeof *info.get());
}

void answer(const Request::SelectKey &call, Response::Data &reply) {
    sgx_att_key_id_t key{};
    require(sgx_select_att_key_id(reinterpret_cast<const uint8_t *>(call.list().data()), call.list().size(),
                                  &key));
    reply.set_value(&key, sizeof key);
}

void answer(const aesm::Opaque & /*count_keys*/, Response::Number &reply) {
    uint32_t count = 0;
    require(sgx_get_supported_att_key_id_num(&count));
    reply.set_value(count);
}

void answer(const Request::ListKeys &call, Response::Data &reply) {
    sgx_att_key_id_ext_t key{};
    require(sgx_get_supported_att_key_ids(&key, call.room() >= sizeof key ? 1 : 0));
    reply.set_value(&key, sizeof key);
}

template <typename Call, typename Reply>
void succeed(const Call &call, Reply *reply) {
    answer(call, *reply);
    reply->set_error(success);
}

/// Every kind of answer starts as a Refusal does, so one can stand under any call's number.
std::string refusal(int call, AesmError error) {
    Response::Refusal reply;
    reply.set_error(error);
    std::string encoded;
    {
        google::protobuf::io::StringOutputStream sink(&encoded);
        google::protobuf::io::CodedOutputStream output(&sink);
        google::protobuf::internal::WireFormatLite::WriteBytes(call, reply.SerializeAsString(), &output);
    }
    return encoded;
}

std::string serve(const Request &request) {
    Response response;
    switch (request.call_case()) {
    case Request::kInitQuote:
        succeed(request.init_quote(), response.mutable_init_quote());
        break;
    case Request::kQuoteSize:
        succeed(request.quote_size(), response.mutable_quote_size());
        break;
    case Request::kQuote:
        succeed(request.quote(), response.mutable_quote());
        break;
    case Request::kSelectKey:
        succeed(request.select_key(), response.mutable_select_key());
        break;
    case Request::kCountKeys:
        succeed(request.count_keys(), response.mutable_count_keys());
        break;
    case Request::kListKeys:
        succeed(request.list_keys(), response.mutable_list_keys());
        break;
    default:
        std::fprintf(stderr, "nsgx-aesm: call %d is refused: EPID and launch tokens need Intel's hardware\n",
                     request.call_case());
        throw Refused{unavailable};
    }
    return response.SerializeAsString();
}

} // namespace

std::string answer_aesm_request(std::string_view encoded) {
    Request request;
    if (!request.ParseFromArray(encoded.data(), int(encoded.size())) ||
        request.call_case() == Request::CALL_NOT_SET)
        return refusal(unknown_call, bad_parameter);
    try {
        return serve(request);
    } catch (const Refused &refused) {
        return refusal(request.call_case(), refused.error);
    }
}

} // namespace nsgx
