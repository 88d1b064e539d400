#define CHARACTER char
#define TEXT(name) str##name
#define DIGITS(prefix) prefix##toa_s
#include "tlibs/libc/compat/checked_text.h"
