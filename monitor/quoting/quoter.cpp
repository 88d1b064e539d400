#include "monitor/quoting/quoter.hpp"

#include "support/error.hpp"

#include <algorithm>
#include <cstring>

namespace nsgx {
namespace {

void digest(const EVP_MD *algorithm, ByteView message, uint8_t *hash) {
    if (EVP_Digest(message.data(), message.size(), hash, nullptr, algorithm, nullptr) != 1)
        fail(SGX_ERROR_UNEXPECTED, "OpenSSL cannot compute {}", EVP_MD_get0_name(algorithm));
}

void append(Bytes &bytes, ByteView more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
}

bool is_certificate(nsgx_quote_tag tag) {
    return tag >= NSGX_RECORD_LEAF && tag <= NSGX_RECORD_ROOT;
}

Binding binding_of(const nsgx_quote_frame &frame) {
    nsgx_binding_input input{};
    nsgx_gather_binding_input(&frame, &input);
    Binding binding{};
    std::copy_n(NSGX_BINDING_TAG, NSGX_BINDING_TAG_SIZE, binding.begin());
    digest(EVP_sha384(), bytes_of(input), &binding[NSGX_BINDING_TAG_SIZE]);
    return binding;
}

} // namespace

sgx_report_body_t monitor_identity() {
    sgx_report_body_t identity{};
    identity.mr_enclave = nsgx_monitor_target().mr_enclave;
    identity.attributes = nsgx_monitor_target().attributes;
    std::copy_n(NSGX_MONITOR_MRSIGNER, SGX_HASH_SIZE, identity.mr_signer.m);
    identity.isv_prod_id = NSGX_MONITOR_PRODUCT;
    identity.isv_svn = NSGX_MONITOR_SVN;
    return identity;
}

Bytes Quoter::quote(const sgx_report_body_t &enclave, nsgx_level level, const PlatformNonce &nonce) {
    Bytes bytes = nonce == PlatformNonce{} ? cached_blank(level) : fresh_blank(level, nonce);
    std::ranges::copy(bytes_of(enclave), &bytes[offsetof(nsgx_quote_frame, enclave)]);
    std::ranges::copy(key_.sign(ByteView(bytes).first(NSGX_QUOTE_SIGNED_SIZE)),
                      &bytes[offsetof(nsgx_quote_frame, signature)]);
    return bytes;
}

std::array<uint8_t, 32> Quoter::key_id() const {
    std::array<uint8_t, 32> id{};
    digest(EVP_sha256(), key_.public_point(), id.data());
    return id;
}

Bytes Quoter::make_blank(nsgx_level level, const PlatformNonce &nonce) {
    nsgx_quote_frame frame{};
    frame.header.frame_version = NSGX_QUOTE_FRAME_VERSION;
    frame.header.key_type = NSGX_QUOTE_KEY_TYPE_P256;
    frame.header.monitor_svn = NSGX_MONITOR_SVN;
    std::copy_n(NSGX_QUOTE_VENDOR, sizeof frame.header.vendor, frame.header.vendor);
    frame.header.format = NSGX_QUOTE_FORMAT;
    frame.header.root = root_.kind();
    frame.header.level = level;
    frame.rest_size = NSGX_QUOTE_SIZE - NSGX_QUOTE_REST_OFFSET;
    std::ranges::copy(key_.public_point(), frame.aik);
    frame.monitor = monitor_identity();
    frame.nonce_size = sizeof frame.nonce;
    std::ranges::copy(nonce, frame.nonce);
    frame.certification_type = NSGX_QUOTE_CERTIFICATION_TYPE;
    frame.certification_size = NSGX_QUOTE_SIZE - sizeof frame;

    const RootEvidence evidence = root_.attest(binding_of(frame));
    std::array<uint8_t, 32> hash{};
    digest(EVP_sha256(), evidence.signed_bytes, hash.data());
    std::copy_n(hash.begin(), sizeof frame.header.evidence_digest, frame.header.evidence_digest);

    Bytes blank(bytes_of(frame).begin(), bytes_of(frame).end());
    size_t room = NSGX_QUOTE_SIZE - blank.size();
    for (const auto &[tag, value] : evidence.records)
        room -= is_certificate(tag) ? 0 : sizeof(nsgx_quote_record) + value.size();
    for (const auto &[tag, value] : evidence.records) {
        if (is_certificate(tag)) {
            // A verifier can get one that does not fit elsewhere.
            if (sizeof(nsgx_quote_record) + value.size() > room)
                continue;
            room -= sizeof(nsgx_quote_record) + value.size();
        }
        append(blank, bytes_of(nsgx_quote_record{uint32_t(tag), uint32_t(value.size())}));
        append(blank, value);
    }
    blank.resize(NSGX_QUOTE_SIZE);
    return blank;
}

Bytes Quoter::cached_blank(nsgx_level level) {
    const std::lock_guard lock(blanks_mutex_);
    Bytes &blank = blanks_.at(level);
    if (blank.empty())
        blank = make_blank(level, {});
    return blank;
}

Bytes Quoter::fresh_blank(nsgx_level level, const PlatformNonce &nonce) {
    if (root_.kind() != NSGX_QUOTE_ROOT_SIMULATED) {
        const std::lock_guard lock(fresh_mutex_);
        const auto now = std::chrono::steady_clock::now();
        if (now < next_fresh_)
            fail(SGX_ERROR_BUSY, "a quote with a platform nonce is given only once in {} seconds",
                 fresh_evidence_interval.count());
        next_fresh_ = now + fresh_evidence_interval;
    }
    return make_blank(level, nonce);
}

} // namespace nsgx
