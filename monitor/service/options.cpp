#include "monitor/service/service.hpp"

#include "support/error.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace nsgx {
namespace {

struct Option {
    std::string_view name;
    std::string_view kind;
    std::string_view meaning;
    std::string ServiceOptions::*text = nullptr;
    uint64_t Limits::*limit = nullptr;
};

constexpr Option known_options[] = {
    {"--socket", "PATH", "Listen here, unless systemd passes a socket", &ServiceOptions::socket},
    {"--state-dir", "PATH", "Keep the root key here", &ServiceOptions::state_folder},
    {"--user", "USER", "Become this user, by name or number; required of root", &ServiceOptions::user},
    {"--max-connections", "COUNT", "Apps of one user", nullptr, &Limits::connections},
    {"--max-enclaves", "COUNT", "Enclaves of one user", nullptr, &Limits::enclaves},
    {"--max-threads", "COUNT", "Threads in one user's enclaves", nullptr, &Limits::threads},
    {"--max-memory", "SIZE", "Memory in one user's enclaves", nullptr, &Limits::memory},
    {"--max-image", "SIZE", "One enclave's file, and what it measures", nullptr, &Limits::image},
};

ServiceOptions defaults() {
    ServiceOptions options;
    options.limits.memory = uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 4;
    if (const char *folder = std::getenv("NSGX_STATE_DIR"); folder && *folder)
        options.state_folder = folder;
    return options;
}

uint64_t parse_limit(const Option &option, std::string_view text) {
    constexpr uint64_t largest = 1ULL << 50;
    const bool is_size = option.kind == "SIZE";
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    const size_t unit = is_size && end + 1 == text.end() ? std::string_view("KMGT").find(*end) + 1 : 0;
    if (error != std::errc() || (unit == 0 && end != text.end()) || number == 0 ||
        number > largest >> 10 * unit)
        fail(SGX_ERROR_INVALID_PARAMETER, "{} must be {}, not \"{}\"", option.name,
             is_size ? "a size such as 512M or 4G" : "a number above 0", text);
    return number << 10 * unit;
}

} // namespace

std::string service_usage() {
    std::string usage =
        "Usage: nsgx-monitor --service [OPTION VALUE]...\n\n"
        "Measures enclaves, runs them and holds their keys, for every user of this machine.\n"
        "Without the service, libsgx_urts starts a monitor for each app. `nsgx info` says which.\n\n";
    const ServiceOptions standard = defaults();
    for (const Option &option : known_options) {
        // The manual page is made from this text, and must not have its builder's memory in it.
        const std::string value = option.text                       ? standard.*option.text
                                  : option.limit == &Limits::memory ? "a quarter of the machine's"
                                  : option.kind == "SIZE" ? size_in_words(standard.limits.*option.limit)
                                                          : std::to_string(standard.limits.*option.limit);
        usage += format("  {:25}{}{}\n", format("{} {}", option.name, option.kind), option.meaning,
                        value.empty() ? "" : format(" ({})", value));
    }
    return usage +
           "  --help, --version\n\nexample: nsgx-monitor --service --user nestedsgx --max-memory 2G\n";
}

ServiceOptions parse_service_options(const std::vector<std::string> &arguments) {
    ServiceOptions options = defaults();
    for (auto next = arguments.begin(); next != arguments.end(); ++next) {
        const std::string name = next->substr(0, next->find('='));
        const Option *option = std::ranges::find(known_options, name, &Option::name);
        if (option == std::end(known_options))
            fail(SGX_ERROR_INVALID_PARAMETER, "unexpected argument \"{}\" (see --help)", *next);

        std::string value;
        if (name != *next)
            value = next->substr(name.size() + 1);
        else if (next + 1 != arguments.end())
            value = *++next;
        if (value.empty())
            fail(SGX_ERROR_INVALID_PARAMETER, "{} needs a {}", name, option->kind);
        if (option->text)
            options.*option->text = value;
        else
            options.limits.*option->limit = parse_limit(*option, value);
    }
    options.state_folder = std::filesystem::absolute(options.state_folder);
    return options;
}

} // namespace nsgx
