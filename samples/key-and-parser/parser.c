#include "notary_t.h"

#include <string.h>

/* A request is LENGTH:TEXT. Returns how many words it has, or 0 if it is malformed. */
int parse(const char *request, char text[64]) {
    char *colon = NULL;
    const size_t length = strtoul(request, &colon, 10);
    char *copy = *colon == ':' ? strndup(colon + 1, 63) : NULL;
    if (!copy)
        return 0;

    /* THE BUG, on purpose: this believes the length, as Heartbleed did. */
    int words = 1;
    for (size_t index = 0; index < length; index++)
        words += copy[index] == ' ';

    memcpy(text, copy, strlen(copy));
    free(copy);
    return words;
}
