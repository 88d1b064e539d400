#include "monitor/quoting/snp_root.hpp"

#include "monitor/quoting/snp_guest.hpp"
#include "support/certificates.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <mutex>

namespace nsgx {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds first_pause(2);
constexpr std::chrono::seconds longest_pause(64);

std::string common_name(const X509_NAME *name) {
    std::array<char, 65> text{};
    X509_NAME_get_text_by_NID(name, NID_commonName, text.data(), text.size());
    return text.data();
}

/// Follows issuers up from the leaf that the report names. The verifier judges them; this only picks.
void add_certificates(const nsgx_snp_report &report, const std::vector<Bytes> &offered,
                      RootEvidence &evidence) {
    std::string wanted = NSGX_SNP_SIGNER(report.key_info) == NSGX_SNP_SIGNER_VLEK ? "SEV-VLEK" : "SEV-VCEK";
    for (const nsgx_quote_tag tag : {NSGX_RECORD_LEAF, NSGX_RECORD_INTERMEDIATE, NSGX_RECORD_ROOT}) {
        const auto found = std::ranges::find_if(offered, [&](const Bytes &der) {
            const Certificate certificate = parse_certificate(der);
            return certificate && common_name(X509_get_subject_name(certificate.get())) == wanted;
        });
        if (found == offered.end())
            return;
        evidence.records[tag] = *found;
        wanted = common_name(X509_get_issuer_name(parse_certificate(*found).get()));
    }
}

class SnpRoot : public RootOfTrust {
public:
    SnpRoot(RootSettings settings, bool has_device, bool has_tsm)
        : settings_(std::move(settings)), has_device_(has_device), has_tsm_(has_tsm) {}

    nsgx_quote_root kind() const override { return NSGX_QUOTE_ROOT_SNP; }

    std::string describe() const override {
        return format("SEV-SNP, through {}; keys are {}tied to the chip",
                      has_tsm_ ? "configfs-tsm" : settings_.device, has_device_ ? "" : "not ");
    }

    RootEvidence attest(const Binding &binding) override {
        // The operator's come first, so that they can replace a host's stale ones.
        std::vector<Bytes> offered;
        if (!settings_.certificates.empty())
            offered = read_certificates(settings_.certificates);

        nsgx_snp_report report{};
        const GuestReport answer = paced([&] {
            GuestReport fresh = has_tsm_ ? report_from_tsm(settings_.tsm_folder, binding)
                                         : report_from_device(settings_.device, binding);
            if (fresh.report.size() != sizeof report)
                fail(SGX_ERROR_SERVICE_UNAVAILABLE, "the SEV-SNP report has {} bytes, not {}",
                     fresh.report.size(), sizeof report);
            std::memcpy(&report, fresh.report.data(), sizeof report);
            if (!std::ranges::equal(report.report_data, binding))
                fail(SGX_ERROR_SERVICE_UNAVAILABLE, "the SEV-SNP report is not the one that was asked for");
            return fresh;
        });
        try {
            std::ranges::move(split_certificates(answer.certificate_table, "the host's table"),
                              std::back_inserter(offered));
        } catch (const Error &) {
            // A verifier can get the certificates elsewhere, and says so if it has none.
        }

        RootEvidence evidence{{{NSGX_RECORD_SNP_REPORT, answer.report}},
                              {answer.report.begin(), answer.report.begin() + NSGX_SNP_SIGNED_SIZE}};
        add_certificates(report, offered, evidence);
        return evidence;
    }

    std::optional<RootSecret> sealing_secret() override {
        if (!has_device_)
            return std::nullopt;
        return paced([&] { return key_from_device(settings_.device); });
    }

private:
    /// One request at a time, and after a failure none for a while: if the host throttles for long enough,
    /// the kernel gives up the guest's only key to the firmware.
    template <typename Request>
    std::invoke_result_t<Request> paced(Request request) {
        const std::lock_guard lock(mutex_);
        if (last_failure_ && Clock::now() < retry_at_)
            throw Error(*last_failure_);
        try {
            auto answer = request();
            pause_ = first_pause;
            return answer;
        } catch (const Error &error) {
            last_failure_ = error;
            retry_at_ = Clock::now() + pause_;
            pause_ = std::min(2 * pause_, longest_pause);
            throw;
        }
    }

    const RootSettings settings_;
    const bool has_device_;
    const bool has_tsm_;
    std::mutex mutex_;
    std::optional<Error> last_failure_;
    Clock::time_point retry_at_;
    std::chrono::seconds pause_ = first_pause;
};

} // namespace

std::unique_ptr<RootOfTrust> open_snp_root(const RootSettings &settings) {
    const bool has_device = device_is_usable(settings.device);
    const bool has_tsm = tsm_is_usable(settings.tsm_folder);
    return has_device || has_tsm ? std::make_unique<SnpRoot>(settings, has_device, has_tsm) : nullptr;
}

} // namespace nsgx
