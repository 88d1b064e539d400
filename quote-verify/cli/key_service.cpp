#include "quote-verify/cli/key_service.hpp"

#include "support/certificates.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <curl/curl.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

namespace nsgx {
namespace {

using namespace std::chrono;

constexpr sgx_status_t unavailable = SGX_ERROR_NETWORK_FAILURE;
constexpr size_t reply_size_limit = 1 << 20;
constexpr milliseconds attempt_limit = seconds(30);
constexpr milliseconds longest_pause = seconds(20);
constexpr int most_connection_failures = 3;

struct Reply {
    CURLcode transfer = CURLE_OK;
    long status = 0;
    seconds retry_after{};
    Bytes body;

    bool is_busy() const { return transfer == CURLE_OK && (status == 429 || status >= 500); }
    std::string problem() const {
        if (transfer == CURLE_WRITE_ERROR)
            return "the reply is too large";
        return transfer != CURLE_OK ? curl_easy_strerror(transfer) : format("HTTP status {}", status);
    }
};

size_t collect(char *data, size_t /*one*/, size_t size, void *destination) {
    Bytes &body = *static_cast<Bytes *>(destination);
    if (body.size() + size > reply_size_limit)
        return 0;
    body.insert(body.end(), data, data + size);
    return size;
}

Reply request(const std::string &url, milliseconds time_limit) {
    const Owned<CURL, curl_easy_cleanup> handle(curl_easy_init());
    if (!handle)
        fail(unavailable, "cannot start libcurl");
    Reply reply;
    curl_easy_setopt(handle.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(handle.get(), CURLOPT_USERAGENT, "nsgx-verify/" NSGX_VERSION);
    curl_easy_setopt(handle.get(), CURLOPT_NOSIGNAL, 1L);
    // To libcurl, 0 means no limit.
    curl_easy_setopt(handle.get(), CURLOPT_TIMEOUT_MS, std::max<long>(time_limit.count(), 1));
    curl_easy_setopt(handle.get(), CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(handle.get(), CURLOPT_WRITEDATA, &reply.body);
    reply.transfer = curl_easy_perform(handle.get());
    curl_off_t retry_after = 0;
    curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &retry_after);
    reply.retry_after = std::min<seconds>(seconds(retry_after), days(1));
    return reply;
}

bool has_expired(const Bytes &der) {
    const Certificate certificate = parse_certificate(der);
    const Crl crl = parse_crl(der);
    const ASN1_TIME *end =
        certificate ? X509_get0_notAfter(certificate.get()) : X509_CRL_get0_nextUpdate(crl.get());
    return end == nullptr || X509_cmp_current_time(end) <= 0;
}

/// Nothing if the entry is absent, damaged or expired.
std::vector<Bytes> read_cached(const std::string &file) {
    try {
        std::vector<Bytes> objects = split_certificates(read_file(file, reply_size_limit), file);
        return std::ranges::any_of(objects, has_expired) ? std::vector<Bytes>() : objects;
    } catch (const Error &) {
        return {};
    }
}

bool is_younger(const std::string &file, seconds age) {
    struct stat status {};
    return stat(file.c_str(), &status) == 0 &&
           system_clock::now() - system_clock::from_time_t(status.st_mtime) < age;
}

/// A cache that cannot be written costs only time.
void write_cached(const std::string &file, ByteView content) {
    try {
        std::filesystem::create_directories(std::filesystem::path(file).parent_path());
        replace_file(file, content);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "nsgx-verify: the download is not cached: %s\n", error.what());
    }
}

std::string product_path(const nsgx_guest_claims_t &guest, nsgx_product_t product) {
    return format("/{}/v1/{}", guest.signed_by_vlek ? "vlek" : "vcek", nsgx_product_name(product));
}

} // namespace

KeyService::KeyService(Settings settings)
    : settings_(std::move(settings)), deadline_(steady_clock::now() + settings_.time_limit) {
    if (!settings_.url.starts_with("https://") && !settings_.url.starts_with("http://"))
        fail(SGX_ERROR_INVALID_PARAMETER, "the key service's address must start with https:// or http://");
    while (settings_.url.ends_with('/'))
        settings_.url.pop_back();
}

std::vector<Bytes> KeyService::chain(const nsgx_guest_claims_t &guest, nsgx_product_t product) {
    return get(product_path(guest, product) + "/cert_chain", days(30));
}

std::vector<Bytes> KeyService::crl(const nsgx_guest_claims_t &guest, nsgx_product_t product) {
    return get(product_path(guest, product) + "/crl", days(1));
}

std::vector<Bytes> KeyService::vcek(const nsgx_guest_claims_t &guest, nsgx_product_t product) {
    const bool turin = product == NSGX_PRODUCT_TURIN;
    const ByteView chip = ByteView(guest.chip_id).first(turin ? 8 : sizeof guest.chip_id);
    if (guest.signed_by_vlek)
        fail(unavailable, "AMD does not hand out VLEK certificates: get it from the guest's host");
    if (std::ranges::count(chip, 0) == std::ssize(chip))
        fail(unavailable, "the host masks the chip id, so AMD cannot be asked: get the VCEK from the host");
    const nsgx_tcb_t tcb = guest.reported_tcb;
    return get(format("{}/{}?{}blSPL={}&teeSPL={}&snpSPL={}&ucodeSPL={}", product_path(guest, product),
                      to_hex(chip), turin ? format("fmcSPL={}&", tcb.fmc) : "", tcb.bootloader, tcb.tee,
                      tcb.snp, tcb.microcode),
               days(30));
}

std::vector<Bytes> KeyService::get(const std::string &path, seconds refresh_after) {
    const std::string url = settings_.url + path;
    std::array<uint8_t, SHA256_DIGEST_LENGTH> name{};
    SHA256(as_bytes(url).data(), url.size(), name.data());
    const std::string file =
        settings_.cache_folder.empty() ? "" : settings_.cache_folder + "/" + to_hex(name);

    std::vector<Bytes> cached = read_cached(file);
    if (!cached.empty() && is_younger(file, refresh_after))
        return cached;
    try {
        const Bytes body = download(url);
        std::vector<Bytes> objects = split_certificates(body, "the reply from " + url);
        if (!file.empty())
            write_cached(file, body);
        return objects;
    } catch (const Error &error) {
        if (cached.empty())
            throw;
        std::fprintf(stderr, "nsgx-verify: using an unexpired copy from the cache: %s\n", error.what());
        return cached;
    }
}

Bytes KeyService::download(const std::string &url) const {
    const auto time_left = [&] { return duration_cast<milliseconds>(deadline_ - steady_clock::now()); };
    int connection_failures = 0;
    for (milliseconds pause = settings_.first_pause;; pause = std::min(2 * pause, longest_pause)) {
        Reply reply = request(url, std::min(time_left(), attempt_limit));
        if (reply.transfer == CURLE_OK && reply.status == 200)
            return std::move(reply.body);
        const bool dropped = reply.transfer != CURLE_OK && reply.transfer != CURLE_WRITE_ERROR;
        if (!reply.is_busy() && (!dropped || ++connection_failures == most_connection_failures))
            fail(unavailable, "cannot fetch {}: {}", url, reply.problem());
        const milliseconds wait = std::max<milliseconds>(pause, reply.retry_after);
        if (wait >= time_left())
            fail(unavailable, "cannot fetch {} within the time limit: {}", url, reply.problem());
        std::this_thread::sleep_for(wait);
    }
}

std::string default_key_cache_folder() {
    const char *cache = std::getenv("XDG_CACHE_HOME");
    const char *home = std::getenv("HOME");
    if (cache != nullptr && cache[0] == '/')
        return format("{}/nestedsgx/amd-keys-v1", cache);
    return home != nullptr && home[0] == '/' ? format("{}/.cache/nestedsgx/amd-keys-v1", home) : "";
}

} // namespace nsgx
