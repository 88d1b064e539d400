#include "quote-verify/cli/options.hpp"

#include "support/error.hpp"
#include "support/pcrs.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <ctime>

namespace nsgx {
namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;

using Texts = std::vector<std::string>;

/// The policy's part of the command line, as typed. It is applied over the policy file.
struct PolicyFlags {
    Texts certificates, crls, measurements, mrenclaves, mrsigners, floors, providers, tpm_keys, tpm_cas, pcrs;
    // Lists, so that an empty value is an error rather than no value.
    Texts files, vmpl, minimum_level;
    std::array<Texts, policy_values.size()> values;
    std::array<bool, policy_switches.size()> switches{};
};

std::string flag_name(std::string setting) {
    std::ranges::replace(setting, '_', '-');
    return "--" + setting;
}

CLI::Option *add_list(CLI::App &command, const std::string &name, Texts &texts, const char *form,
                      const char *help) {
    return command.add_option(name, texts, help)->type_name(form)->allow_extra_args(false);
}

void add_single(CLI::App &command, const std::string &name, Texts &texts, const char *form,
                const char *help) {
    add_list(command, name, texts, form, help)
        ->expected(1)
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

void add_policy_flags(CLI::App &command, PolicyFlags &flags) {
    add_single(command, "--policy", flags.files, "FILE", "A policy file; the other flags add to it");
    add_list(command, "--cert,--chain", flags.certificates, "FILE",
             "AMD's or a TPM key's certificates: PEM, DER, a host's table or a folder, in any order");
    add_list(command, "--crl", flags.crls, "FILE", "A CRL, which must then be current");
    add_list(command, "--measurement", flags.measurements, "HEX[=LEVEL]",
             "A guest to accept, and the highest level it may claim (default: process)");
    add_list(command, "--tpm-key", flags.tpm_keys, "HEX[=LEVEL]",
             "A TPM key to accept, by its SHA-256, and the highest level it may claim (default: process)");
    add_list(command, "--tpm-ca", flags.tpm_cas, "HEX[=LEVEL]", "The same for the key of a CA of TPM keys");
    add_list(command, "--pcr", flags.pcrs, "N=HEX", "A value that those TPMs must show");
    add_list(command, "--mrenclave", flags.mrenclaves, "HEX", "An enclave to accept");
    add_list(command, "--mrsigner", flags.mrsigners, "HEX=PRODUCT,SVN",
             "A signer's product to accept, from that version on");
    add_list(command, "--minimum-tcb", flags.floors, "PRODUCT:PART=N,...",
             "Firmware floor, such as Milan:bootloader=4,snp=24,microcode=219");
    add_list(command, "--provider", flags.providers, "NAME", "A cloud provider whose VLEK may sign");
    add_single(command, "--vmpl", flags.vmpl, "N", "The VMPL to expect (default: 0)");
    add_single(command, "--minimum-level", flags.minimum_level, "LEVEL", "none, process, service or vmpl");
    for (size_t index = 0; index < policy_values.size(); index++)
        add_single(command, flag_name(policy_values[index].name), flags.values[index], "HEX",
                   policy_values[index].help);
    for (size_t index = 0; index < policy_switches.size(); index++)
        command.add_flag(flag_name(policy_switches[index].name), flags.switches[index],
                         policy_switches[index].help);
}

/// Removes and returns the text before the first `separator`; all of it if there is none.
std::string_view take_until(std::string_view &text, char separator) {
    const std::string_view head = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), head.size() + 1));
    return head;
}

uint64_t parse_number(std::string_view text, std::string_view name) {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc() || end != text.end())
        fail(invalid, "{} must be a whole number, not \"{}\"", name, text);
    return number;
}

void add_floor(Policy &policy, std::string_view text) {
    const nsgx_product_t product = parse_product(take_until(text, ':'));
    nsgx_tcb_t tcb{};
    while (!text.empty()) {
        const std::string_view name = take_until(text, '=');
        set_tcb_component(tcb, product, name, parse_number(take_until(text, ','), name));
    }
    policy.add_tcb_floor(product, tcb);
}

