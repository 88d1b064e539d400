/* The names in /tmp. There is one user, so modes are kept but never enforced. */
#include "tlibs/libc/sync/lock.h"
#include "tlibs/posix/private/tmp.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#define KEEP_TARGET 1 /* RENAME_NOREPLACE */

static struct tmp_node root = {.mode = S_IFDIR | 01777, .inode = 1, .link_count = 1, .parent = &root};

/* Where a path leads. The root has no directory, and a name that is free has no node. */
struct lookup {
    struct tmp_node *directory;
    const char *name;
    size_t index;
    struct tmp_node *node;
};

static uint64_t hash_of(const char *name, size_t length) {
    uint64_t hash = length;
    while (length-- > 0)
        hash = hash * 131 + (unsigned char)*name++;
    return hash;
}

static struct lookup find_name(struct tmp_node *directory, const char *name, size_t length) {
    const uint64_t hash = hash_of(name, length);
    for (size_t index = 0; index < directory->slot_count; index++) {
        const struct tmp_entry *entry = &directory->entries[index];
        if (entry->hash == hash && entry->name && strncmp(entry->name, name, length) == 0 &&
            !entry->name[length])
            return (struct lookup){directory, name, index, entry->node};
    }
    return (struct lookup){directory, name, 0, NULL};
}

static long find(const struct nsgx_place *place, struct lookup *found) {
    *found = (struct lookup){.node = &root};
    for (const char *rest = place->path + place->root_length; *rest;) {
        if (!found->node)
            return -ENOENT;
        if (!S_ISDIR(found->node->mode))
            return S_ISLNK(found->node->mode) ? -ELOOP : -ENOTDIR;
        const size_t length = strcspn(++rest, "/");
        if (length > NAME_MAX)
            return -ENAMETOOLONG;
        *found = find_name(found->node, rest, length);
        rest += length;
    }
    return 0;
}

/* These take the lock, even if they fail. */
static long enter(const struct nsgx_place *place, struct lookup *found) {
    lock_acquire(&nsgx_tmp_lock);
    return find(place, found);
}

static long enter_existing(const struct nsgx_place *place, struct lookup *found) {
    const long error = enter(place, found);
    return error ? error : found->node ? 0 : -ENOENT;
}

static long enter_followed(const struct nsgx_place *place, struct lookup *found) {
    const long error = enter_existing(place, found);
    return !error && S_ISLNK(found->node->mode) ? -ELOOP : error;
}

static long leave(long result) {
    lock_release(&nsgx_tmp_lock);
    return result;
}

static void attach(struct tmp_node *directory, size_t index, struct tmp_node *node) {
    directory->entries[index].node = node;
    directory->needs_time = true;
    node->link_count++;
    if (S_ISDIR(node->mode))
        node->parent = directory;
}

static void detach(struct tmp_node *node) {
    if (--node->link_count == 0)
        node->parent = NULL;
    nsgx_tmp_free_if_unused(node);
}

static long add_name(struct lookup *place, struct tmp_node *node) {
    struct tmp_node *directory = place->directory;
    size_t index = 0;
    while (index < directory->slot_count && directory->entries[index].name)
        index++;
    const size_t length = strlen(place->name);
    char *name = nsgx_tmp_reserve(directory, index) ? nsgx_posix_allocate(length + 1) : NULL;
    if (!name)
        return -ENOSPC;
    memcpy(name, place->name, length + 1);
    directory->entries[index] = (struct tmp_entry){hash_of(name, length), name, NULL};
    directory->size++;
    attach(directory, index, node);
    place->node = node;
    return 0;
}

static void remove_name(const struct lookup *place) {
    nsgx_posix_free(place->directory->entries[place->index].name);
    place->directory->entries[place->index] = (struct tmp_entry){0};
    place->directory->size--;
    place->directory->needs_time = true;
    detach(place->node);
}

static long add_node(struct lookup *place, mode_t mode, const char *content) {
    if (place->node)
        return -EEXIST;
    struct tmp_node *node = nsgx_tmp_create(mode);
    if (!node)
        return -ENOSPC;
    const size_t size = strlen(content);
    const long error = nsgx_tmp_write(node, content, size, 0) == (long)size ? add_name(place, node) : -ENOSPC;
    nsgx_tmp_free_if_unused(node);
    return error;
}

static long prepare_to_open(struct lookup *found, int flags, mode_t mode) {
    if ((flags & O_CREAT) && (!found->node || (flags & O_EXCL)))
        return add_node(found, S_IFREG | (mode & ~S_IFMT), "");
    if (!found->node)
        return -ENOENT;
    if (S_ISLNK(found->node->mode))
        return -ELOOP;
    if (S_ISDIR(found->node->mode))
        return flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) ? -EISDIR : 0;
    if (flags & O_DIRECTORY)
        return -ENOTDIR;
    if (flags & O_TRUNC)
        nsgx_tmp_resize(found->node, 0);
    return 0;
}

