#include "edger8r/hot_list.hpp"

#include "edger8r/limits.hpp"
#include "support/text_file.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>

namespace nsgx::edl {
namespace {

namespace fs = std::filesystem;

bool is_c_name(const std::string &word) {
    return !word.empty() && !isdigit(static_cast<unsigned char>(word[0])) &&
           std::ranges::all_of(word, [](unsigned char letter) { return isalnum(letter) || letter == '_'; });
}

/// Why the caller would notice that it had not waited; empty if it would not.
std::string why_it_must_wait(const Function &function, const TypeTable &types) {
    if (function.side == Side::Trusted)
        return "it is an ECALL, whose thread must stay to serve its OCALLs";
    if (!function.result.is_void() || function.propagates_errno)
        return "it has a result or propagates errno";
    if (!function.allowed.empty())
        return "it allows ECALLs";
    for (const Variable &parameter : function.parameters) {
        if (parameter.attributes.out)
            return format("'{}' is [out]", parameter.name);
        if (parameter.attributes.in && types.deep_pointers(parameter.type) != 0)
            return format("'{}' needs a deep copy", parameter.name);
    }
    return "";
}

class ListReader {
public:
    ListReader(Interface &interface, const TypeTable &types, std::vector<std::string> &warnings)
        : types_(types), warnings_(warnings) {
        for (auto *functions : {&interface.ecalls, &interface.ocalls})
            for (Function &function : *functions)
                functions_[function.name] = &function;
    }

    /// A list that was only found beside an EDL file may name what an import left out.
    void read(const std::string &path, bool was_named) {
        where_ = {std::make_shared<const std::string>(path), 0, 1};
        is_profile_ = false;
        must_exist_ = was_named;
        std::istringstream lines(read_text_file(path, max_source_size));
        for (std::string line; std::getline(lines, line);) {
            where_.line++;
            std::istringstream stream(line.substr(0, line.find('#')));
            const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
            if (words == std::vector<std::string>{"[profile]"})
                is_profile_ = true;
            else if (!words.empty())
                apply(words);
        }
    }

private:
    void apply(const std::vector<std::string> &words) {
        if (!std::ranges::all_of(words, is_c_name))
            fail_at(
                where_,
                "expected plain ASCII or UTF-8 lines of NAME, NAME nowait or NAME via FUNCTION PARAMETER...");
        const bool does_not_wait = words.size() == 2 && words[1] == "nowait";
        const bool has_shortcut = words.size() >= 3 && words[1] == "via";
        if (words.size() > 1 && !does_not_wait && !has_shortcut)
            fail_at(where_, "expected nowait, or via and a function, after '{}'; give each call its own line",
                    words[0]);
        const auto found = functions_.find(words[0]);
        if (found == functions_.end() && must_exist_ && !is_profile_)
            fail_at(where_, "the EDL file has no function '{}'", words[0]);
        if (found == functions_.end())
            return;

        Function &function = *found->second;
        if (is_profile_ && function.side == Side::Trusted)
            fail_at(where_, "a profile lists only OCALLs, and '{}' is an ECALL", function.name);
        (is_profile_ ? function.is_in_profile : function.is_switchless) = true;
        if (does_not_wait)
            stop_waiting(function);
        if (has_shortcut)
            add_shortcut(function, words[2], {words.begin() + 3, words.end()});
    }

    void stop_waiting(Function &function) {
        if (const std::string reason = why_it_must_wait(function, types_); !reason.empty())
            fail_at(where_, "'{}' has to wait: {}", function.name, reason);
        function.does_not_wait = true;
        function.is_tuned_by_profile = is_profile_;
    }

    void add_shortcut(Function &function, const std::string &shortcut,
                      const std::vector<std::string> &expected) {
        if (function.side == Side::Trusted)
            fail_at(where_, "only an OCALL can go via a function, and '{}' is an ECALL", function.name);
        // The linker cannot tell that the function was written for another version of the call.
        if (!std::ranges::equal(function.parameters, expected, {}, &Variable::name)) {
            warnings_.push_back(
                format("{}: warning: '{}' does not have the parameters ({}), so it does not go via {}",
                       where_.text(), function.name, join(expected, ", "), shortcut));
            return;
        }
        function.shortcut = shortcut;
        function.is_tuned_by_profile = is_profile_;
    }

    const TypeTable &types_;
    std::vector<std::string> &warnings_;
    std::map<std::string, Function *> functions_;
    Location where_;
    bool is_profile_ = false;
    bool must_exist_ = false;
};

} // namespace

std::vector<std::string> apply_hot_lists(Interface &interface, const TypeTable &types,
                                         std::vector<std::string> lists) {
    const size_t named_count = lists.size();
    for (const std::string &source : interface.sources) {
        std::error_code ignored;
        const fs::path list = fs::path(source).replace_extension(".hot");
        if (fs::path(source).extension() == ".edl" && fs::is_regular_file(list, ignored))
            lists.push_back(list);
    }
    std::vector<std::string> warnings;
    ListReader reader(interface, types, warnings);
    for (size_t index = 0; index < lists.size(); index++)
        reader.read(lists[index], index < named_count);
    interface.sources.insert(interface.sources.end(), lists.begin(), lists.end());
    return warnings;
}

} // namespace nsgx::edl
