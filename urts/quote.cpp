// The functions of nsgx_quote.h.
#include "abi/quote.h"
#include "support/socket.hpp"
#include "urts/log.hpp"
#include "urts/monitor_client.hpp"

#include <algorithm>

using namespace nsgx;

namespace {

nsgx_quote_reply ask_monitor(const nsgx_monitor_request &request) {
    MonitorChannel channel(request, {});
    nsgx_quote_reply reply;
    const nsgx_monitor_reply outcome = channel.receive();
    if (outcome.status != SGX_SUCCESS && outcome.status != SGX_ERROR_ENCLAVE_LOST)
        throw Error(static_cast<sgx_status_t>(outcome.status), outcome.text);
    if (outcome.status != SGX_SUCCESS || !receive_message(channel.socket(), reply))
        fail(SGX_ERROR_SERVICE_UNAVAILABLE, "the monitor has ended; `nsgx info` tests whether it can start");
    return reply;
}

} // namespace

NSGX_EXPORT sgx_status_t nsgx_get_quote_target(sgx_target_info_t *target, uint8_t *key_hash) {
    return answer(Audience::everyone, "preparing to quote", [&] {
        if (target == nullptr)
            fail(SGX_ERROR_INVALID_PARAMETER, "the place for the target is NULL");
        *target = nsgx_monitor_target();
        if (key_hash != nullptr) {
            nsgx_monitor_request request{};
            request.kind = NSGX_MONITOR_NAME_QUOTE_KEY;
            const nsgx_quote_reply reply = ask_monitor(request);
            std::ranges::copy(reply.key_hash, key_hash);
        }
        return SGX_SUCCESS;
    });
}

NSGX_EXPORT sgx_status_t nsgx_get_quote(const sgx_report_t *report, const uint8_t *platform_nonce,
                                        sgx_qe_report_info_t *report_info, uint8_t *quote, uint32_t size) {
    return answer(Audience::everyone, "quoting", [&] {
        if (report == nullptr || quote == nullptr)
            fail(SGX_ERROR_INVALID_PARAMETER, "the report or the place for the quote is NULL");
        if (size < NSGX_QUOTE_SIZE)
            fail(SGX_ERROR_INVALID_PARAMETER, "a quote has {} bytes, but there is room for {}",
                 NSGX_QUOTE_SIZE, size);

        nsgx_monitor_request request{};
        request.kind = NSGX_MONITOR_QUOTE;
        request.quote.report = *report;
        if (platform_nonce != nullptr)
            std::copy_n(platform_nonce, NSGX_QUOTE_NONCE_SIZE, request.quote.platform_nonce);
        if (report_info != nullptr) {
            request.quote.wants_receipt = 1;
            request.quote.receipt_nonce = report_info->nonce;
            request.quote.receipt_target = report_info->app_enclave_target_info;
        }
        const nsgx_quote_reply reply = ask_monitor(request);
        std::fill(std::ranges::copy(reply.quote, quote).out, quote + size, 0);
        if (report_info != nullptr)
            report_info->qe_report = reply.receipt;
        return SGX_SUCCESS;
    });
}
