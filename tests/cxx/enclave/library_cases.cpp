// The parts of libc++ that lean on the C library, which is not the one that it was built for.
#include "cases.h"

#include <iomanip>
#include <locale>
#include <random>
#include <sstream>
#include <system_error>

CASE(streams_print_and_parse) {
    std::ostringstream out;
    out << std::fixed << std::setprecision(2) << 3.14159 << ' ' << std::hex << 255 << " \tword";
    EXPECT(out.str() == "3.14 ff \tword");

    std::istringstream in(out.str());
    double real = 0;
    long long whole = 0;
    std::string word;
    in >> real >> std::hex >> whole >> word;
    EXPECT(real == 3.14 && whole == 255 && word == "word" && in.eof());
    EXPECT(std::to_wstring(std::stoi("-17")) == L"-17");
}

CASE(locales_classify_as_c_does) {
    using Classes = std::ctype<char>;
    const Classes &classes = std::use_facet<Classes>(std::locale::classic());
    for (int code = 0; code < 256; code++) {
        auto agrees = [&](Classes::mask mask, int in_c) {
            return classes.is(mask, char(code)) == (in_c != 0);
        };
        EXPECT(agrees(Classes::space, isspace(code)) && agrees(Classes::blank, isblank(code)));
        EXPECT(agrees(Classes::upper, isupper(code)) && agrees(Classes::lower, islower(code)));
        EXPECT(agrees(Classes::digit, isdigit(code)) && agrees(Classes::xdigit, isxdigit(code)));
        EXPECT(agrees(Classes::punct, ispunct(code)) && agrees(Classes::cntrl, iscntrl(code)));
        EXPECT(agrees(Classes::alpha, isalpha(code)) && agrees(Classes::print, isprint(code)));
        EXPECT(classes.toupper(char(code)) == char(toupper(code)));
        EXPECT(classes.tolower(char(code)) == char(tolower(code)));
    }
    EXPECT(std::toupper(L'\u00e9', std::locale("C.UTF-8")) == L'\u00c9');
}

CASE(system_errors_have_text) {
    EXPECT(std::make_error_code(std::errc::invalid_argument).message() == "Invalid argument");
}

CASE(random_device_needs_no_file) {
    std::random_device device;
    unsigned first = device();
    EXPECT(device() != first || device() != first);
}