static long open_path(const struct nsgx_place *place, int flags, mode_t mode, struct nsgx_file **result) {
    struct lookup found;
    long error = enter(place, &found);
    if (error || (error = prepare_to_open(&found, flags, mode)))
        return leave(error);
    struct tmp_file *file = nsgx_file_create(sizeof *file, &nsgx_tmp_file_operations, flags);
    if (!file)
        return leave(-ENOMEM);
    file->node = found.node;
    found.node->open_count++;
    *result = &file->file;
    return leave(0);
}

static long describe_path(const struct nsgx_place *place, struct stat *status) {
    struct lookup found;
    const long error = enter_existing(place, &found);
    if (!error)
        nsgx_tmp_describe(found.node, status);
    return leave(error);
}

static long make_directory(const struct nsgx_place *place, mode_t mode) {
    struct lookup found;
    const long error = enter(place, &found);
    return leave(error ? error : add_node(&found, S_IFDIR | (mode & ~S_IFMT), ""));
}

static long check_removal(const struct tmp_node *node, bool as_directory) {
    if (S_ISDIR(node->mode) != as_directory)
        return as_directory ? -ENOTDIR : -EISDIR;
    return node == &root ? -EBUSY : as_directory && node->size != 0 ? -ENOTEMPTY : 0;
}

static long remove_path(const struct nsgx_place *place, int flags) {
    struct lookup found;
    long error = enter_existing(place, &found);
    if (!error && !(error = check_removal(found.node, (flags & AT_REMOVEDIR) != 0)))
        remove_name(&found);
    return leave(error);
}

static long move(const struct lookup *from, struct lookup *to) {
    if (from->node == to->node)
        return 0;
    if (from->node == &root || to->node == &root)
        return -EBUSY;
    for (const struct tmp_node *above = to->directory; above != &root; above = above->parent)
        if (above == from->node)
            return -EINVAL;
    struct tmp_node *replaced = to->node;
    const long error =
        replaced ? check_removal(replaced, S_ISDIR(from->node->mode)) : add_name(to, from->node);
    if (error)
        return error;
    if (replaced) {
        attach(to->directory, to->index, from->node);
        detach(replaced);
    }
    remove_name(from);
    return 0;
}

static long rename_path(const struct nsgx_place *source, const struct nsgx_place *target, unsigned flags) {
    if (flags & ~KEEP_TARGET)
        return -EINVAL;
    struct lookup from, to;
    long error = enter_existing(source, &from);
    if (error || (error = find(target, &to)))
        return leave(error);
    return leave(to.node && flags ? -EEXIST : move(&from, &to));
}

static long link_path(const struct nsgx_place *source, const struct nsgx_place *target) {
    struct lookup from, to;
    long error = enter_existing(source, &from);
    if (error || (error = find(target, &to)))
        return leave(error);
    return leave(to.node ? -EEXIST : S_ISDIR(from.node->mode) ? -EPERM : add_name(&to, from.node));
}

static long make_link(const struct nsgx_place *place, const char *target) {
    struct lookup found;
    const long error = enter(place, &found);
    return leave(error ? error : add_node(&found, S_IFLNK | 0777, target));
}

static long read_link(const struct nsgx_place *place, char *target, size_t size) {
    struct lookup found;
    const long error = enter_existing(place, &found);
    return leave(error                       ? error
                 : S_ISLNK(found.node->mode) ? nsgx_tmp_read(found.node, target, size, 0)
                                             : -EINVAL);
}

static long set_path_mode(const struct nsgx_place *place, mode_t mode) {
    struct lookup found;
    const long error = enter_followed(place, &found);
    if (!error)
        nsgx_tmp_set_mode(found.node, mode);
    return leave(error);
}

static long set_path_times(const struct nsgx_place *place, const struct timespec times[2]) {
    struct lookup found;
    const long error = enter_followed(place, &found);
    if (!error)
        nsgx_tmp_set_times(found.node, times);
    return leave(error);
}

const struct nsgx_file_system nsgx_tmp_file_system = {
    .open = open_path,
    .status = describe_path,
    .make_directory = make_directory,
    .remove = remove_path,
    .rename = rename_path,
    .link = link_path,
    .make_link = make_link,
    .read_link = read_link,
    .set_mode = set_path_mode,
    .set_times = set_path_times,
};
