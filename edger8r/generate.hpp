#pragma once

#include "edger8r/imports.hpp"

namespace nsgx::edl {

struct Options {
    std::vector<std::string> files;
    ReadOptions reading;
    std::vector<std::string> hot_lists;
    bool trusted = true;
    bool untrusted = true;
    bool header_only = false;
    bool use_prefix = false;
    bool rust = false;
    std::string trusted_folder;
    std::string untrusted_folder;
    std::string depfile;
    std::string compartment;
    std::string sdk_headers;
};

struct OutputFile {
    std::string path;
    std::string text;
};

struct Output {
    std::vector<OutputFile> files;
    std::vector<std::string> warnings;
};

/// Everything that the options ask for, in memory, so that a fault in any input leaves the disk as it was.
Output generate(const Options &options);

/// Writes the files, making their folders. If one cannot be written, none is.
void write_files(const std::vector<OutputFile> &files);

} // namespace nsgx::edl
