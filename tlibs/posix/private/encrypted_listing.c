/* Directories in an encrypted folder. They are the host's, but for the journals, which no program may see. */
#include "tlibs/libc/sync/lock.h"
#include "tlibs/posix/private/encrypted.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

struct directory {
    struct nsgx_file file;
    struct nsgx_place place;
    volatile uint32_t lock;
    struct nsgx_file *host;
    /* A window on the host's listing: records[at] is the entry with the index `position`. */
    int64_t position;
    size_t at, size;
    _Alignas(struct dirent) char records[4096];
};

bool nsgx_encrypted_copy_place(const struct nsgx_place *place, struct nsgx_place *copy) {
    const size_t size = strlen(place->path) + 1;
    char *path = nsgx_posix_allocate(size);
    *copy =
        (struct nsgx_place){path ? memcpy(path, place->path, size) : NULL, place->root_length, place->rule};
    return path != NULL;
}

static struct directory *enter(struct nsgx_file *file) {
    struct directory *directory = (struct directory *)file;
    lock_acquire(&directory->lock);
    return directory;
}

static long leave(struct directory *directory, long result) {
    lock_release(&directory->lock);
    return result;
}

static long start_listing(struct directory *directory) {
    struct nsgx_file *host = NULL;
    const long error = nsgx_host_file_system.open(&directory->place, O_RDONLY | O_DIRECTORY, 0, &host);
    if (error)
        return error;
    if (directory->host)
        nsgx_file_release(directory->host);
    directory->host = host;
    directory->position = 0;
    directory->at = directory->size = 0;
    return 0;
}

static long next_entry(struct nsgx_file *file, int64_t *position, struct nsgx_entry *entry) {
    struct directory *directory = enter(file);
    long result = *position < directory->position ? start_listing(directory) : 0;
    while (result == 0) {
        if (directory->at == directory->size) {
            const long size = nsgx_file_list(directory->host, directory->records, sizeof directory->records);
            if (size <= 0)
                return leave(directory, size);
            directory->at = 0;
            directory->size = size;
        }
        const struct dirent *record = (const struct dirent *)(directory->records + directory->at);
        if (directory->position >= *position &&
            strncmp(record->d_name, &JOURNAL_PREFIX[1], strlen(JOURNAL_PREFIX) - 1) != 0) {
            entry->inode = record->d_ino;
            entry->type = record->d_type;
            strlcpy(entry->name, record->d_name, sizeof entry->name);
            *position = directory->position + 1;
            return leave(directory, 1);
        }
        directory->at += record->d_reclen;
        directory->position++;
    }
    return leave(directory, result);
}

static long refuse_to_read(struct nsgx_file *file, void *buffer, size_t size, int64_t offset) {
    (void)file, (void)buffer, (void)size, (void)offset;
    return -EISDIR;
}

static long describe(struct nsgx_file *file, struct stat *status) {
    struct directory *directory = enter(file);
    const long error = directory->host->operations->status(directory->host, status);
    status->st_mode = S_IFDIR | (status->st_mode & ~S_IFMT);
    return leave(directory, error);
}

static long sync_directory(struct nsgx_file *file) {
    struct directory *directory = enter(file);
    return leave(directory, directory->host->operations->sync(directory->host));
}

static long set_mode(struct nsgx_file *file, mode_t mode) {
    struct directory *directory = enter(file);
    return leave(directory, directory->host->operations->set_mode(directory->host, mode));
}

static long set_times(struct nsgx_file *file, const struct timespec times[2]) {
    struct directory *directory = enter(file);
    return leave(directory, directory->host->operations->set_times(directory->host, times));
}

static long close_directory(struct nsgx_file *file) {
    struct directory *directory = (struct directory *)file;
    nsgx_posix_free((void *)directory->place.path);
    return directory->host ? nsgx_file_release(directory->host) : 0;
}

long nsgx_encrypted_open_directory(const struct nsgx_place *place, int flags, struct nsgx_file **file) {
    static const struct nsgx_file_operations operations = {
        .read = refuse_to_read,
        .status = describe,
        .sync = sync_directory,
        .set_mode = set_mode,
        .set_times = set_times,
        .next_entry = next_entry,
        .close = close_directory,
    };
    struct directory *directory = nsgx_file_create(sizeof *directory, &operations, flags);
    if (!directory)
        return -ENOMEM;
    const long error =
        nsgx_encrypted_copy_place(place, &directory->place) ? start_listing(directory) : -ENOMEM;
    if (error)
        nsgx_file_release(&directory->file);
    else
        *file = &directory->file;
    return error;
}
