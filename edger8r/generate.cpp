#include "edger8r/generate.hpp"

#include "edger8r/check.hpp"
#include "edger8r/compartments.hpp"
#include "edger8r/depfile.hpp"
#include "edger8r/emit.hpp"
#include "edger8r/hot_list.hpp"
#include "edger8r/lexer.hpp"
#include "edger8r/rust.hpp"
#include "support/draft.hpp"
#include "support/text.hpp"

#include <filesystem>

namespace nsgx::edl {
namespace {

namespace fs = std::filesystem;

void add_side(std::vector<OutputFile> &files, const Interface &written, const Unit &unit, Side side,
              const Options &options) {
    const bool is_trusted = side == Side::Trusted;
    const fs::path folder = is_trusted ? options.trusted_folder : options.untrusted_folder;
    const std::string stem = folder / (unit.interface.file_stem + (is_trusted ? "_t" : "_u"));
    files.push_back({stem + ".h", emit_header(unit, side)});
    if (!options.header_only)
        files.push_back({stem + ".c", is_trusted ? emit_trusted_source(unit) : emit_untrusted_source(unit)});
    if (options.rust)
        files.push_back({stem + ".rs", emit_rust(written, unit.types, side)});
}

std::vector<OutputFile> emit_files(const Interface &interface, const TypeTable &types,
                                   const Options &options) {
    if (options.rust && !interface.areas.empty())
        fail_at(interface.areas.front().where, "--rust does not write gates for compartments");
    if (!options.compartment.empty() && compartment_number(interface, options.compartment) < 0)
        fail_at(interface.where, "the enclave has no compartment '{}'", options.compartment);
    const Interface in_c = options.rust ? served_by_rust(interface) : interface;
    const Unit unit{in_c, types, options.use_prefix ? interface.identifier() + "_" : "", options.sdk_headers,
                    options.compartment};
    std::vector<OutputFile> files;
    if (options.trusted)
        add_side(files, interface, unit, Side::Trusted, options);
    if (options.untrusted)
        add_side(files, interface, unit, Side::Untrusted, options);
    return files;
}

/// Sources are absolute, because a build tool may read the rule in another folder.
std::string rule_for(const std::vector<OutputFile> &files, std::vector<std::string> sources) {
    std::vector<std::string> targets;
    targets.reserve(files.size());
    for (const OutputFile &file : files)
        targets.push_back(file.path);
    for (std::string &source : sources)
        source = fs::absolute(source);
    return dependency_rule(targets, sources);
}

void make_folder_for(const std::string &path) {
    const fs::path folder = fs::path(path).parent_path();
    std::error_code error;
    if (!folder.empty())
        fs::create_directories(folder, error);
    if (error)
        fail(SGX_ERROR_INVALID_PARAMETER, "cannot make the folder {}: {}", folder.string(), error.message());
}

} // namespace

Output generate(const Options &options) {
    Output output;
    std::string rules;
    std::map<std::string, fs::path> stems;
    for (const std::string &name : options.files) {
        Interface interface = read_interface(name, options.reading);
        if (!is_includable(interface.file_stem + "_t.h"))
            fail(SGX_ERROR_INVALID_PARAMETER,
                 "C cannot include a header named after '{}', which has a quote or a control character",
                 name);
        const auto [first, is_new] = stems.emplace(interface.file_stem, interface.sources.front());
        if (!is_new && fs::equivalent(first->second, interface.sources.front()))
            continue;
        if (!is_new)
            fail(SGX_ERROR_INVALID_PARAMETER, "'{}' and '{}' would write the same files",
                 first->second.string(), name);

        const TypeTable types(interface);
        for (const auto &warnings : {check(interface, types, !options.header_only),
                                     apply_hot_lists(interface, types, options.hot_lists)})
            output.warnings.insert(output.warnings.end(), warnings.begin(), warnings.end());
        const std::vector<OutputFile> files = emit_files(interface, types, options);
        output.files.insert(output.files.end(), files.begin(), files.end());
        if (!options.depfile.empty())
            rules += rule_for(files, interface.sources);
    }
    if (!options.depfile.empty())
        output.files.push_back({options.depfile, rules});
    return output;
}

void write_files(const std::vector<OutputFile> &files) {
    std::vector<std::pair<std::string, ByteView>> contents;
    for (const OutputFile &file : files) {
        make_folder_for(file.path);
        contents.emplace_back(file.path, as_bytes(file.text));
    }
    replace_files(contents);
}

} // namespace nsgx::edl
