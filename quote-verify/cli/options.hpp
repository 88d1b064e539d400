#pragma once

#include "quote-verify/cli/key_service.hpp"
#include "quote-verify/policy.hpp"

#include <optional>

namespace nsgx {

enum class Command {
    quote,
    report,
    certificate,
    show,
    embed
};

struct Options {
    Command command = Command::show;
    std::string file;
    std::string output;
    bool json = false;
    int64_t time = 0;
    Policy policy;
    std::optional<KeyService::Settings> fetch;
};

/// Returns false if it has printed help or the version. Throws Error on wrong usage.
bool parse_options(int count, const char *const *arguments, Options &options);

/// RFC 3339, or a date alone for its midnight in UTC, as seconds since 1970.
int64_t parse_time(const std::string &text);

} // namespace nsgx
