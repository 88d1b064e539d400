#define CHARACTER wchar_t
#define TEXT(name) wcs##name
#define DIGITS(prefix) prefix##tow_s
#include "tlibs/libc/compat/checked_text.h"
