// A program's policy file, version 1.
#include "cli/policy/policy.hpp"
#include "cli/policy/rules.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/settings_file.hpp"
#include "support/text.hpp"

#include <sys/un.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <utility>

namespace nsgx {
namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;
constexpr size_t file_size_limit = 4 << 20;
constexpr size_t rule_limit = 4096;
constexpr size_t text_limit = 4000;
constexpr std::string_view unix_prefix = "unix:";

/// By nsgx_rule_kind.
constexpr const char *setting_of[] = {"",          "read",   "write",   "pinned",
                                      "encrypted", "listen", "connect", "environment"};

constexpr std::pair<const char *, nsgx_policy_setting> switches[] = {
    {"executable_memory", NSGX_POLICY_EXECUTABLE_MEMORY}, {"socket_batching", NSGX_POLICY_SOCKET_BATCHING}};

/// A rule that would match nothing, where its author expects a shell's expansions, is refused.
std::string plain_path(const std::string &text) {
    if (text.starts_with('~') || text.starts_with('$'))
        fail(invalid, "nothing is expanded; write the path out, or put ./ before it if this is its name");
    if (text.ends_with('*') || text.find("*.") != text.npos)
        fail(invalid, "there are no wildcards; a folder's rule covers all that is below it");
    if (text.starts_with(' ') || text.ends_with(' '))
        fail(invalid,
             "it has a space at one end; put ./ before it or / after it if that is part of its name");
    std::string path = std::filesystem::path(text).lexically_normal();
    while (path.size() > 1 && path.ends_with('/'))
        path.pop_back();
    return path;
}

/// Puts back the ./ and / that plain_path asks for, and takes off.
std::string written_path(std::string path) {
    if (path.starts_with('~') || path.starts_with('$') || path.starts_with(' '))
        path.insert(0, "./");
    if (path.ends_with('*') || path.ends_with(' '))
        path += '/';
    return path;
}

void read_address(ProgramRule &rule) {
    if (!rule.text.starts_with(unix_prefix)) {
        parse_address_rule(std::exchange(rule.text, ""), rule.head);
        return;
    }
    const std::string name = rule.text.substr(unix_prefix.size());
    rule.head.flags = NSGX_RULE_UNIX;
    rule.text = name.starts_with('@') ? name : plain_path(name);
    if (rule.text.starts_with('@') && !name.starts_with('@'))
        rule.text.insert(0, "./");
    if (rule.text.empty() || rule.text.size() >= sizeof(sockaddr_un::sun_path))
        fail(invalid, "a socket's name has 1 to {} bytes", sizeof(sockaddr_un::sun_path) - 1);
}

void check_variable(std::string_view text) {
    const std::string_view name = text.substr(0, text.find('='));
    const size_t star = name.find('*');
    if (name.empty() || (star != name.npos && star != text.size() - 1) ||
        name.find_first_of("$ ") != name.npos)
        fail(invalid, "write NAME, PREFIX* or NAME=VALUE");
}

void read_hash(std::string_view text, nsgx_rule &rule) {
    bool is_valid = text.size() == 2 * sizeof rule.sha256;
    for (size_t index = 0; is_valid && index < sizeof rule.sha256; index++) {
        const char *digits = text.data() + 2 * index;
        is_valid = std::from_chars(digits, digits + 2, rule.sha256[index], 16).ptr == digits + 2;
    }
    if (!is_valid)
        fail(invalid, "its hash must be the 64 digits that sha256sum prints");
}

/// `detail` is a pinned file's hash, or an encrypted folder's kind of key.
ProgramRule make_rule(uint16_t kind, const std::string &text, const std::string &detail = "") try {
    ProgramRule rule{{}, text};
    std::memset(&rule.head, 0, sizeof rule.head);
    rule.head.kind = kind;
    if (text.empty() || text.size() > text_limit || text.find('\0') != text.npos)
        fail(invalid, "a rule has 1 to {} bytes, none of them zero", text_limit);
    if (kind <= NSGX_RULE_ENCRYPTED)
        rule.text = plain_path(text);
    else if (kind == NSGX_RULE_ENVIRONMENT)
        check_variable(text);
    else
        read_address(rule);

    if (kind == NSGX_RULE_PINNED)
        read_hash(detail, rule.head);
    else if (detail == "enclave")
        rule.head.flags = NSGX_RULE_ENCLAVE_KEY;
    else if (kind == NSGX_RULE_ENCRYPTED && detail != "signer")
        fail(invalid, R"(its key must be "signer" or "enclave")");
    return rule;
} catch (const Error &error) {
    fail(invalid, "{} in \"{}\": {}",
         Json(text.substr(0, 200)).dump(-1, ' ', false, Json::error_handler_t::ignore), setting_of[kind],
         error.what());
}

ProgramRule read_rule(uint16_t kind, const Json &item) {
    if (kind != NSGX_RULE_ENCRYPTED || !item.is_object())
        return make_rule(kind, text_of(item, format("each rule in \"{}\"", setting_of[kind])),
                         kind == NSGX_RULE_ENCRYPTED ? "signer" : "");
    JsonSettings folder(item, "an encrypted folder");
    ProgramRule rule =
        make_rule(kind, folder.text("path"), folder.find("key") ? folder.text("key") : "signer");
    folder.finish();
    return rule;
}

bool lies_in(const std::string &path, const std::string &folder) {
    if (folder == ".")
        return !path.starts_with('/') && path != ".." && !path.starts_with("../");
    return path == folder || path.starts_with(folder == "/" ? folder : folder + "/");
}

/// Two rules of which one could never take effect.
void refuse_conflict(const ProgramRule &rule, const ProgramRule &other) {
    const uint16_t kind = rule.head.kind;
    const bool is_repeat =
        rule.text == other.text && std::ranges::equal(bytes_of(rule.head), bytes_of(other.head));
    if (is_repeat)
        return;
    if (kind <= NSGX_RULE_ENCRYPTED && other.head.kind == NSGX_RULE_ENCRYPTED &&
        lies_in(rule.text, other.text))
        fail(invalid, "{} in \"{}\" lies in the encrypted folder {}", Json(rule.text).dump(),
             setting_of[kind], Json(other.text).dump());
    if (other.head.kind == NSGX_RULE_PINNED && rule.text == other.text &&
        (kind == NSGX_RULE_PINNED || kind == NSGX_RULE_WRITE))
        fail(invalid, "{} is pinned, and {}", Json(rule.text).dump(),
             kind == NSGX_RULE_WRITE ? "so cannot be written" : "to two hashes");
    const size_t equals = rule.text.find('=');
    if (kind == NSGX_RULE_ENVIRONMENT && other.head.kind == kind && equals != rule.text.npos &&
        other.text.starts_with(std::string_view(rule.text).substr(0, equals + 1)))
        fail(invalid, "the variable {} is given two values", Json(rule.text.substr(0, equals)).dump());
}

ProgramPolicy read_policy(const Json &document) {
    JsonSettings settings(document, "the policy");
    if (const uint64_t version = settings.number("version"); version != NSGX_POLICY_VERSION)
        fail(invalid, "the policy has version {}; this SDK reads version {}", version, NSGX_POLICY_VERSION);
    ProgramPolicy policy;
    for (const auto &[name, bit] : switches) {
        const Json *value = settings.find(name);
        if (value && of_type(*value, Json::value_t::boolean, name, "true or false").get<bool>())
            policy.settings |= bit;
    }
    for (uint16_t kind = NSGX_RULE_READ; kind <= NSGX_RULE_ENVIRONMENT; kind++) {
        if (kind == NSGX_RULE_PINNED)
            continue;
        for (const Json &item : settings.list(setting_of[kind]))
            policy.rules.push_back(read_rule(kind, item));
    }
    if (const Json *pinned = settings.find("pinned")) {
        for (const auto &file :
             of_type(*pinned, Json::value_t::object, "pinned", "an object of paths and hashes").items())
            policy.rules.push_back(make_rule(NSGX_RULE_PINNED, file.key(), text_of(file.value(), "a hash")));
    }
    settings.finish();

    if (policy.rules.size() > rule_limit)
        fail(invalid, "the policy has {} rules, and may have {}", policy.rules.size(), rule_limit);
    for (const ProgramRule &rule : policy.rules)
        for (const ProgramRule &other : policy.rules)
            refuse_conflict(rule, other);
    return policy;
}

} // namespace

