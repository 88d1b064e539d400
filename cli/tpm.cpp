// nsgx tpm: what the operator of a monitor with a TPM root does by hand. It runs as the monitor's user.
#include "abi/tpm.h"
#include "cli/commands.hpp"
#include "monitor/quoting/tpm.hpp"
#include "monitor/quoting/tpm_root.hpp"
#include "monitor/root_key.hpp"
#include "support/error.hpp"
#include "support/pcrs.hpp"
#include "support/text.hpp"

#include <CLI/CLI.hpp>
#include <openssl/pem.h>

#include <algorithm>

namespace nsgx {
namespace {

/// A PCR starts as all zeros or all ones.
bool is_untouched(ByteView value) {
    return (value[0] == 0 || value[0] == 0xff) && std::ranges::count(value, value[0]) == NSGX_PCR_SIZE;
}

void print_rule(const RootSettings &settings, uint32_t mask) {
    const std::string key = to_hex(sha256(tpm_public_key(settings)));
    const nsgx_pcrs_t pcrs = Tpm(settings).read_pcrs(mask);
    std::string values;
    for (const int index : pcr_indices(mask))
        values +=
            format("{}\n    \"{}\": \"{}\"", values.empty() ? "" : ",", index, to_hex(pcrs.values[index]));
    std::printf("{\n  \"key_sha256\": \"%s\",\n  \"highest_level\": \"process\",\n  \"pcrs\": {%s\n  }\n}\n",
                key.c_str(), values.c_str());
}

void print_key(const RootSettings &settings) {
    const Bytes der = tpm_public_key(settings);
    if (PEM_write(stdout, PEM_STRING_PUBLIC, "", der.data(), long(der.size())) <= 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "write the key");
}

void seal(const RootSettings &settings, const std::optional<std::string> &list,
          const std::vector<std::string> &expectations, const std::string &backup) {
    nsgx_pcrs_t expected{};
    for (const std::string_view text : expectations) {
        const size_t equals = std::min(text.find('='), text.size());
        set_boot_pcr(expected, text.substr(0, equals), text.substr(std::min(equals + 1, text.size())));
    }
    const bool was_sealed = root_key_is_tpm_sealed(settings.state_folder);
    const uint32_t mask = was_sealed && !list ? root_key_pcrs(settings.state_folder).mask
                                              : parse_boot_pcrs(list.value_or(settings.tpm_pcrs));
    seal_root_key(settings, mask, expected, backup);

    const nsgx_pcrs_t pcrs = root_key_pcrs(settings.state_folder);
    std::printf("%s is sealed to PCR %s. Monitors need NSGX_ROOT=tpm.\n",
                root_key_path(settings.state_folder).c_str(), pcr_list(pcrs.mask).c_str());
    std::printf(was_sealed ? "%s opens under the earlier values; remove it once they are no longer trusted.\n"
                           : "%s holds the key in the clear; keep it safe, away from this machine.\n",
                backup.c_str());
    for (const int index : pcr_indices(pcrs.mask))
        if (is_untouched(pcrs.values[index]))
            std::printf("Nothing is measured into PCR %d, so it protects nothing.\n", index);
}

} // namespace

int run_tpm(int argc, char **argv) {
    CLI::App app("Looks after a TPM root of trust. Run it as the monitor's user, with its NSGX_STATE_DIR and "
                 "NSGX_TPM.",
                 "nsgx tpm");
    app.require_subcommand(1);
    std::optional<std::string> pcrs;
    std::vector<std::string> expectations;
    std::string backup;
    CLI::App &rule = *app.add_subcommand(
        "rule", "Print this machine, as it has booted, as an entry of a policy's \"tpms\"");
    rule.add_option("--pcrs", pcrs, "The PCRs to name (default: 0,2,4,7)")->type_name("N,...");
    CLI::App &key = *app.add_subcommand("key", "Print the monitor's TPM key in PEM, for a CA to certify");
    CLI::App &sealing = *app.add_subcommand(
        "seal", "Seal the root key to the TPM, or seal it anew. Sealed data stays readable");
    sealing.add_option("--backup", backup, "A new file for the root key as it was")
        ->type_name("FILE")
        ->required();
    sealing
        .add_option("--pcrs", pcrs,
                    "The PCRs (default: those that it is sealed to, else NSGX_TPM_PCRS, else 7)")
        ->type_name("N,...");
    sealing.add_option("--expect", expectations, "A PCR's value after the next boot")->type_name("N=HEX");
    rule.footer("example: nsgx tpm rule --pcrs 0,2,4,7 > machine.json");
    key.footer("example: nsgx tpm key > tpm-key.pem");
    sealing.footer("example: nsgx tpm seal --backup root.key.before --pcrs 7");
    app.footer("example: nsgx tpm rule");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError &error) {
        return app.exit(error) == 0 ? 0 : 2;
    }

    // Its log would repeat our errors at length.
    setenv("TSS2_LOG", "all+none", /*overwrite=*/0);
    const RootSettings settings = RootSettings::from_environment();
    if (rule.parsed())
        print_rule(settings, parse_boot_pcrs(pcrs.value_or("0,2,4,7")));
    else if (key.parsed())
        print_key(settings);
    else
        seal(settings, pcrs, expectations, backup);
    return 0;
}

} // namespace nsgx
