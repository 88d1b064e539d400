/* The policy's rules for paths.
 *
 * The order is fixed: pinned files, encrypted folders, devices, then /tmp, which only an absolute rule within
 * it can give to the host, and last the plain rules. So no place that a plain rule lands on is uncovered. */
#include "tlibs/posix/places.h"

#include "tlibs/posix/log.h"
#include "tlibs/posix/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define MOST_LINKS 40

bool nsgx_leads_to_rule(const char *path, bool or_is) {
    for (const struct root *root = nsgx_first_root(); root->rule; root++)
        if (nsgx_lies_in(root->path, path) && (or_is || strcmp(root->path, path) != 0))
            return true;
    return false;
}

const nsgx_rule *nsgx_socket_rule(enum nsgx_rule_kind kind, const char *path) {
    for (const struct root *root = nsgx_first_root(); root->rule; root++)
        if (root->rule->kind == kind && strcmp(root->path, path) == 0)
            return root->rule;
    return NULL;
}

static long settle(struct lookup *lookup, const struct nsgx_file_system *system, const nsgx_rule *rule,
                   size_t root_length) {
    const char *path = lookup->name.path;
    lookup->place = (struct nsgx_place){path, root_length == 1 && path[1] ? 0 : root_length, rule};
    lookup->system = system;
    return 0;
}

struct verdict {
    const struct root *pinned, *encrypted, *plain;
    bool is_hosts; /* some rule covers it, though perhaps not for this need */
    bool is_on_the_way;
    bool is_above_protected; /* on the way to a pinned file or an encrypted folder */
};

static struct verdict consult_rules(const struct lookup *lookup, bool is_in_tmp) {
    const char *path = lookup->name.path;
    struct verdict verdict = {0};
    for (const struct root *root = nsgx_first_root(); root->rule; root++) {
        const unsigned kind = root->rule->kind;
        const bool applies = !is_in_tmp || root->opens_tmp;
        if (!nsgx_lies_in(path, root->path)) {
            const bool leads_there = applies && nsgx_lies_in(root->path, path);
            verdict.is_on_the_way |= leads_there;
            verdict.is_above_protected |= leads_there && is_protected(root);
        } else if (kind == NSGX_RULE_PINNED && path[root->length] == '\0' && applies) {
            verdict.pinned = root;
        } else if (kind == NSGX_RULE_ENCRYPTED && applies) {
            /* Two can meet if one is "/" or "..". The folder is part of the key to its files. */
            if (!verdict.encrypted || nsgx_rule_text(root->rule)[0] == '/')
                verdict.encrypted = root;
        } else if (kind <= NSGX_RULE_WRITE && applies) {
            verdict.is_hosts = true;
            /* The shortest, since the host follows links in a root, and a program can make them below one. */
            if ((kind == NSGX_RULE_WRITE || lookup->need != NEED_WRITE) &&
                (!verdict.plain || root->length < verdict.plain->length))
                verdict.plain = root;
        }
    }
    return verdict;
}

static bool leads_to_start(const char *path) {
    const char *start = nsgx_start_directory();
    return nsgx_lies_in("/dev", path) || strcmp(path, HOST_PREFIX) == 0 ||
           (start && nsgx_lies_in(start, path));
}

long nsgx_judge(struct lookup *lookup) {
    const char *path = lookup->name.path;
    const bool writes = lookup->need == NEED_WRITE,
               is_in_tmp = !lookup->name.is_hosts && nsgx_lies_in(path, "/tmp");
    const struct verdict verdict = consult_rules(lookup, is_in_tmp);
    if (verdict.pinned && writes)
        return lookup->is_quiet ? -EACCES : nsgx_refuse_because("write", path, "the policy pins it");
    if (verdict.pinned)
        return settle(lookup, &nsgx_pinned_file_system, verdict.pinned->rule, verdict.pinned->length);
    if (verdict.encrypted)
        return settle(lookup, &nsgx_encrypted_file_system, verdict.encrypted->rule,
                      verdict.encrypted->length);
    if (nsgx_is_device(path))
        return settle(lookup, &nsgx_device_file_system, NULL, strlen(path));
    /* A root is never shown as a link. By one above it, realpath would lead away from what is protected. */
    if (verdict.plain)
        return settle(lookup, &nsgx_host_file_system, verdict.plain->rule,
                      verdict.is_above_protected ? strlen(path) : verdict.plain->length);
    const bool only_looks = lookup->need == NEED_SIGHT;
    if (is_in_tmp && !verdict.is_hosts && !(only_looks && verdict.is_on_the_way && strcmp(path, "/tmp") != 0))
        return settle(lookup, &nsgx_tmp_file_system, NULL, strlen("/tmp"));
    if (only_looks && (verdict.is_on_the_way || leads_to_start(path)))
        return settle(lookup, &nsgx_way_file_system, NULL, strlen(path));
    const char *access = writes ? "write" : "read";
    return lookup->is_quiet ? -EACCES
                            : nsgx_refuse(access, path, access, is_in_tmp ? path : nsgx_rule_spelling(path));
}

/* The program may have put any file, a private one too, in the place of a standard stream. */
static bool is_private(const struct lookup *lookup) {
    return lookup->system == &nsgx_tmp_file_system || lookup->system == &nsgx_encrypted_file_system ||
           (lookup->system == &nsgx_device_file_system && nsgx_is_stream(lookup->name.path));
}

/* Replaces the first link in the lookup's path with its target. */
static long replace_link(struct lookup *lookup) {
    struct name *name = &lookup->name;
    char target[PATH_MAX];
    for (char *end = name->path + lookup->place.root_length; *end;) {
        end = strchrnul(end + 1, '/');
        const char separator = *end;
        if (!separator && !lookup->follows)
            break;
        *end = '\0';
        const long length = lookup->system->read_link(&lookup->place, target, sizeof target);
        *end = separator;
        if (length == -EINVAL)
            continue;
        if (length < 0 || length + strlen(end) >= sizeof target)
            return length < 0 ? length : -ENAMETOOLONG;
        stpcpy(target + length, end);
        *end = '\0';
        return nsgx_walk(name, "..") ?: nsgx_walk(name, target);
    }
    return -ELOOP;
}

bool nsgx_follow_link(struct lookup *lookup, long *result) {
    const struct nsgx_file_system *system = lookup->system;
    if (*result != -ELOOP || !system->read_link || system == &nsgx_encrypted_file_system ||
        ++lookup->links > MOST_LINKS)
        return false;
    const bool is_hosts = system == &nsgx_host_file_system;
    lookup->name.is_hosts = is_hosts;
    *result = replace_link(lookup) ?: nsgx_judge(lookup);
    /* The host could make a server hand out a secret in place of a public file. */
    if (*result == 0 && is_hosts && is_private(lookup))
        *result =
            nsgx_refuse_because("follow a link to", lookup->name.path, "the host's links do not lead there");
    return *result == 0;
}

long nsgx_may_alter(const struct nsgx_file *file) {
    if (!file->path)
        return file->host < 0 ? 0 : -EPERM;
    struct lookup lookup = {.need = NEED_WRITE};
    return nsgx_name_at(&lookup.name, AT_FDCWD, file->path) ?: nsgx_judge(&lookup);
}

/* /tmp ends with the enclave. */
void nsgx_finish_places(void) {
    nsgx_encrypted_file_system.finish();
}
