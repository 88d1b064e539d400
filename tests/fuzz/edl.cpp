// sgx_edger8r, from text to generated code. An input is e.edl, other.edl and e.hot.
#include "edger8r/generate.hpp"
#include "edger8r/parser.hpp"
#include "support/text.hpp"
#include "tests/fuzz/harness.hpp"

#include <cstdlib>

namespace nsgx::fuzz {
namespace {

constexpr std::string_view three_files =
    R"(enclave {
    from "other.edl" import note, tick;
    include "types.h"
    struct list { size_t length; [count=length] struct item *items; };
    struct wrapper { struct item inside; };
    trusted {
        public int sum([in, out, count=2] struct list *lists, enum colour colour) transition_using_threads;
        struct item unreachable(struct wrapper by_value);
        void inner([in, wstring] const wchar_t *text, [in] int grid[2][0x3]);
    };
    untrusted { long ask([out, size=size] void *bytes, size_t size) allow(inner) propagate_errno; };
};
)"
    "\f"
    R"(enclave {
    from "sgx_tstdc.edl" import *;
    enum colour { red = 1, green };
    union either { int whole; double real; };
    struct item { uint32_t size; [size=size] char *bytes; };
    untrusted { void note([in, string] const char *text); [cdecl] uint64_t tick(int clock); };
};
)"
    "\fsum # a comment\n[profile]\nnote nowait\ntick via fast_tick clock\n";

constexpr std::string_view preprocessed =
    "# 1 \"e.edl\"\n# 1 \"a\\\\b\\101.h\" 1\n#pragma once\n# 1 \"e.edl\" 2\n"
    "enclave { /* text */ trusted { public void run(void); }; };\n";

constexpr std::string_view compartments = R"(enclave {
    trusted { public void run(void); };
    core { void note([in, string] const char *text) allow(parser); };
    compartment parser heap(0x10000) stack(0x8000) { int parse([in, size=size] const void *bytes, size_t size); };
    compartment vault keys above(parser) { int sign([out] uint8_t signature[64]) allow(parser); };
    region board size(4096) write(vault) read(parser);
};
)";

} // namespace

std::vector<Bytes> seeds() {
    // No compiler is to be found, whatever file an input imports.
    setenv("PATH", scratch_path("").c_str(), 1);
    return {copy_of(as_bytes(three_files)), copy_of(as_bytes(preprocessed)), sample("rust/tests/probe.edl"),
            sample("tests/edl/attributes.edl"), copy_of(as_bytes(compartments))};
}

bool exercise(ByteView input) {
    const std::string_view whole = as_text(input);
    if (whole.find("\"/") != whole.npos || whole.find("../") != whole.npos)
        return false;
    const std::string_view source = take_text(input);
    if (edl::needs_preprocessor(source))
        return !edl::parse(edl::tokenize_preprocessed(source, source, "e.edl").tokens).functions.empty();

    edl::Options options;
    options.files = {write_scratch("e.edl", as_bytes(source))};
    write_scratch("other.edl", as_bytes(take_text(input)));
    write_scratch("e.hot", input);
    options.reading.search_path = {NSGX_SOURCE "/include"};
    options.depfile = "e.d";
    options.use_prefix = whole.size() % 2 == 0;
    for (const edl::OutputFile &file : edl::generate(options).files)
        require(!file.text.empty() && file.text.find('\0') == file.text.npos, "each output is text");

    if (source.find("compartment vault") != source.npos) {
        edl::Options inside = options;
        inside.compartment = "vault";
        require(!edl::generate(inside).files.empty(), "a compartment's side is written");
    }

    options.use_prefix = false;
    options.rust = true;
    try {
        edl::generate(options);
    } catch (const edl::SourceError &) {
        // Rust has no word for some of what C accepts.
        return true;
    }
    return true;
}

} // namespace nsgx::fuzz
