// The secret from which every key derives, kept in a file: as it is, or sealed to a TPM. Every function
// throws Error with the reason, and none loses a key that is there.
#pragma once

#include "monitor/quoting/root_of_trust.hpp"
#include "monitor/quoting/secret_file.hpp"
#include "support/state_folder.hpp"

#include <nsgx_verify.h>

namespace nsgx {

using RootKey = std::array<uint8_t, 32>;

std::string root_key_path(const std::string &folder);

/// Reads the root key, or makes one if there is none. Of several monitors that race to make it, all get
/// the same one. It must be sealed to the TPM if that is the chosen root, and only then.
RootKey load_root_key(const RootSettings &settings);

/// The same for a key that is not sealed.
RootKey load_root_key(const std::string &folder);

/// Never makes one, and refuses one that is sealed.
RootKey read_root_key(const std::string &folder);

/// Stores a key that is not sealed. Returns false, and changes nothing, if the folder has a root key.
bool store_root_key(const std::string &folder, const RootKey &key);

bool root_key_is_tpm_sealed(const std::string &folder);

/// What a key that is sealed to a TPM needs its PCRs to be.
nsgx_pcrs_t root_key_pcrs(const std::string &folder);

/// Seals the root key that is there, sealed or not, to the PCRs of `mask`: to their `expected` values where
/// those are given, else to their present ones. The file as it was becomes `backup`, which must not exist.
void seal_root_key(const RootSettings &settings, uint32_t mask, const nsgx_pcrs_t &expected,
                   const std::string &backup);

} // namespace nsgx
