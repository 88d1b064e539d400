/* Lines for the user, which the host prints. */
#include "tlibs/posix/log.h"

#include "tlibs/posix/host.h"

#include <stdarg.h>
#include <stdio.h>

#define MOST_LINES 100
#define NOT_TEXT 0x110000U /* one past the last character */

static bool is_new(const char *line, uint32_t *count) {
    static uint64_t seen[MOST_LINES];
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (; *line; line++)
        hash = (hash ^ (unsigned char)*line) * 0x100000001b3;
    hash |= 1;
    for (*count = 1; *count <= MOST_LINES; ++*count) {
        uint64_t found = 0;
        if (__atomic_compare_exchange_n(&seen[*count - 1], &found, hash, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return true;
        if (found == hash)
            break;
    }
    return false;
}

void nsgx_posix_log(const char *format, ...) {
    char line[2 * QUOTED_SIZE + 200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    uint32_t count = 0;
    if (is_new(line, &count))
        HOST(LOG, count < MOST_LINES ? line : "no more refusals or missing calls are shown");
}

/* Takes one character of UTF-8, or gives NOT_TEXT for one byte that starts none. */
static uint32_t take_character(const unsigned char **text) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char first = *(*text)++;
    if (first < 0xc0 || first >= 0xf8)
        return first < 0x80 ? first : NOT_TEXT;
    const int further = first < 0xe0 ? 1 : first < 0xf0 ? 2 : 3;
    uint32_t character = first & (0x3f >> further);
    for (int index = 0; index < further; index++) {
        if (((*text)[index] & 0xc0) != 0x80)
            return NOT_TEXT;
        character = character << 6 | ((*text)[index] & 0x3f);
    }
    if (character < smallest[further] || character >= NOT_TEXT || (character >= 0xd800 && character < 0xe000))
        return NOT_TEXT;
    *text += further;
    return character;
}

/* False if the string does not stand for the text, because that is too long or is not UTF-8. */
static bool quote_exactly(char quoted[QUOTED_SIZE], const char *text) {
    const unsigned char *rest = (const unsigned char *)text;
    bool is_text = true;
    char *end = quoted;
    *end++ = '"';
    while (*rest && end < quoted + QUOTED_SIZE - sizeof "\\ud800\\udc00...\"") {
        const uint32_t character = take_character(&rest);
        is_text &= character != NOT_TEXT;
        if (character == NOT_TEXT)
            end += sprintf(end, "\\ufffd");
        else if (character >= 0x10000)
            end += sprintf(end, "\\u%04x\\u%04x", 0xd800 + ((character - 0x10000) >> 10),
                           0xdc00 + (character & 0x3ff));
        else if (character < ' ' || character > '~')
            end += sprintf(end, "\\u%04x", character);
        else
            end += sprintf(end, character == '"' || character == '\\' ? "\\%c" : "%c", (int)character);
    }
    sprintf(end, "%s\"", *rest ? "..." : "");
    return is_text && !*rest;
}

const char *nsgx_quote(char quoted[QUOTED_SIZE], const char *text) {
    quote_exactly(quoted, text);
    return quoted;
}

long nsgx_refuse(const char *action, const char *subject, const char *setting, const char *rule) {
    char quoted[2][QUOTED_SIZE];
    if (!quote_exactly(quoted[1], rule))
        return nsgx_refuse_because(action, subject,
                                   "no rule covers it, and it is too long to show or is not UTF-8");
    nsgx_posix_log("refused to %s %s; to allow it, add to the policy: \"%s\": [%s]", action,
                   nsgx_quote(quoted[0], subject), setting, quoted[1]);
    return -EACCES;
}

long nsgx_refuse_because(const char *action, const char *subject, const char *reason) {
    char quoted[QUOTED_SIZE];
    nsgx_posix_log("refused to %s %s: %s", action, nsgx_quote(quoted, subject), reason);
    return -EACCES;
}
