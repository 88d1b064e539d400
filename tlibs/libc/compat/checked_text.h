/* The text functions of <mbusafecrt.h>, for one type of character. The includer defines CHARACTER,
 * TEXT(name) for the str or wcs family, and DIGITS(prefix) for the toa or tow family. */
#include <errno.h>
#include <mbusafecrt.h>
#include <stdbool.h>
#include <stdint.h>

#define TAKE_WHAT_FITS SIZE_MAX
#define TRUNCATED 80

static errno_t fail(CHARACTER *destination, size_t size, errno_t error) {
    if (destination && size > 0)
        destination[0] = 0;
    return errno = error;
}

/* Writes at most `count` characters of `source` after the first `kept` of the destination. */
static errno_t place(CHARACTER *destination, size_t size, size_t kept, const CHARACTER *source,
                     size_t count) {
    if (!destination || kept >= size || (!source && count > 0))
        return fail(destination, size, EINVAL);
    size_t room = size - kept;
    size_t length = count > 0 ? TEXT(nlen)(source, count < room ? count : room) : 0;
    bool fits = length < room;
    if (!fits && count != TAKE_WHAT_FITS)
        return fail(destination, size, ERANGE);
    length -= !fits;
    if (length > 0)
        memmove(destination + kept, source, length * sizeof(CHARACTER));
    destination[kept + length] = 0;
    return fits ? 0 : TRUNCATED;
}

errno_t TEXT(ncpy_s)(CHARACTER *destination, size_t size, const CHARACTER *source, size_t count) {
    if (!destination && size == 0 && count == 0)
        return 0;
    return place(destination, size, 0, source, count);
}

errno_t TEXT(ncat_s)(CHARACTER *destination, size_t size, const CHARACTER *source, size_t count) {
    if (!destination && size == 0 && count == 0)
        return 0;
    return place(destination, size, destination ? TEXT(nlen)(destination, size) : 0, source, count);
}

errno_t TEXT(cpy_s)(CHARACTER *destination, size_t size, const CHARACTER *source) {
    return TEXT(ncpy_s)(destination, size, source, TAKE_WHAT_FITS - 1);
}

errno_t TEXT(cat_s)(CHARACTER *destination, size_t size, const CHARACTER *source) {
    return TEXT(ncat_s)(destination, size, source, TAKE_WHAT_FITS - 1);
}

CHARACTER *TEXT(tok_s)(CHARACTER *text, const CHARACTER *separators, CHARACTER **context) {
    if (!context || !separators || (!text && !*context)) {
        errno = EINVAL;
        return NULL;
    }
    CHARACTER *token = text ? text : *context;
    token += TEXT(spn)(token, separators);
    CHARACTER *end = token + TEXT(cspn)(token, separators);
    *context = end + (*end != 0);
    *end = 0;
    return token < end ? token : NULL;
}

static errno_t spell(uint64_t magnitude, bool negative, CHARACTER *destination, size_t size, int radix) {
    if (!destination || size == 0 || radix < 2 || radix > 36)
        return fail(destination, size, EINVAL);
    size_t length = negative + 1;
    for (uint64_t rest = magnitude / radix; rest > 0; rest /= radix)
        length++;
    if (length >= size)
        return fail(destination, size, ERANGE);
    destination[0] = '-';
    destination[length] = 0;
    for (; length > (size_t)negative; magnitude /= radix)
        destination[--length] = (unsigned char)"0123456789abcdefghijklmnopqrstuvwxyz"[magnitude % radix];
    return 0;
}

errno_t DIGITS(_i64)(long long value, CHARACTER *destination, size_t size, int radix) {
    bool negative = value < 0 && radix == 10;
    return spell(negative ? -(uint64_t)value : (uint64_t)value, negative, destination, size, radix);
}

errno_t DIGITS(_l)(long value, CHARACTER *destination, size_t size, int radix) {
    return DIGITS(_i64)(value, destination, size, radix);
}

errno_t DIGITS(_i)(int value, CHARACTER *destination, size_t size, int radix) {
    return DIGITS(_i64)(radix == 10 ? (long long)value : (long long)(unsigned)value, destination, size,
                        radix);
}

errno_t DIGITS(_ui64)(unsigned long long value, CHARACTER *destination, size_t size, int radix) {
    return spell(value, false, destination, size, radix);
}

errno_t DIGITS(_ul)(unsigned long value, CHARACTER *destination, size_t size, int radix) {
    return spell(value, false, destination, size, radix);
}
