#include "tlibs/posix/lookup.h"

#include <string.h>

long nsgx_status_at(struct lookup *at, struct stat *status) {
    long result;
    do {
        *status = (struct stat){0};
        result = at->system->status(&at->place, status);
        if (result == 0 && at->follows && S_ISLNK(status->st_mode))
            result = -ELOOP;
    } while (nsgx_follow_link(at, &result));
    nsgx_adopt_owner(status);
    return result;
}

enum ending nsgx_ending_of(const char *text) {
    const size_t length = text ? strlen(text) : 0;
    size_t end = length, dots = 0;
    while (end > 0 && text[end - 1] == '/')
        end--;
    while (dots < end && text[end - 1 - dots] == '.')
        dots++;
    if ((dots == 1 || dots == 2) && (dots == end || text[end - 1 - dots] == '/'))
        return dots == 1 ? ENDS_IN_DOT : ENDS_IN_DOTS;
    return end < length ? ENDS_IN_SLASH : ENDS_PLAINLY;
}

static long find(struct lookup *at, int directory, const char *text, enum need need, bool follows) {
    at->need = need;
    at->follows = follows;
    at->is_quiet = false;
    at->links = 0;
    return nsgx_name_at(&at->name, directory, text) ?: nsgx_judge(at);
}

long nsgx_look_up(struct lookup *at, int directory, const char *text, enum need need, bool follows) {
    const enum ending ending = nsgx_ending_of(text);
    follows |= ending > ENDS_IN_SLASH || (ending == ENDS_IN_SLASH && need != NEED_WRITE);
    const long result = find(at, directory, text, need, follows);
    if (result < 0 || ending == ENDS_PLAINLY)
        return result;
    struct stat status;
    return nsgx_status_at(at, &status) ?: S_ISDIR(status.st_mode) ? 0 : -ENOTDIR;
}

long nsgx_look_up_new_directory(struct lookup *at, int directory, const char *text) {
    return (nsgx_ending_of(text) == ENDS_IN_SLASH ? find : nsgx_look_up)(at, directory, text, NEED_WRITE,
                                                                         false);
}
