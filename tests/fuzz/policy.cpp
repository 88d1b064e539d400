// A program's policy. An input is a compiled one; or JSON, then the start directory, then names to ask the
// enclave's reader about.
#include "cli/policy/policy.hpp"

#include "support/error.hpp"
#include "support/text.hpp"
#include "tests/fuzz/harness.hpp"

/// In policy_enclave.c. Returns the promise that was broken, or null.
extern "C" const char *consult_policy(const void *compiled, size_t size, const char *const *names,
                                      size_t count);

namespace nsgx::fuzz {
namespace {

Bytes compile(std::string_view text) {
    return compile_program_policy(write_scratch("policy.json", as_bytes(text)));
}

bool compiles_to(const std::string &text, const Bytes &compiled) try {
    return compile(text) == compiled;
} catch (const Error &) {
    return false;
}

} // namespace

std::vector<Bytes> seeds() {
    const std::string policy(as_text(sample("tests/data/posix/policy-v1.json")));
    const std::string names = "\f/srv/app\f/tmp/a\f../b/./c\f/host/tmp\f/dev/null\fLANG=C\f@name";
    return {
        compile(policy), copy_of(as_bytes(policy + names)),
        copy_of(as_bytes(
            R"({"version": 1, "write": ["/tmp/a", "out"], "encrypted": ["../keys"], "listen": ["unix:@name"]})" +
            names))};
}

bool exercise(ByteView input) {
    if (record_from<uint32_t>(input) <= UINT8_MAX)
        return !describe_program_policy(input).empty();
    const Bytes compiled = compile(take_text(input));
    require(compiles_to(describe_program_policy(compiled), compiled), "the normal form means the same");
    program_policy_source(compiled);

    std::vector<std::string> names;
    do
        names.emplace_back(take_text(input));
    while (!input.empty() && names.size() < 16);
    std::vector<const char *> pointers;
    for (const std::string &name : names)
        pointers.push_back(name.c_str());
    const char *broken = consult_policy(compiled.data(), compiled.size(), pointers.data(), pointers.size());
    require(broken == nullptr, broken);
    return true;
}

} // namespace nsgx::fuzz
