#include "support/settings_file.hpp"

#include "support/encoding.hpp"
#include "support/error.hpp"

#include <tuple>

namespace nsgx {
namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;
constexpr int depth_limit = 8;
constexpr size_t list_limit = 16384;

} // namespace

Json parse_settings(ByteView content) {
    const std::optional<std::string> text = decode_text(content, "the file");
    if (!text)
        fail(invalid, "not a text file");
    std::vector<std::set<std::string>> open_objects;
    const auto refuse_repeats = [&](int depth, Json::parse_event_t event, Json &value) {
        if (depth > depth_limit)
            fail(invalid, "it is nested deeper than any policy");
        if (event == Json::parse_event_t::object_start)
            open_objects.emplace_back();
        else if (event == Json::parse_event_t::object_end)
            open_objects.pop_back();
        else if (event == Json::parse_event_t::key &&
                 !open_objects.back().insert(text_of(value, "a key")).second)
            fail(invalid, "{} is given twice", value.dump());
        return event == Json::parse_event_t::key || event == Json::parse_event_t::object_start ||
               event == Json::parse_event_t::array_start;
    };
    try {
        // With a callback the library searches a whole list after each object in it. So this pass keeps
        // nothing.
        std::ignore = Json::parse(*text, refuse_repeats, /*allow_exceptions=*/true, /*ignore_comments=*/true);
        return Json::parse(*text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    } catch (const Json::exception &error) {
        const std::string_view cause = error.what();
        fail(invalid, "not JSON: {}", cause.substr(cause.find(' ') + 1));
    }
}

const Json &of_type(const Json &value, Json::value_t type, std::string_view name, const char *wanted) {
    if (value.type() != type)
        fail(invalid, "{} must be {}, not {}", name, wanted,
             value.is_primitive() ? value.dump() : value.type_name());
    return value;
}

const std::string &text_of(const Json &value, std::string_view name) {
    return of_type(value, Json::value_t::string, name, "a string").get_ref<const std::string &>();
}

uint64_t number_of(const Json &value, std::string_view name) {
    return of_type(value, Json::value_t::number_unsigned, name, "a whole number").get<uint64_t>();
}

const Json *JsonSettings::find(const char *key) {
    asked_.insert(key);
    const auto member = object_.find(key);
    return member == object_.end() ? nullptr : &*member;
}

const Json &JsonSettings::list(const char *key) {
    static const Json empty = Json::array();
    const Json *value = find(key);
    const Json &items = value != nullptr ? of_type(*value, Json::value_t::array, key, "a list") : empty;
    if (items.size() > list_limit)
        fail(invalid, "\"{}\" has {} items, and may have {}", key, items.size(), list_limit);
    return items;
}

void JsonSettings::finish() const {
    for (const auto &member : object_.items()) {
        if (!asked_.contains(member.key()))
            fail(invalid, "{} has an unknown setting, \"{}\"", name_, member.key());
    }
}

const Json &JsonSettings::need(const char *key) {
    const Json *value = find(key);
    if (value == nullptr)
        fail(invalid, "{} lacks \"{}\"", name_, key);
    return *value;
}

} // namespace nsgx
