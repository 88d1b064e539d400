// Imports, the preprocessor, and the files that come out.
#include "edger8r/depfile.hpp"
#include "edger8r/limits.hpp"
#include "tests/unit/edger8r_fixture.hpp"

namespace nsgx::edl {
namespace {

namespace fs = std::filesystem;

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class EdlFiles : public EdlTest {
protected:
    /// Writes a file with some imports and one public ECALL for each letter.
    static void write_module(const std::string &path, const std::string &imports, const std::string &ecalls) {
        std::string functions;
        for (const char letter : ecalls)
            functions += format("public void {}(void);", letter);
        write(path, format("enclave {{ {} trusted {{ {} }}; }};", imports, functions));
    }

    /// The ECALLs' names in the order of their numbers.
    std::string numbering() const {
        std::string names;
        for (const Function &ecall : read_interface("e.edl", options.reading).ecalls)
            names += ecall.name;
        return names;
    }
};

std::string from(const std::string &path, const std::string &names = "*") {
    return format("from \"{}\" import {};", path, names);
}

TEST_F(EdlFiles, CallsAreNumberedDepthFirstAndOnce) {
    write_module("e.edl", from("left.edl") + from("right.edl"), "a");
    write_module("left.edl", from("base.edl", "y"), "b");
    write_module("right.edl", from("./base.edl"), "c");
    write_module("base.edl", "", "xy");
    EXPECT_EQ(numbering(), "abycx");
}

TEST_F(EdlFiles, NamedImportsKeepTheFilesOrderAndReachItsImports) {
    write_module("e.edl", from("lib.edl", "x, d, b"), "a");
    write_module("lib.edl", from("other.edl") + from("base.edl"), "bcd");
    write_module("other.edl", "", "o");
    write_module("base.edl", "", "xy");
    EXPECT_EQ(numbering(), "abdx");
    write_module("e.edl", from("lib.edl", "b, q"), "a");
    EXPECT_EQ(verdict(), "e.edl:1:16: error: 'lib.edl' has no function 'q'");
}

TEST_F(EdlFiles, FilesWithOneBaseNameAreDistinct) {
    write_module("e.edl", from("one/lib.edl") + from("two/lib.edl"), "a");
    write_module("one/lib.edl", from("beside.edl"), "b");
    write_module("one/beside.edl", "", "c");
    write_module("two/lib.edl", "include \"two.h\"", "d");
    EXPECT_EQ(numbering(), "abcd");
    EXPECT_THAT(output("e_t.h"), HasSubstr("#include \"two.h\""));
}

TEST_F(EdlFiles, CopiesOfAFileMergeUnlessTheyDisagree) {
    write_module("e.edl", from("one/lib.edl") + from("two/lib.edl"), "a");
    write_module("one/lib.edl", "struct s { int x; }; enum { K };", "b");
    write_module("two/lib.edl", "\nstruct s { int x; }; enum { K };", "b");
    EXPECT_EQ(numbering(), "ab");
    EXPECT_EQ(verdict(), "accepted");
    write("two/lib.edl", "enclave { trusted { public int b(void); }; };");
    EXPECT_THAT(verdict(),
                AllOf(StartsWith("two/lib.edl:1:"), HasSubstr("already declared at one/lib.edl:1:")));
}

TEST_F(EdlFiles, TheSearchPathComesBeforeTheCurrentFolder) {
    write_module("e.edl", from("lib.edl"), "a");
    write_module("lib.edl", "", "b");
    write_module("first/lib.edl", "", "c");
    write_module("second/lib.edl", "", "d");
    options.reading.search_path = {"absent", "first", "second"};
    EXPECT_EQ(numbering(), "ac");
}

TEST_F(EdlFiles, MissingAndCircularImportsAreExplained) {
    write_module("e.edl", from("lib.edl"), "a");
    EXPECT_THAT(verdict(), StartsWith("e.edl:1:16: error: cannot find 'lib.edl'"));
    write_module("lib.edl", from("link.edl"), "");
    fs::create_symlink("e.edl", "link.edl");
    EXPECT_EQ(verdict(), "lib.edl:1:16: error: imports form a circle: e.edl -> lib.edl -> e.edl");
}

TEST_F(EdlFiles, ImportsNestUpToTheLimitAndAreWalkedOnce) {
    write_module("e.edl", from("1.edl"), "a");
    for (size_t level = 1; level <= max_nesting; ++level) {
        const std::string next = from(format("{}.edl", level + 1));
        write_module(format("{}.edl", level), next + next, "");
    }
    write_module(format("{}.edl", max_nesting + 1), "", "");
    EXPECT_THAT(verdict(), HasSubstr("nested more than 64 deep"));
    write_module(format("{}.edl", max_nesting), "", "z");
    EXPECT_EQ(numbering(), "az");
}

TEST_F(EdlFiles, AnOversizedFileIsRefused) {
    EXPECT_THAT(verdict(std::string(max_source_size + 1, ' ')),
                AllOf(HasSubstr("e.edl"), Not(HasSubstr("expected"))));
}

TEST_F(EdlFiles, PreprocessedFilesKeepTheirPlaces) {
    write("sizes.h", "#define N 16\n");
    EXPECT_THAT(verdict("\xEF\xBB\xBF#include \"sizes.h\"\r\n#pragma once\r\nenclave { trusted {\r\n"
                        "\tpublic   void /* é */ f([in, size=N]   int *p,   int  *q);\r\n}; };"),
                StartsWith("e.edl:4:57: error: 'q' needs a direction"));
    write("sizes.h", "\n\nnonsense\n");
    EXPECT_THAT(verdict(), StartsWith("sizes.h:3:1: error: expected 'enclave'"));
    write("sizes.h", "größe\n");
    EXPECT_THAT(verdict(), AllOf(StartsWith("sizes.h:1:3:"), HasSubstr("EDL is ASCII text")));
}

TEST_F(EdlFiles, TheChosenPreprocessorGetsItsArguments) {
    write("e.edl", "enclave { trusted { public void NAME(void); }; };");
    options.reading.preprocessor = "cc  -DNAME=z";
    EXPECT_EQ(numbering(), "z");
    options.reading.preprocessor = "false";
    EXPECT_THAT(verdict(), HasSubstr("the preprocessor 'false' failed"));
    options.reading.preprocessor = "./absent";
    EXPECT_THAT(verdict(), HasSubstr("cannot find the preprocessor './absent'"));
}

TEST_F(EdlFiles, FileNamesStayText) {
    for (const std::string stem : {"-o größe $(touch hit) {0}", "@2 `touch hit`"}) {
        write(stem + ".edl",
              "#define F f\nenclave { include \"*/ {}.h\" trusted { public void F(void); }; };");
        options.files = {stem + ".edl"};
        EXPECT_THAT(output(stem + "_t.c"), HasSubstr("#include \"" + stem + "_t.h\"\n"));
        EXPECT_THAT(output(stem + "_t.h"),
                    AllOf(HasSubstr("#include \"*/ {}.h\"\n"), HasSubstr("void f(void);"),
                          testing::ContainsRegex("\n#ifndef _[A-Z0-9_]+_T_H__\n")));
    }
    EXPECT_FALSE(fs::exists("hit"));
    write_module("a\"b.edl", "", "f");
    options.files = {"a\"b.edl"};
    EXPECT_THAT(verdict(), HasSubstr("C cannot include a header named after"));
}

TEST_F(EdlFiles, TheDepfileListsImportsAndIncludes) {
    write_module("e.edl", from("a \\b/lib.edl"), "a");
    write("a \\b/lib.edl", "#include \"größe.h\"\nenclave { };");
    write("a \\b/größe.h", "");
    options.untrusted = false;
    options.depfile = "e.d";
    const std::string base = folder();
    EXPECT_THAT(output("e.d"), AllOf(StartsWith("e_t.h e_t.c: \\\n  " + base + "/e.edl \\\n"),
                                     HasSubstr(base + "/a\\ \\b/lib.edl \\\n"),
                                     HasSubstr(base + "/a\\ \\b/größe.h:\n"), Not(HasSubstr("<"))));
}

TEST(EdlDepfile, PathsAreEscapedOrRefused) {
    EXPECT_EQ(dependency_rule({"a b"}, {"$x", "#y:\\ z"}),
              "a\\ b: \\\n  $$x \\\n  \\#y\\:\\\\\\ z\n\\#y\\:\\\\\\ z:\n");
    EXPECT_THROW(dependency_rule({"a"}, {"b\nc: d"}), Error);
    EXPECT_THROW(dependency_rule({"a"}, {"b;command"}), Error);
}

TEST_F(EdlFiles, OptionsChooseTheFilesAndNames) {
    write_module("e.edl", "", "f");
    write_module("lib/my-2.edl", "", "f");
    options.files = {"e.edl", "lib/my-2.edl", "./e.edl"};
    options.trusted = false;
    options.untrusted_folder = "app";
    options.header_only = true;
    options.use_prefix = true;
    EXPECT_THAT(generate(options).files,
                ElementsAre(Field(&OutputFile::path, "app/e_u.h"), Field(&OutputFile::path, "app/my-2_u.h")));
    EXPECT_THAT(output("app/my-2_u.h"), HasSubstr("sgx_status_t my_2_f(sgx_enclave_id_t eid);"));
    write_module("lib/e.edl", "", "f");
    options.files = {"e.edl", "lib/e.edl"};
    EXPECT_THAT(verdict(), HasSubstr("would write the same files"));
}

TEST_F(EdlFiles, AFailedWriteLeavesNoOutput) {
    write_module("e.edl", "", "f");
    options.untrusted_folder = "e.edl/app";
    EXPECT_THROW(write_files(generate(options).files), Error);
    EXPECT_FALSE(fs::exists("e_t.h"));
    EXPECT_FALSE(fs::exists("e_t.c"));
}

} // namespace
} // namespace nsgx::edl
