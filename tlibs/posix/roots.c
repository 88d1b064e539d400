/* Places the policy's rules for paths.
 *
 * The host chooses the start directory, and so where each relative rule lands. With a free choice it could
 * put an encrypted folder among the files that a server hands out, or a pin where its name does not lead. So
 * whatever the policy protects must lie among the other rules as their spellings say, or the enclave ends. */
#include "tlibs/posix/roots.h"

#include "tlibs/libc/sync/lock.h"
#include "tlibs/posix/heap.h"
#include "tlibs/posix/log.h"
#include "tlibs/posix/places.h"
#include "tlibs/posix/policy.h"

#include <fcntl.h>
#include <string.h>

#define ABSOLUTE (-1)

static bool names_path(const nsgx_rule *rule) {
    return rule->kind <= NSGX_RULE_ENCRYPTED ||
           ((rule->flags & NSGX_RULE_UNIX) && nsgx_rule_text(rule)[0] != '@');
}

/* A rule's spelling is plain, so it has `..` only at its start. */
static int origin_of(const char *text) {
    if (text[0] == '/')
        return ABSOLUTE;
    int count = 0;
    for (; nsgx_lies_in(text, ".."); text += text[2] ? 3 : 2)
        count++;
    return count;
}

static struct root place(const nsgx_rule *rule) {
    const char *text = nsgx_rule_text(rule), *path = NULL;
    const int origin = origin_of(text);
    struct name name;
    if (origin == ABSOLUTE) {
        path = nsgx_name_at(&name, AT_FDCWD, text) == 0 && name.is_hosts ? nsgx_posix_copy(name.path) : text;
    } else {
        const char *start = nsgx_start_directory();
        if (start && nsgx_walk(&name, start) == 0 && nsgx_walk(&name, text) == 0)
            path = nsgx_posix_copy(name.path);
    }
    /* To skip a pin or an encrypted folder would leave its files to a plain rule. */
    if (!path) {
        nsgx_posix_log("the policy has relative paths, but there is no start directory that they fit");
        nsgx_abort("the policy's relative paths cannot be placed");
    }
    return (struct root){rule, path, strlen(path), nsgx_lies_in(text, "/tmp"), origin};
}

static __attribute__((noreturn)) void refuse_start(const struct root *root, const char *other) {
    char quoted[2][QUOTED_SIZE];
    nsgx_posix_log("from this start directory the policy's %s overlaps %s; start the program elsewhere, or "
                   "make the policy's paths all absolute",
                   nsgx_quote(quoted[0], nsgx_rule_text(root->rule)), nsgx_quote(quoted[1], other));
    nsgx_abort("the start directory would weaken the policy");
}

/* The layer's own names, which would either hide the root or be hidden by it. */
static void check_against_layer(const struct root *root) {
    static const char alias[] = HOST_PREFIX "/tmp";
    if (nsgx_lies_in("/dev", root->path) || nsgx_is_device(root->path))
        refuse_start(root, "/dev");
    if (nsgx_lies_in(alias, root->path) || nsgx_lies_in(root->path, alias))
        refuse_start(root, alias);
    const char *start = nsgx_start_directory();
    if (nsgx_lies_in(root->path, "/tmp") && !nsgx_lies_in(start, "/tmp"))
        refuse_start(root, "/tmp");
    /* A name that is joined to what getcwd gives would climb out of the alias, and not out of /tmp. */
    int depth = 0;
    for (const char *letter = start; *letter; letter++)
        depth += *letter == '/';
    if (nsgx_lies_in(start, "/tmp") && root->origin >= depth)
        refuse_start(root, HOST_PREFIX);
}

/* Whether one holds the other from this start directory, and would not from every one. */
static bool holds_by_chance(const struct root *outer, const struct root *inner) {
    if (!nsgx_lies_in(inner->path, outer->path))
        return false;
    const char *text = nsgx_rule_text(outer->rule);
    if (outer->origin == ABSOLUTE)
        return strcmp(text, "/") != 0;
    const bool only_climbs = strlen(text) + 1 == outer->origin * strlen("../");
    return !only_climbs || inner->origin == ABSOLUTE || inner->origin > outer->origin;
}

static void check_against_rules(const struct root *root, const struct root *roots) {
    for (const struct root *other = roots; other->rule; other++) {
        /* A pin is no secret, and comes before any plain rule. */
        const bool matters = root->rule->kind == NSGX_RULE_ENCRYPTED
                                 ? other->rule->kind <= NSGX_RULE_ENCRYPTED
                                 : is_protected(other);
        if (!matters || other->origin == root->origin)
            continue;
        if (holds_by_chance(root, other) || holds_by_chance(other, root))
            refuse_start(root, nsgx_rule_text(other->rule));
    }
}

static const struct root *place_all(void) {
    struct root *roots = nsgx_posix_allocate((policy_rule_count() + 1) * sizeof *roots), *next = roots;
    if (!roots)
        nsgx_abort("the heap is too small for the POSIX layer");
    const nsgx_rule *rule = NULL;
    for (uint32_t left = policy_rule_count(); left > 0; left--) {
        rule = policy_rule_after(rule);
        if (names_path(rule))
            *next++ = place(rule);
    }
    for (const struct root *root = roots; root->rule; root++) {
        if (!is_protected(root))
            continue;
        if (root->origin != ABSOLUTE)
            check_against_layer(root);
        check_against_rules(root, roots);
    }
    return roots;
}

const struct root *nsgx_first_root(void) {
    static volatile uint32_t lock;
    static const struct root *roots;
    if (!__atomic_load_n(&roots, __ATOMIC_ACQUIRE)) {
        lock_acquire(&lock);
        if (!roots)
            __atomic_store_n(&roots, place_all(), __ATOMIC_RELEASE);
        lock_release(&lock);
    }
    return roots;
}
