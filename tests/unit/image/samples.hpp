// The sample enclaves, ways to alter them, and a check of the error that follows.
#pragma once

#include "image/metadata.hpp"
#include "image/records.hpp"
#include "image/sign/config.hpp"
#include "image/sign/draft.hpp"
#include "support/error.hpp"
#include "support/file.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <sstream>

namespace nsgx {

inline const std::string sample_folder = NSGX_TEST_DATA "/image/";

inline Bytes read_whole(const std::string &path) {
    return read_file(path, 1 << 20);
}

inline Bytes signed_sample() {
    return read_whole(sample_folder + "tiny.signed.so");
}

inline std::string variant_path(const std::string &name) {
    return TINY_VARIANTS "/" + name + ".so";
}

/// The configuration for "Tag=value Tag=value", one tag a line from line 2 on.
inline Config config_of(const std::string &settings) {
    std::string xml = "<EnclaveConfiguration>\n";
    std::istringstream words(settings);
    for (std::string word; words >> word;)
        xml += format("<{0}>{1}</{0}>\n", word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
    return parse_config(xml + "</EnclaveConfiguration>", "config.xml");
}

/// The file with new metadata, whose SIGSTRUCT has no date, key or signature.
inline Bytes with_metadata(const Bytes &file, const std::string &settings) {
    const MetadataDraft draft(ElfFile(file), config_of(settings), 0);
    return draft.signed_file(draft.sigstruct());
}

inline size_t block_offset(const Bytes &file, size_t index = 0) {
    return metadata_blocks(metadata_room(ElfFile(file))).at(index).bytes().data() - file.data();
}

template <typename Record>
void edit(Bytes &file, size_t offset, const std::function<void(Record &)> &change) {
    Record record = read_record<Record>(file, offset).value();
    change(record);
    std::memcpy(&file[offset], &record, sizeof record);
}

inline testing::AssertionResult fails_with(sgx_status_t status, std::string_view words,
                                           const std::function<void()> &action) {
    try {
        action();
    } catch (const Error &error) {
        if (error.status() == status && std::string_view(error.what()).find(words) != std::string_view::npos)
            return testing::AssertionSuccess();
        return testing::AssertionFailure()
               << format("{:#x} \"{}\", not {:#x} \"{}\"", +error.status(), error.what(), +status, words);
    }
    return testing::AssertionFailure() << "no error, where this was due: " << words;
}

} // namespace nsgx
