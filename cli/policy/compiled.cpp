// The compiled form of abi/posix_policy.h, and the note that carries it.
#include "abi/entry.h"
#include "cli/policy/policy.hpp"
#include "cli/policy/rules.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <cstring>
#include <set>
#include <tuple>

namespace nsgx {
namespace {

template <typename Record>
Record read_record(ByteView bytes) {
    Record record;
    if (bytes.size() < sizeof record)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the compiled policy is cut short");
    std::memcpy(&record, bytes.data(), sizeof record);
    return record;
}

} // namespace

Bytes encode_program_policy(const ProgramPolicy &policy) {
    std::set<std::tuple<uint16_t, std::string, std::string>> sorted;
    for (ProgramRule rule : policy.rules) {
        rule.text.resize((rule.text.size() + 4) & ~size_t{3});
        rule.head.size = static_cast<uint32_t>(sizeof rule.head + rule.text.size());
        sorted.emplace(rule.head.kind, rule.text, as_text(bytes_of(rule.head)));
    }
    const nsgx_policy_header header{NSGX_POLICY_VERSION, policy.settings,
                                    static_cast<uint32_t>(sorted.size())};
    std::string compiled = std::string(as_text(bytes_of(header)));
    for (const auto &[kind, text, head] : sorted)
        compiled += head + text;
    return {compiled.begin(), compiled.end()};
}

ProgramPolicy decode_program_policy(ByteView compiled) {
    const auto header = read_record<nsgx_policy_header>(compiled);
    if (header.version != NSGX_POLICY_VERSION)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the compiled policy has version {}; this SDK reads version {}",
             header.version, NSGX_POLICY_VERSION);
    ProgramPolicy policy{header.settings, {}};
    ByteView rest = compiled.subspan(sizeof header);
    for (uint32_t index = 0; index < header.rule_count; index++) {
        const auto head = read_record<nsgx_rule>(rest);
        if (head.size <= sizeof head || head.size > rest.size() || rest[head.size - 1] != 0 ||
            head.kind < NSGX_RULE_READ || head.kind > NSGX_RULE_ENVIRONMENT)
            fail(SGX_ERROR_INVALID_ENCLAVE, "rule {} of the compiled policy is damaged", index + 1);
        policy.rules.push_back({head, reinterpret_cast<const char *>(rest.data() + sizeof head)});
        rest = rest.subspan(head.size);
    }
    return policy;
}

std::string program_policy_source(ByteView compiled) {
    std::string source = format(R"(/* Made by NestedSGX from a policy file. */
__asm__(".pushsection .note.nsgx.policy, \"a\", @note\n"
        ".balign 4\n"
        ".long {0}, {1}, {2}\n"
        ".asciz \"{3}\"\n"
        ".balign 4\n"
        ".globl {4}\n"
        ".hidden {4}\n"
        "{4}:\n"
)",
                                sizeof NSGX_NOTE_OWNER, compiled.size(), NSGX_NOTE_POLICY, NSGX_NOTE_OWNER,
                                NSGX_POLICY_SYMBOL);
    for (size_t offset = 0; offset < compiled.size(); offset += sizeof(uint32_t))
        source += format("        \".long {:#x}\\n\"\n", read_record<uint32_t>(compiled.subspan(offset)));
    return source + "        \".popsection\");\n";
}

} // namespace nsgx
