// What EDL means, and what is refused where.
#include "edger8r/limits.hpp"
#include "tests/unit/edger8r_fixture.hpp"

namespace nsgx::edl {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using EdlLanguage = EdlTest;
using Cases = std::vector<std::pair<std::string, std::string>>;

std::string with_items(const std::string &items) {
    return "enclave { trusted { public void root(void); }; " + items + " };";
}

std::string with_parameters(const std::string &parameters) {
    return with_items("trusted { public void f(" + parameters + "); };");
}

/// Takes the '@' out of a one-line source and returns how an error at that place starts.
std::string take_mark(std::string &source) {
    const size_t mark = source.find('@');
    source.erase(mark, 1);
    return format("e.edl:1:{}: error: ", mark + 1);
}

TEST_F(EdlLanguage, BadParametersAreRefusedAtTheirPlace) {
    const Cases cases = {
        {"int *@p", "needs a direction"},
        {"int @a[2]", "needs a direction"},
        {"void @v, int x", "has type void"},
        {"[in] void *@p", "needs 'size='"},
        {"[in, count=2] void *@p", "needs 'size='"},
        {"[in, user_check] int *@p", "both a direction and 'user_check'"},
        {"[user_check, size=4] int *@p", "nothing is copied"},
        {"[out, string] char *@p", "add 'in'"},
        {"[in, string] int *@p", "not a pointer to char"},
        {"[in, wstring] char *@p", "not a pointer to wchar_t"},
        {"[in, string, size=2] char *@p", "takes no 'size'"},
        {"[out] const int *@p", "read-only"},
        {"[out] char *const *@p", "read-only"},
        {"[out, isptr, readonly] t @p", "read-only"},
        {"[in, size=@n] char *p", "not a parameter of 'f'"},
        {"[in, size=@n] char *p, [in] int *n", "must be a number"},
        {"[in] int a[@]", "needs a size"},
        {"[in] int a[@0]", "no elements"},
        {"[in] int a[65536][@65537]", "more than 4294967296 elements"},
        {"[in, count=2] int @a[2]", "is an array"},
        {"[in] int *@a[2]", "array of pointers"},
        {"[in] int @x", "passed by value"},
        {"[in] t @x", "add 'isptr' or 'isary'"},
        {"[in, isptr] int *@x", "typedef name"},
        {"[in, isptr, isary] t @x", "both 'isptr' and 'isary'"},
        {"[in, readonly] t *@x", "only with 'isptr'"},
        {"[in, @in] int *p", "given twice"},
        {"[in, size=1, @size=2] int *p", "given twice"},
        {"[@inn] int *p", "unknown attribute 'inn'"},
        {"[in, @sizefunc=g] int *p", "no longer part of EDL"},
        {"[in, size=@99999999999999999999] int *p", "too large"},
        {"[in, size=@4k] int *p", "not a number"},
        {"@unsigned float x", "not a type"},
        {"int x, int @x", "already declared at e.edl:1:"},
        {"int @nsgx_ms", "reserved"},
        {"int @while", "expected the parameter's name"},
        {"int x, @...", "variable number of arguments"},
    };
    for (const auto &[parameters, cause] : cases) {
        std::string source = with_parameters(parameters);
        const std::string place = take_mark(source);
        EXPECT_THAT(verdict(source), AllOf(StartsWith(place), HasSubstr(cause))) << parameters;
    }
}

TEST_F(EdlLanguage, BadDeclarationsAreRefusedAtTheirPlace) {
    const std::string deep = "struct d { int n; [count=n] int *p; }; ";
    const Cases cases = {
        {"untrusted { void @root(void); };", "already declared"},
        {"untrusted { void @o(void) allow(absent); };", "not an ECALL"},
        {"untrusted { @public void o(void); };", "only a trusted function"},
        {"untrusted { [cdecl, @stdcall] void o(void); };", "second calling convention"},
        {"trusted { void f(void) @propagate_errno; };", "only for untrusted"},
        {"trusted { int @[2] f(void); };", "cannot return an array"},
        {"trusted { void f(void) @};", "expected ';', found '}'"},
        {"struct s { int a; }; union @s { int a; };", "already defined"},
        {"struct @s { struct s inner; };", "needs itself"},
        {"struct s { [count=@m] int *p; };", "not a member of 's'"},
        {"struct s { [in, count=2] int *@p; };", "only 'size' and 'count'"},
        {"struct s { [count=2] int @p; };", "not a pointer"},
        {"union u { [count=2] int *@p; };", "in a union"},
        {deep + "trusted { void f(struct d @v); };", "deep copy of 'd' needs a pointer"},
        {deep + "untrusted { void f([out] d *@v); };", "deep copy of 'd' needs a pointer"},
        {"include @\"open", "not closed"},
        {"include @\"a\\\"", "end in a backslash"},
        {"@/* open", "never closed"},
        {"@\xC3\xA9", "unexpected byte 0xC3"},
    };
    for (const auto &[items, cause] : cases) {
        std::string source = with_items(items);
        const std::string place = take_mark(source);
        EXPECT_THAT(verdict(source), AllOf(StartsWith(place), HasSubstr(cause))) << items;
    }
}

TEST_F(EdlLanguage, EveryTruncationIsRefusedWithAPlace) {
    const std::string source = "enclave { include \"t.h\" enum { A = -1 }; struct s { [size=4] char *p; }; "
                               "trusted { public int f([in] unsigned long a[2]); }; "
                               "untrusted { [cdecl] void o(void) allow(f); }; }";
    ASSERT_EQ(verdict(source), "accepted");
    for (size_t size = 0; size < source.size(); ++size)
        EXPECT_THAT(verdict(source.substr(0, size)), StartsWith("e.edl:1:"));
}

TEST_F(EdlLanguage, OrdinarySpellingsOfCReachThePrototype) {
    const Cases cases = {
        {"long unsigned int a, signed char b, long long int c",
         "unsigned long a, signed char b, long long c"},
        {"const int n, [in] char const *const p", "int n, const char *p"},
        {"[out] const char **p, [in] char *const *q", "const char **p, char *const *q"},
        {"[in] const int a[0x10][(2u)], [in] int b[010]", "const int a[16][2], int b[10]"},
        {"[in, isptr, readonly] const char *p", "const char *p"},
        {"int from, int include", "int from, int include"},
    };
    for (const auto &[parameters, prototype] : cases) {
        write("e.edl", with_parameters(parameters));
        EXPECT_THAT(output("e_t.h"), HasSubstr("void f(" + prototype + ");"));
    }
}

TEST_F(EdlLanguage, MarshallingStructuresHaveIntelsLayout) {
    write("e.edl",
          with_items("trusted { public char f([in, string] char *s, [in] int a[2][3], [in, isary] v w); };"
                     "untrusted { long o([in, string] char *s) propagate_errno; };"));
    for (const char *file : {"e_t.c", "e_u.c"}) {
        EXPECT_THAT(output(file), HasSubstr("    char ms_retval;\n    char *ms_s;\n    size_t ms_s_len;\n"
                                            "    int *ms_a;\n    v *ms_w;\n} ms_f_t;"));
        EXPECT_THAT(output(file),
                    HasSubstr("    long ms_retval;\n    int ocall_errno;\n    char *ms_s;\n} ms_o_t;"));
    }
}

TEST_F(EdlLanguage, TablesRecordPrivateSwitchlessAndAllowed) {
    write("e.edl",
          with_items("trusted { void back(void) transition_using_threads; };"
                     "untrusted { void a(void) transition_using_threads; void b(void) allow(back); };"));
    EXPECT_THAT(output("e_t.c"),
                AllOf(HasSubstr("{nsgx_bridge_root, 0, 0},\n    {nsgx_bridge_back, 1, 1},"),
                      HasSubstr("entry_table[2][2]"), HasSubstr("{0}, /* a */\n    {0, 1}, /* b */"),
                      HasSubstr("(NSGX_HOT, 0)"), HasSubstr("sgx_ocall(1, NULL)")));
    EXPECT_THAT(output("e_u.c"), HasSubstr("sgx_ecall_switchless(eid, 1, &ocall_table_e, NULL)"));
}

TEST_F(EdlLanguage, OnlyALibraryReadForItsHeadersNeedsNoPublicEcall) {
    EXPECT_THAT(verdict("enclave { trusted { void f(void); }; };"), HasSubstr("no public ECALL"));
    options.header_only = true;
    EXPECT_EQ(verdict(), "accepted");
}

TEST_F(EdlLanguage, DoubtfulDeclarationsGetWarnings) {
    write("e.edl", with_items("struct d { [size=1] char *p; }; struct outer { struct d inner; };"
                              "trusted { void hidden([out] struct outer *o); };"));
    EXPECT_THAT(generate(options).warnings,
                ElementsAre(HasSubstr("pointers cross as they are"), HasSubstr("private ECALL 'hidden'")));
}

TEST_F(EdlLanguage, ATypeIsDefinedAfterThoseItHolds) {
    write("e.edl", with_items("struct outer { struct inner i; }; struct inner { int x; };"));
    const std::string header = output("e_t.h");
    EXPECT_LT(header.find("} inner;"), header.find("typedef struct outer"));
}

TEST_F(EdlLanguage, TypesNestUpToTheLimitInEitherOrder) {
    for (const size_t depth : {max_nesting, max_nesting + 1}) {
        std::string upward = "struct s1 { int x; };";
        std::string downward = upward;
        for (size_t level = 2; level <= depth; ++level) {
            const std::string next = format("struct s{} {{ struct s{} x; }};", level, level - 1);
            upward += next;
            downward.insert(0, next);
        }
        for (const std::string &items : {upward, downward})
            EXPECT_THAT(verdict(with_items(items)), HasSubstr(depth == max_nesting ? "accepted" : "64 deep"));
    }
}

TEST_F(EdlLanguage, ListsHaveALimit) {
    std::string parameters = "int last";
    for (size_t index = 1; index < max_list_length; ++index)
        parameters += format(", int p{}", index);
    EXPECT_EQ(verdict(with_parameters(parameters)), "accepted");
    EXPECT_THAT(verdict(with_parameters(parameters + ", int more")), HasSubstr("more than 4096 parameters"));
}

TEST_F(EdlLanguage, PlacesCountCharactersWhateverTheLineEnds) {
    for (const std::string end : {"\n", "\r\n", "\r"}) {
        EXPECT_THAT(verdict(format("\xEF\xBB\xBF// größe{0}enclave {{{0}/* 字节 */ oops }};", end)),
                    StartsWith("e.edl:3:10: error: expected 'trusted'"));
    }
}

} // namespace
} // namespace nsgx::edl
