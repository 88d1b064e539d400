/* The arguments, which are all the host's, and the variables that the policy lets in. */
#include "tlibs/posix/environment.h"

#include "tlibs/posix/host.h"
#include "tlibs/posix/policy.h"
#include "trts/runtime.h"

#include <string.h>
#include <unistd.h>

#define USUAL_SIZE 8192
#define LARGEST_SIZE (16L << 20)

static void *allocate(size_t size) {
    void *memory = nsgx_posix_allocate(size);
    if (!memory)
        nsgx_abort("the heap is too small for the program's arguments and environment");
    return memory;
}

char **nsgx_host_strings(enum nsgx_posix_strings which, size_t spare, size_t *count) {
    char *text = NULL;
    long size = USUAL_SIZE;
    for (long room = 0; size > room;) {
        nsgx_posix_free(text);
        text = allocate(room = size);
        size = HOST(STRINGS, which, text, room);
        if (size > LARGEST_SIZE || (size > 0 && size <= room && text[size - 1] != '\0'))
            nsgx_host_lied(NSGX_HOST_STRINGS, "impossible strings");
    }
    *count = 0;
    for (long index = 0; index < size; index++)
        *count += text[index] == '\0';
    char **strings = allocate((*count + spare + 1) * sizeof *strings);
    for (size_t index = 0; index < *count; index++, text += strlen(text) + 1)
        strings[index] = text;
    return strings;
}

/* A value that the policy fixes keeps the host's out, whatever else matches. */
static bool is_let_in(const char *variable) {
    const size_t name_length = strchrnul(variable, '=') - variable;
    bool matches = false;
    const nsgx_rule *rule = NULL;
    for (uint32_t left = policy_rule_count(); left > 0 && variable[name_length]; left--) {
        rule = policy_rule_after(rule);
        const char *text = nsgx_rule_text(rule);
        const size_t length = strcspn(text, "=*");
        if (rule->kind != NSGX_RULE_ENVIRONMENT || length > name_length ||
            memcmp(text, variable, length) != 0)
            continue;
        if (text[length] == '=' && length == name_length)
            return false;
        matches |= text[length] == '*' || length == name_length;
    }
    return matches;
}

__attribute__((constructor(101))) void nsgx_fill_environment(void) {
    static bool is_filled;
    size_t rule_count = 0, count = 0, kept = 0;
    const nsgx_rule *rule = NULL;
    for (uint32_t left = is_filled ? 0 : policy_rule_count(); left > 0; left--) {
        rule = policy_rule_after(rule);
        rule_count += rule->kind == NSGX_RULE_ENVIRONMENT;
    }
    is_filled = true;
    if (rule_count == 0)
        return;

    char **variables = nsgx_host_strings(NSGX_POSIX_ENVIRONMENT, rule_count, &count);
    for (size_t index = 0; index < count; index++)
        if (is_let_in(variables[index]))
            variables[kept++] = variables[index];
    rule = NULL;
    for (uint32_t left = policy_rule_count(); left > 0; left--) {
        rule = policy_rule_after(rule);
        const char *text = nsgx_rule_text(rule);
        /* Copied, since programs write to their environment. */
        if (rule->kind == NSGX_RULE_ENVIRONMENT && strchr(text, '='))
            variables[kept++] = memcpy(allocate(strlen(text) + 1), text, strlen(text));
    }
    variables[kept] = NULL;
    environ = variables;
}
