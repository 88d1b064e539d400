#include "monitor/root_key.hpp"

#include "monitor/quoting/tpm_sealing.hpp"
#include "support/error.hpp"
#include "support/pcrs.hpp"

#include <algorithm>

namespace nsgx {
namespace {

constexpr sgx_status_t no_key = SGX_ERROR_SERVICE_UNAVAILABLE;

// Both have one file name, so that a release which knows only the first does not make a new key beside the
// second.
constexpr uint32_t plain_version = 1, tpm_version = 2;

SecretFile key_file(const std::string &folder) {
    return {folder, {"root.key", "NSGX-ROOTKEY", "root key", tpm_version}};
}

RootKey random_key() {
    RootKey key{};
    fill_random(key.data(), key.size());
    return key;
}

RootKey plain_key(const SecretFile &file, const Secret &stored) {
    RootKey key{};
    if (stored.content.size() != key.size())
        file.fail_as_damaged();
    std::ranges::copy(stored.content, key.begin());
    return key;
}

RootKey load_sealed_key(const RootSettings &settings) {
    const SecretFile file = key_file(settings.state_folder);
    const Tpm tpm(settings);
    if (!file.exists())
        file.create(
            {tpm_version, seal_to_tpm(tpm, random_key(), tpm.read_pcrs(parse_boot_pcrs(settings.tpm_pcrs)))});
    const Secret stored = file.read();
    if (stored.version != tpm_version)
        fail(no_key,
             "NSGX_ROOT is tpm, but {} is not sealed to the TPM; `nsgx tpm seal` does that and keeps sealed "
             "data readable",
             file.path());
    return unseal_from_tpm(tpm, stored.content, file.path());
}

} // namespace

std::string root_key_path(const std::string &folder) {
    return key_file(folder).path();
}

RootKey load_root_key(const RootSettings &settings) {
    return settings.choice == "tpm" ? load_sealed_key(settings) : load_root_key(settings.state_folder);
}

RootKey load_root_key(const std::string &folder) {
    if (!key_file(folder).exists())
        store_root_key(folder, random_key());
    return read_root_key(folder);
}

RootKey read_root_key(const std::string &folder) {
    const SecretFile file = key_file(folder);
    const Secret stored = file.read();
    if (stored.version == tpm_version)
        fail(no_key, "{} is sealed to a TPM, and opens only for a monitor with NSGX_ROOT=tpm", file.path());
    return plain_key(file, stored);
}

bool store_root_key(const std::string &folder, const RootKey &key) {
    return key_file(folder).create({plain_version, {key.begin(), key.end()}});
}

bool root_key_is_tpm_sealed(const std::string &folder) {
    const SecretFile file = key_file(folder);
    return file.exists() && file.read().version == tpm_version;
}

nsgx_pcrs_t root_key_pcrs(const std::string &folder) {
    const SecretFile file = key_file(folder);
    return pcrs_of_sealed(file.read().content, file.path());
}

void seal_root_key(const RootSettings &settings, uint32_t mask, const nsgx_pcrs_t &expected,
                   const std::string &backup) {
    const SecretFile file = key_file(settings.state_folder);
    const Tpm tpm(settings);
    if (!file.exists())
        fail(no_key, "there is no {} to seal; `nsgx info` makes one", file.path());
    const Secret stored = file.read();
    RootSettings without_tpm = settings;
    without_tpm.choice = "auto";
    if (stored.version != tpm_version && open_root_of_trust(without_tpm)->sealing_secret())
        fail(no_key, "this is an SEV-SNP guest, whose keys also depend on the chip; under a TPM root, what "
                     "was sealed here would not open");
    const RootKey key = stored.version == tpm_version ? unseal_from_tpm(tpm, stored.content, file.path())
                                                      : plain_key(file, stored);

    nsgx_pcrs_t pcrs = tpm.read_pcrs(mask | expected.mask);
    // With the present values, since only those can be tried.
    if (unseal_from_tpm(tpm, seal_to_tpm(tpm, key, pcrs), "a trial key") != key)
        fail(no_key, "the TPM does not give back what it sealed");
    for (const int index : pcr_indices(expected.mask))
        std::ranges::copy(expected.values[index], pcrs.values[index]);
    file.replace({tpm_version, seal_to_tpm(tpm, key, pcrs)}, backup);
}

} // namespace nsgx
