#include "edger8r/imports.hpp"

#include "edger8r/limits.hpp"
#include "edger8r/parser.hpp"
#include "edger8r/preprocessor.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

namespace nsgx::edl {
namespace {

namespace fs = std::filesystem;

using Names = std::set<std::string>;

/// The functions that an import asks for; nothing means all.
using Selection = std::optional<Names>;

void append_new(std::vector<std::string> &list, const std::vector<std::string> &more) {
    for (const std::string &item : more) {
        if (std::ranges::find(list, item) == list.end())
            list.push_back(item);
        if (list.size() > max_list_length)
            fail(SGX_ERROR_INVALID_PARAMETER, "with '{}', more than {} files are included or imported", item,
                 max_list_length);
    }
}

std::optional<fs::path> find_file(const std::string &name, const std::vector<std::string> &folders) {
    for (const std::string &folder : folders) {
        const fs::path candidate = folder == "." ? fs::path(name) : fs::path(folder) / name;
        std::error_code ignored;
        if (fs::exists(candidate, ignored) && !fs::is_directory(candidate, ignored))
            return candidate;
    }
    return std::nullopt;
}

/// Gathers declarations. One that two files state alike counts once, as when a project has its own copy of
/// a file that it also reaches in the SDK. Other repeats stay in, for the checks to report.
template <typename Declaration>
class Merger {
public:
    void add(std::vector<Declaration> &list, const Declaration &declaration, const std::string &key,
             const Module &module) {
        if (!taken_.insert(&declaration).second)
            return;
        const auto [first, is_new] = first_.emplace(key, std::pair(&declaration, &module));
        if (is_new || first->second.second == &module || *first->second.first != declaration)
            list.push_back(declaration);
    }

private:
    std::set<const Declaration *> taken_;
    std::map<std::string, std::pair<const Declaration *, const Module *>> first_;
};

class Importer {
public:
    explicit Importer(const ReadOptions &options) : options_(options), folders_(options.search_path) {
        folders_.emplace_back(".");
    }

    Interface read(const std::string &name) {
        const std::optional<fs::path> path = find_file(name, folders_);
        if (std::error_code ignored; !path && fs::is_directory(name, ignored))
            fail(SGX_ERROR_INVALID_PARAMETER, "'{}' is a folder, not an EDL file", name);
        if (!path)
            fail(SGX_ERROR_INVALID_PARAMETER, "cannot find the file '{}' in: {}", name, join(folders_, ", "));
        const File &root = load(*path);
        interface_.file_stem = path->stem();
        interface_.where = root.module.where;
        interface_.areas = root.module.areas;
        interface_.gates = root.module.gates;
        take(root, std::nullopt);
        for (const std::string &import : options_.imports)
            take_import({import, {}, root.module.where}, root);
        return std::move(interface_);
    }

private:
    struct File {
        fs::path path;
        Module module;
    };

    const File &load(const fs::path &path) {
        // A pipe has no place in any folder.
        const std::string resolved = fs::is_fifo(path) ? path : fs::canonical(path);
        if (const auto known = files_.find(resolved); known != files_.end())
            return known->second;

        const TokenList list = read_tokens(path, options_.preprocessor);
        const File &file = files_.emplace(resolved, File{path, parse(list.tokens)}).first->second;
        append_new(interface_.sources, {path});
        append_new(interface_.sources, list.included);
        append_new(interface_.includes.common, file.module.includes.common);
        append_new(interface_.includes.trusted, file.module.includes.trusted);
        append_new(interface_.includes.untrusted, file.module.includes.untrusted);
        for (const Definition &definition : file.module.definitions) {
            const bool is_anonymous = definition.name.empty() && !definition.enumerators.empty();
            const std::string &key = is_anonymous ? definition.enumerators.front().name : definition.name;
            definitions_.add(interface_.definitions, definition, key, file.module);
        }
        return file;
    }

    const File &open(const Import &import, const File &importer) {
        std::vector<std::string> folders = folders_;
        if (importer.path.has_parent_path())
            append_new(folders, {importer.path.parent_path()});
        const std::optional<fs::path> path = find_file(import.path, folders);
        if (!path)
            fail_at(import.where, "cannot find '{}' in: {}; add its folder with --search-path", import.path,
                    join(folders, ", "));
        if (open_files_.size() > max_nesting)
            fail_at(import.where, "imports are nested more than {} deep", max_nesting);
        if (++imports_followed_ > max_imports_followed)
            fail_at(import.where, "more than {} imports have to be followed", max_imports_followed);

        const File &file = load(*path);
        if (!file.module.areas.empty() || !file.module.gates.empty())
            fail_at(import.where, "'{}' declares compartments, which only the enclave's own file may",
                    import.path);
        std::string cycle;
        for (auto link = std::ranges::find(open_files_, &file); link != open_files_.end(); ++link)
            cycle += (*link)->path.string() + " -> ";
        if (!cycle.empty())
            fail_at(import.where, "imports form a circle: {}{}", cycle, file.path.string());
        return file;
    }

    /// Adds the selected functions of a file and its imports. Returns the names that it found.
    const Names &take(const File &file, const Selection &selection) {
        const auto [visit, is_new] = visits_.try_emplace({&file, selection});
        Names &found = visit->second;
        if (!is_new)
            return found;

        Selection missing = selection;
        for (const Function &function : file.module.functions) {
            if (selection && !selection->contains(function.name))
                continue;
            auto &list = function.side == Side::Trusted ? interface_.ecalls : interface_.ocalls;
            functions_.add(list, function, function.name, file.module);
            if (missing) {
                missing->erase(function.name);
                found.insert(function.name);
            }
        }

        open_files_.push_back(&file);
        for (const Import &import : file.module.imports) {
            // As in Intel's tool, a name is sought in all of a file's imports, whatever those list.
            if (missing) {
                const Names &deeper = take(open(import, file), missing);
                found.insert(deeper.begin(), deeper.end());
            } else {
                take_import(import, file);
            }
        }
        open_files_.pop_back();
        return found;
    }

    void take_import(const Import &import, const File &importer) {
        Selection selection;
        if (!import.names.empty())
            selection.emplace(import.names.begin(), import.names.end());
        const Names &found = take(open(import, importer), selection);
        for (const std::string &name : import.names) {
            if (!found.contains(name))
                fail_at(import.where, "'{}' has no function '{}'", import.path, name);
        }
    }

    const ReadOptions &options_;
    std::vector<std::string> folders_;
    std::map<std::string, File> files_; ///< by resolved path
    std::vector<const File *> open_files_;
    size_t imports_followed_ = 0;
    std::map<std::pair<const File *, Selection>, Names> visits_;
    Merger<Function> functions_;
    Merger<Definition> definitions_;
    Interface interface_;
};

} // namespace

Interface read_interface(const std::string &file, const ReadOptions &options) {
    return Importer(options).read(file);
}

} // namespace nsgx::edl
