/* From the name that a program gives to a place that the policy allows. */
#pragma once

#include "tlibs/posix/file.h"

#include <limits.h>

/* ---- names.c: one spelling for each path ---- */

/* /tmp is private, so the host's /tmp needs another name when the start directory lies there. */
#define HOST_PREFIX "/host"

struct name {
    char path[PATH_MAX]; /* as in nsgx_place, and without HOST_PREFIX */
    bool is_hosts;       /* if it lies in /tmp, then in the host's */
};

/* Whether `path` is `root` or lies below it. */
bool nsgx_lies_in(const char *path, const char *root);

/* Moves `name` along `steps`, by their spelling alone. */
long nsgx_walk(struct name *name, const char *steps);

/* What `text` names, seen from a directory's descriptor or AT_FDCWD. */
long nsgx_name_at(struct name *name, int directory, const char *text);

/* The name as the program sees it, from nsgx_posix_allocate. */
char *nsgx_visible_name(const struct name *name);

/* Where the host says that it started the enclave, or null if it names no usable place. */
const char *nsgx_start_directory(void);
/* The path as a rule would best spell it: from the start directory if it lies there. */
const char *nsgx_rule_spelling(const char *path);

long nsgx_set_directory(const struct name *name);
long nsgx_get_directory(char *buffer, size_t size);

/* ---- places.c ---- */

enum need {
    NEED_SIGHT, /* to know what is there */
    NEED_READ,
    NEED_WRITE
};

struct lookup {
    struct nsgx_place place;
    const struct nsgx_file_system *system;
    enum need need;
    bool follows;  /* a link in last place */
    bool is_quiet; /* about a refusal */
    int links;
    struct name name;
};

/* Finds the place for `name`, `need` and `is_quiet`, or refuses. */
long nsgx_judge(struct lookup *lookup);

/* After an operation gave *result: true if it met a link, and is to be tried again where that leads. */
bool nsgx_follow_link(struct lookup *lookup, long *result);

/* 0 if the program may change the mode and times of this open file. */
long nsgx_may_alter(const struct nsgx_file *file);

/* Whether a rule names this path or, with `or_is` false, only something below it. */
bool nsgx_leads_to_rule(const char *path, bool or_is);

/* The rule of that kind for the Unix socket at that path, or null. */
const nsgx_rule *nsgx_socket_rule(enum nsgx_rule_kind kind, const char *path);

/* Tells the private places that the program ends. */
void nsgx_finish_places(void);

/* ---- The small file systems ---- */

extern const struct nsgx_file_system nsgx_pinned_file_system, nsgx_device_file_system, nsgx_way_file_system;
bool nsgx_is_device(const char *path);
bool nsgx_is_stream(const char *path);

/* ---- process.c ---- */

mode_t nsgx_apply_umask(mode_t mode);
/* Every file is shown as the enclave's one user's, so chown can only keep that. */
void nsgx_adopt_owner(struct stat *status);
long nsgx_keep_owner(uid_t user, gid_t group);
