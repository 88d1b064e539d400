// Reading a policy in JSON. A misspelt or repeated setting is an error, since either could weaken a policy
// without anybody noticing. Everything here throws Error.
#pragma once

#include "support/bytes.hpp"

#include <nlohmann/json.hpp>

#include <set>
#include <string>
#include <string_view>

namespace nsgx {

using Json = nlohmann::json;

/// Comments are allowed.
Json parse_settings(ByteView content);

/// `name` is what the user calls the value, and `wanted` the type in words.
const Json &of_type(const Json &value, Json::value_t type, std::string_view name, const char *wanted);
const std::string &text_of(const Json &value, std::string_view name);
uint64_t number_of(const Json &value, std::string_view name);

/// An object whose every member has to be asked for.
class JsonSettings {
public:
    JsonSettings(const Json &object, std::string_view name)
        : object_(of_type(object, Json::value_t::object, name, "an object")), name_(name) {}

    const Json *find(const char *key);
    const std::string &text(const char *key) { return text_of(need(key), key); }
    uint64_t number(const char *key) { return number_of(need(key), key); }
    /// Empty if it is missing.
    const Json &list(const char *key);

    /// Refuses any member that was not asked for.
    void finish() const;

private:
    const Json &need(const char *key);

    const Json &object_;
    std::string_view name_;
    std::set<std::string> asked_;
};

} // namespace nsgx