void add_tpms(const PolicyFlags &flags, Policy &policy) {
    if (!flags.pcrs.empty() && flags.tpm_keys.empty() && flags.tpm_cas.empty())
        fail(invalid, "--pcr needs --tpm-key or --tpm-ca");
    nsgx_pcrs_t pcrs{};
    for (std::string_view text : flags.pcrs) {
        const std::string_view index = take_until(text, '=');
        set_boot_pcr(pcrs, index, text);
    }
    for (const bool by_ca : {false, true}) {
        for (std::string_view text : by_ca ? flags.tpm_cas : flags.tpm_keys) {
            const std::string_view hash = take_until(text, '=');
            policy.add_tpm(hash, by_ca, pcrs, text.empty() ? NSGX_LEVEL_PROCESS : parse_level(text));
        }
    }
}

void apply(const PolicyFlags &flags, Policy &policy) {
    for (const std::string &file : flags.files)
        policy.load(file);
    for (const std::string &file : flags.certificates)
        policy.add_collateral_from(file);
    for (const std::string &file : flags.crls) {
        if (!policy.add_collateral_from(file))
            fail(invalid, "{} holds no CRL", file);
        policy.require_crl = 1;
    }
    for (std::string_view text : flags.measurements) {
        const std::string_view measurement = take_until(text, '=');
        policy.add_guest(measurement, text.empty() ? NSGX_LEVEL_PROCESS : parse_level(text));
    }
    add_tpms(flags, policy);
    for (const std::string &mrenclave : flags.mrenclaves)
        policy.add_enclave(mrenclave);
    for (std::string_view text : flags.mrsigners) {
        const std::string_view mrsigner = take_until(text, '=');
        const uint64_t product = parse_number(take_until(text, ','), "PRODUCT in --mrsigner HEX=PRODUCT,SVN");
        policy.add_signer(mrsigner, product, parse_number(text, "SVN in --mrsigner HEX=PRODUCT,SVN"));
    }
    for (const std::string &floor : flags.floors)
        add_floor(policy, floor);
    for (const std::string &provider : flags.providers)
        policy.add_provider(provider);
    for (const std::string &vmpl : flags.vmpl)
        policy.set_vmpl(parse_number(vmpl, "--vmpl"));
    for (const std::string &level : flags.minimum_level)
        policy.minimum_level = parse_level(level);
    for (size_t index = 0; index < policy_values.size(); index++) {
        for (const std::string &hex : flags.values[index])
            policy.expect(policy_values[index], hex);
    }
    for (size_t index = 0; index < policy_switches.size(); index++)
        policy.*policy_switches[index].member |= int(flags.switches[index]);
}

struct CheckFlags {
    Texts time, key_service, time_limit;
    bool fetch = false;
};

void add_check_flags(CLI::App &command, CheckFlags &flags) {
    add_single(command, "--at", flags.time, "RFC3339", "Check as of this time instead of now");
    command.add_flag("--fetch", flags.fetch, "Get the CRL and missing certificates from AMD's key service");
    add_single(command, "--key-service", flags.key_service, "URL", "With --fetch: a mirror to ask instead");
    add_single(command, "--fetch-timeout", flags.time_limit, "SECONDS", "With --fetch (default: 120)");
}

void apply(const CheckFlags &flags, Options &options) {
    options.time = flags.time.empty() ? std::time(nullptr) : parse_time(flags.time[0]);
    if (!flags.fetch) {
        if (!flags.key_service.empty() || !flags.time_limit.empty())
            fail(invalid, "--key-service and --fetch-timeout need --fetch");
        return;
    }
    KeyService::Settings &settings = options.fetch.emplace();
    settings.cache_folder = default_key_cache_folder();
    for (const std::string &url : flags.key_service)
        settings.url = url;
    for (const std::string &limit : flags.time_limit)
        settings.time_limit =
            std::chrono::seconds(std::min<uint64_t>(parse_number(limit, "--fetch-timeout"), 86400));
}

} // namespace

