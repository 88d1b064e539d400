/* What a node of /tmp holds, and its use through a descriptor. */
#include "tlibs/libc/sync/lock.h"
#include "tlibs/posix/private/tmp.h"

#include <dirent.h>
#include <string.h>

#define PAGE 4096

/* No real device has this number. */
#define TMP_DEVICE ((dev_t)-2)

volatile uint32_t nsgx_tmp_lock;

struct tmp_node *nsgx_tmp_create(mode_t mode) {
    static uint64_t latest_inode = 1;
    struct tmp_node *node = nsgx_posix_allocate(sizeof *node);
    if (node)
        *node = (struct tmp_node){.mode = mode, .inode = ++latest_inode, .needs_time = true};
    return node;
}

void nsgx_tmp_free_if_unused(struct tmp_node *node) {
    if (node->link_count != 0 || node->open_count != 0)
        return;
    if (!S_ISDIR(node->mode))
        nsgx_tmp_resize(node, 0);
    nsgx_posix_free(node->pages);
    nsgx_posix_free(node);
}

bool nsgx_tmp_reserve(struct tmp_node *node, size_t index) {
    if (index < node->slot_count)
        return true;
    const size_t slot_size = S_ISDIR(node->mode) ? sizeof(struct tmp_entry) : sizeof(char *);
    const size_t count = index + index / 2 + 4;
    void *slots = nsgx_posix_allocate(count * slot_size);
    if (!slots)
        return false;
    if (node->pages)
        memcpy(slots, node->pages, node->slot_count * slot_size);
    nsgx_posix_free(node->pages);
    node->pages = slots;
    node->slot_count = count;
    return true;
}

static char *page_at(const struct tmp_node *node, uint64_t offset) {
    return offset / PAGE < node->slot_count ? node->pages[offset / PAGE] : NULL;
}

static size_t part_in_page(uint64_t offset, size_t size) {
    return size < PAGE - offset % PAGE ? size : PAGE - offset % PAGE;
}

long nsgx_tmp_read(const struct tmp_node *node, char *buffer, size_t size, int64_t offset) {
    const size_t left = offset < node->size ? node->size - offset : 0, total = size < left ? size : left;
    for (size_t done = 0, part; done < total; done += part) {
        const char *page = page_at(node, offset + done);
        part = part_in_page(offset + done, total - done);
        if (page)
            memcpy(buffer + done, page + (offset + done) % PAGE, part);
        else
            memset(buffer + done, 0, part);
    }
    return (long)total;
}

long nsgx_tmp_write(struct tmp_node *node, const char *buffer, size_t size, int64_t offset) {
    if (size > (uint64_t)(INT64_MAX - offset))
        return -EFBIG;
    size_t done = 0;
    while (done < size && nsgx_tmp_reserve(node, (offset + done) / PAGE)) {
        char **page = &node->pages[(offset + done) / PAGE];
        if (!*page && !(*page = nsgx_posix_allocate(PAGE)))
            break;
        const size_t part = part_in_page(offset + done, size - done);
        memcpy(*page + (offset + done) % PAGE, buffer + done, part);
        done += part;
    }
    if (done == 0)
        return size == 0 ? 0 : -ENOSPC;
    if (offset + (int64_t)done > node->size)
        node->size = offset + (int64_t)done;
    node->needs_time = true;
    return (long)done;
}

/* Everything past the size stays zero. */
void nsgx_tmp_resize(struct tmp_node *node, int64_t size) {
    char *last = size % PAGE != 0 ? page_at(node, size) : NULL;
    if (last)
        memset(last + size % PAGE, 0, PAGE - size % PAGE);
    for (size_t index = ((uint64_t)size + PAGE - 1) / PAGE; size < node->size && index < node->slot_count;
         index++) {
        nsgx_posix_free(node->pages[index]);
        node->pages[index] = NULL;
    }
    node->size = size;
    node->needs_time = true;
}

static void settle_time(struct tmp_node *node) {
    if (node->needs_time && nsgx_posix_clock(CLOCK_REALTIME, &node->modified) == 0)
        node->accessed = node->modified;
    node->needs_time = false;
}

