/* The first step of each system call that takes a path. */
#pragma once

#include "tlibs/posix/places.h"

#include <errno.h>

/* What making a name plain loses. All but the first say that it is a directory. */
enum ending {
    ENDS_PLAINLY,
    ENDS_IN_SLASH,
    ENDS_IN_DOT,
    ENDS_IN_DOTS
};

enum ending nsgx_ending_of(const char *text);

/* A name that says that it is a directory must be one that exists. */
long nsgx_look_up(struct lookup *at, int directory, const char *text, enum need need, bool follows);
/* For a directory that is about to get this name. */
long nsgx_look_up_new_directory(struct lookup *at, int directory, const char *text);

/* Moves the lookup along any links, as far as it follows them. */
long nsgx_status_at(struct lookup *at, struct stat *status);

/* Sets `result` to that of a file system's operation at the lookup, wherever links lead. */
#define PERFORM(result, at, operation, ...)                                                                  \
    do {                                                                                                     \
        (result) = (at)->system->operation ? (at)->system->operation(&(at)->place, __VA_ARGS__) : -EPERM;    \
    } while (nsgx_follow_link(at, &(result)))
