// What libstdc++'s templates call when an enclave is compiled with g++ -std=c++03 (tools/cxx03_headers.py).
//
// The two libraries give the standard exceptions one name and one layout, so these are libc++'s objects and
// either kind of code can catch them. libc++'s headers cannot declare libstdc++'s functions, so each is
// given its link name.

#include <cstdarg>
#include <cstdio>
#include <new>
#include <stdexcept>

namespace nsgx {

/// The start of libstdc++'s std::string.
struct String {
    const char *text;
};

#define FROM_STRING "ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"

// The constructor from std::string, for a whole object and for a base, and the function that throws one.
// A link name spells out each word's length.
#define STANDARD_EXCEPTION(type, length, thrower_length)                                                     \
    void construct_##type(void *self, const String &what) asm("_ZNSt" #length #type "C1" FROM_STRING);       \
    void construct_##type(void *self, const String &what) {                                                  \
        new (self) std::type(what.text);                                                                     \
    }                                                                                                        \
    void construct_base_##type(void *self, const String &what) asm("_ZNSt" #length #type "C2" FROM_STRING);  \
    void construct_base_##type(void *self, const String &what) {                                             \
        construct_##type(self, what);                                                                        \
    }                                                                                                        \
    [[noreturn]] void throw_##type(const char *what) asm("_ZSt" #thrower_length "__throw_" #type "PKc");     \
    void throw_##type(const char *what) {                                                                    \
        throw std::type(what);                                                                               \
    }

STANDARD_EXCEPTION(logic_error, 11, 19)
STANDARD_EXCEPTION(domain_error, 12, 20)
STANDARD_EXCEPTION(invalid_argument, 16, 24)
STANDARD_EXCEPTION(length_error, 12, 20)
STANDARD_EXCEPTION(out_of_range, 12, 20)
STANDARD_EXCEPTION(runtime_error, 13, 21)
STANDARD_EXCEPTION(range_error, 11, 19)
STANDARD_EXCEPTION(overflow_error, 14, 22)
STANDARD_EXCEPTION(underflow_error, 15, 23)

[[noreturn]] void throw_formatted_out_of_range(const char *format,
                                               ...) asm("_ZSt24__throw_out_of_range_fmtPKcz");
void throw_formatted_out_of_range(const char *format, ...) {
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    throw std::out_of_range(what);
}

[[noreturn]] void throw_bad_array_length() asm("_ZSt28__throw_bad_array_new_lengthv");
void throw_bad_array_length() {
    throw std::bad_array_new_length();
}

} // namespace nsgx
