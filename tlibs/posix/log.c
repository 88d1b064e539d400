/* Lines for the user, which the host prints. */
#include "tlibs/posix/log.h"

#include "tlibs/posix/host.h"

#include <stdarg.h>
#include <stdio.h>

#define MOST_LINES 100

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

/* Makes the text a JSON string, so that it can be pasted into a policy and cannot forge a line. */
static const char *quote(char quoted[QUOTED_SIZE], const char *text) {
    size_t length = 0;
    quoted[length++] = '"';
    for (; *text && length < QUOTED_SIZE - sizeof "\\u0000...\""; text++) {
        const unsigned char letter = *text;
        const bool is_control = letter < ' ' || letter == 0x7f, is_special = letter == '"' || letter == '\\';
        length += sprintf(quoted + length, is_control ? "\\u%04x" : is_special ? "\\%c" : "%c", letter);
    }
    sprintf(quoted + length, "%s\"", *text ? "..." : "");
    return quoted;
}

long nsgx_refuse(const char *action, const char *subject, const char *setting, const char *rule) {
    char quoted[2][QUOTED_SIZE];
    nsgx_posix_log("refused to %s %s; to allow it, add to the policy: \"%s\": [%s]", action,
                   quote(quoted[0], subject), setting, quote(quoted[1], rule));
    return -EACCES;
}

long nsgx_refuse_because(const char *action, const char *subject, const char *reason) {
    char quoted[QUOTED_SIZE];
    nsgx_posix_log("refused to %s %s: %s", action, quote(quoted, subject), reason);
    return -EACCES;
}