void nsgx_tmp_describe(struct tmp_node *node, struct stat *status) {
    settle_time(node);
    /* A count of 1 tells tools such as find that it says nothing about subdirectories. */
    *status = (struct stat){.st_dev = TMP_DEVICE,
                            .st_ino = node->inode,
                            .st_mode = node->mode,
                            .st_nlink = node->link_count,
                            .st_size = node->size,
                            .st_blksize = PAGE,
                            .st_blocks = node->size / 512 + (node->size % 512 != 0),
                            .st_atim = node->accessed,
                            .st_mtim = node->modified,
                            .st_ctim = node->modified};
}

void nsgx_tmp_set_mode(struct tmp_node *node, mode_t mode) {
    node->mode = (node->mode & S_IFMT) | (mode & ~S_IFMT);
}

void nsgx_tmp_set_times(struct tmp_node *node, const struct timespec times[2]) {
    settle_time(node);
    struct timespec *const targets[] = {&node->accessed, &node->modified};
    for (int index = 0; index < 2; index++) {
        if (times[index].tv_nsec == UTIME_NOW)
            nsgx_posix_clock(CLOCK_REALTIME, targets[index]);
        else if (times[index].tv_nsec != UTIME_OMIT)
            *targets[index] = times[index];
    }
}

/* ---- Through a descriptor ---- */

static struct tmp_node *enter(struct nsgx_file *file) {
    lock_acquire(&nsgx_tmp_lock);
    return ((struct tmp_file *)file)->node;
}

static long leave(long result) {
    lock_release(&nsgx_tmp_lock);
    return result;
}

static long read_file(struct nsgx_file *file, void *buffer, size_t size, int64_t offset) {
    const struct tmp_node *node = enter(file);
    return leave(S_ISDIR(node->mode) ? -EISDIR : nsgx_tmp_read(node, buffer, size, offset));
}

static long write_file(struct nsgx_file *file, const void *buffer, size_t size, int64_t offset) {
    struct tmp_node *node = enter(file);
    return leave(S_ISDIR(node->mode) ? -EBADF : nsgx_tmp_write(node, buffer, size, offset));
}

static long describe_file(struct nsgx_file *file, struct stat *status) {
    nsgx_tmp_describe(enter(file), status);
    return leave(0);
}

static long truncate_file(struct nsgx_file *file, int64_t size) {
    struct tmp_node *node = enter(file);
    if (S_ISDIR(node->mode))
        return leave(-EINVAL);
    nsgx_tmp_resize(node, size);
    return leave(0);
}

static long set_file_mode(struct nsgx_file *file, mode_t mode) {
    nsgx_tmp_set_mode(enter(file), mode);
    return leave(0);
}

static long set_file_times(struct nsgx_file *file, const struct timespec times[2]) {
    nsgx_tmp_set_times(enter(file), times);
    return leave(0);
}

/* Positions 0 and 1 are "." and "..". */
static long next_entry(struct nsgx_file *file, int64_t *position, struct nsgx_entry *entry) {
    const struct tmp_node *directory = enter(file);
    if (!S_ISDIR(directory->mode))
        return leave(-ENOTDIR);
    for (; directory->parent && (uint64_t)*position < directory->slot_count + 2; ++*position) {
        const char *name = *position == 0   ? "."
                           : *position == 1 ? ".."
                                            : directory->entries[*position - 2].name;
        if (!name)
            continue;
        const struct tmp_node *node = *position == 0   ? directory
                                      : *position == 1 ? directory->parent
                                                       : directory->entries[*position - 2].node;
        entry->inode = node->inode;
        entry->type = IFTODT(node->mode);
        strlcpy(entry->name, name, sizeof entry->name);
        ++*position;
        return leave(1);
    }
    return leave(0);
}

static long close_file(struct nsgx_file *file) {
    struct tmp_node *node = enter(file);
    if (node->link_count != 0)
        settle_time(node);
    node->open_count--;
    nsgx_tmp_free_if_unused(node);
    return leave(0);
}

const struct nsgx_file_operations nsgx_tmp_file_operations = {
    .read = read_file,
    .write = write_file,
    .status = describe_file,
    .truncate = truncate_file,
    .set_mode = set_file_mode,
    .set_times = set_file_times,
    .next_entry = next_entry,
    .close = close_file,
};
