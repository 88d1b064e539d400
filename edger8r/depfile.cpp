#include "edger8r/depfile.hpp"

#include "edger8r/model.hpp"

namespace nsgx::edl {
namespace {

std::string escape(const std::string &path) {
    // Make would read these as the end of the rule, a recipe, an assignment or order-only prerequisites.
    if (path.find_first_of("\n\r\t;=|") != std::string::npos || path.ends_with('\\'))
        fail(SGX_ERROR_INVALID_PARAMETER,
             "a depfile cannot name '{}': it has a line break, a tab, ';', '=', '|' or a final backslash",
             path);
    std::string text;
    size_t backslashes = 0;
    for (const char character : path) {
        if (character == ' ' || character == '#' || character == ':')
            text.append(backslashes + 1, '\\');
        else if (character == '$')
            text += '$';
        backslashes = character == '\\' ? backslashes + 1 : 0;
        text += character;
    }
    return text;
}

std::vector<std::string> escape_all(std::vector<std::string> paths) {
    for (std::string &path : paths)
        path = escape(path);
    return paths;
}

} // namespace

std::string dependency_rule(const std::vector<std::string> &targets,
                            const std::vector<std::string> &sources) {
    const std::vector<std::string> names = escape_all(sources);
    std::string rule = format("{}: \\\n  {}\n", join(escape_all(targets), " "), join(names, " \\\n  "));
    for (size_t index = 1; index < names.size(); ++index)
        rule += names[index] + ":\n";
    return rule;
}

} // namespace nsgx::edl