Bytes compile_program_policy(const std::string &path) {
    const Bytes content = read_file(path, file_size_limit);
    try {
        return encode_program_policy(read_policy(parse_settings(content)));
    } catch (const Error &error) {
        fail(error.status(), "{}: {}", path, error.what());
    }
}

std::string describe_program_policy(ByteView compiled) {
    const ProgramPolicy policy = decode_program_policy(compiled);
    Json document{{"version", NSGX_POLICY_VERSION}};
    for (const auto &[name, bit] : switches)
        document[name] = (policy.settings & bit) != 0;
    for (const auto &[head, stored] : policy.rules) {
        const bool is_address = head.kind == NSGX_RULE_LISTEN || head.kind == NSGX_RULE_CONNECT;
        const bool is_path = head.kind <= NSGX_RULE_ENCRYPTED || (is_address && !stored.starts_with('@'));
        const std::string text = is_path ? written_path(stored) : stored;
        Json &setting = document[setting_of[head.kind]];
        if (head.kind == NSGX_RULE_PINNED)
            setting[text] = to_hex(head.sha256);
        else if (head.kind == NSGX_RULE_ENCRYPTED)
            setting.push_back(
                {{"path", text}, {"key", head.flags & NSGX_RULE_ENCLAVE_KEY ? "enclave" : "signer"}});
        else if (is_address)
            setting.push_back(head.flags & NSGX_RULE_UNIX ? std::string(unix_prefix) + text
                                                          : describe_address_rule(head));
        else
            setting.push_back(text);
    }
    return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace nsgx