bool parse_options(int count, const char *const *arguments, Options &options) {
    CLI::App app("Verifies NestedSGX quotes and AMD SEV-SNP reports.", "nsgx-verify");
    const std::string footer =
        "Exit status: 0 accepted, 1 refused, 2 wrong usage or something unreadable.\n\n"
        "example: nsgx-verify ";
    app.footer(footer + "quote quote.bin --allow-simulated --mrenclave HEX");
    app.set_version_flag("--version", "nsgx-verify " NSGX_VERSION);
    app.require_subcommand(0, 1);
    PolicyFlags policy;
    CheckFlags checking;

    const auto add_command = [&](Command command, const char *name, const char *help, const char *example) {
        CLI::App &added = *app.add_subcommand(name, help);
        added.footer(footer + name + " " + example);
        added.callback([&options, command] { options.command = command; });
        if (command == Command::embed) {
            added.add_option("-o,--output", options.output, "Where to write it (default: standard output)");
        } else {
            added.add_option("FILE", options.file, "Raw, hex, base64 or PEM; - for standard input")
                ->required();
            added.add_flag("--json", options.json, "Print JSON");
        }
        if (command != Command::show)
            add_policy_flags(added, policy);
        if (command != Command::show && command != Command::embed)
            add_check_flags(added, checking);
    };
    add_command(Command::quote, "quote", "Verify a quote",
                "quote.bin --measurement HEX --mrenclave HEX --report-data HEX");
    add_command(Command::report, "report", "Verify a bare SNP report, or Azure's wrapping of one",
                "report.bin --cert vcek.der --chain chain.pem --measurement HEX");
    add_command(Command::certificate, "certificate", "Verify an attested TLS certificate",
                "server.pem --policy policy.json");
    add_command(Command::show, "show", "Print what a quote, report or certificate says, without verifying it",
                "quote.bin --json");
    add_command(Command::embed, "embed", "Write a policy as C source to link into an enclave",
                "--policy policy.json -o policy.c");

    try {
        app.parse(count, arguments);
    } catch (const CLI::Success &request) {
        app.exit(request);
        return false;
    } catch (const CLI::ParseError &error) {
        fail(invalid, "{} (see --help)", error.what());
    }
    if (app.get_subcommands().empty())
        fail(invalid, "name a command: quote, report, certificate, show or embed (see --help)");
    for (const char *flag :
         {"--mrenclave", "--mrsigner", "--minimum-level", "--platform-nonce", "--tpm-key", "--tpm-ca"}) {
        if (options.command == Command::report && app.get_subcommand("report")->count(flag) != 0)
            fail(invalid, "{} cannot be checked: a bare report is not about an enclave", flag);
    }
    apply(policy, options.policy);
    apply(checking, options);
    return true;
}

int64_t parse_time(const std::string &text) {
    std::tm date{};
    const char *rest = strptime(text.c_str(), "%Y-%m-%d", &date);
    if (rest != nullptr && *rest != '\0') {
        rest = std::strchr("Tt ", *rest) != nullptr ? strptime(rest + 1, "%H:%M:%S", &date) : nullptr;
        if (rest != nullptr && *rest == '.')
            rest += 1 + std::strspn(rest + 1, "0123456789");
        if (rest != nullptr)
            rest = *rest == 'z' ? rest + 1 : strptime(rest, "%z", &date);
    }
    // timegm turns 30 February into a day in March, and forgets the offset.
    const std::tm given = date;
    const int64_t seconds = timegm(&date);
    const bool exists = date.tm_mday == given.tm_mday || given.tm_sec == 60;
    if (rest == nullptr || *rest != '\0' || !exists || given.tm_year < 70)
        fail(invalid, "\"{}\" is not a time with its zone, such as 2025-01-31T12:00:00Z", text);
    return seconds - given.tm_gmtoff;
}

} // namespace nsgx
