/* Where an encrypted file's nodes and journal lie, and in what order they reach the disk.
 *
 * tlibs/files/commit.c asks for a flush between the steps of a commit. Here that only sets a barrier, which
 * costs an fsync if another write follows. So a power cut leaves some whole version, as a kill does. */
#include "tlibs/posix/private/encrypted.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static const struct nsgx_file_system *const host_files = &nsgx_host_file_system;

long nsgx_encrypted_binding(const struct nsgx_place *place, char binding[BINDING_LENGTH + 1]) {
    const char *folder = nsgx_rule_text(place->rule), *below = place->path + place->root_length;
    const size_t folder_size = strlen(folder) + 1, size = folder_size + strlen(below);
    char *text = nsgx_posix_allocate(size + 1);
    if (!text)
        return -ENOMEM;
    memcpy(text, folder, folder_size);
    memcpy(text + folder_size, below, size - folder_size + 1);
    sgx_sha256_hash_t hash;
    const sgx_status_t status = sgx_sha256_msg((const uint8_t *)text, (uint32_t)size, &hash);
    nsgx_posix_free(text);
    if (status != SGX_SUCCESS)
        return -ENOMEM;
    for (size_t index = 0; index < BINDING_LENGTH; index++)
        binding[index] = "0123456789abcdef"[hash[index / 2] >> (index % 2 ? 0 : 4) & 15];
    binding[BINDING_LENGTH] = '\0';
    return 0;
}

/* These two give 0 or an errno value, as tlibs/files wants. */
static int read_all(struct nsgx_file *file, void *buffer, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        const long count =
            file->operations->read(file, (char *)buffer + done, size - done, offset + (int64_t)done);
        if (count <= 0)
            return count < 0 ? (int)-count : EIO;
        done += count;
    }
    return 0;
}

static int write_all(struct nsgx_file *file, const void *buffer, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        const long count =
            file->operations->write(file, (const char *)buffer + done, size - done, offset + (int64_t)done);
        if (count <= 0)
            return count < 0 ? (int)-count : EIO;
        done += count;
    }
    return 0;
}

long nsgx_encrypted_sync(struct host_file *host) {
    const long error = host->is_unsynced && !host->has_no_name ? nsgx_file_sync_data(host->data) : 0;
    if (!error)
        host->is_unsynced = host->needs_barrier = false;
    return error;
}

long nsgx_encrypted_sync_parent(const struct nsgx_place *place) {
    struct nsgx_place parent;
    if (!nsgx_encrypted_copy_place(place, &parent))
        return -ENOMEM;
    char *slash = strrchr(parent.path, '/');
    slash[slash == parent.path] = '\0';
    struct nsgx_file *directory = NULL;
    long error = host_files->open(&parent, O_RDONLY | O_DIRECTORY, 0, &directory);
    if (!error) {
        error = directory->operations->sync(directory);
        nsgx_file_release(directory);
    }
    nsgx_posix_free((void *)parent.path);
    return error;
}

/* ---- Nodes ---- */

static int read_nodes(struct host_file *host, uint64_t first, size_t count, void *nodes) {
    return read_all(host->data, nodes, count * NODE_SIZE, (int64_t)(first * NODE_SIZE));
}

static int write_nodes(struct host_file *host, uint64_t first, size_t count, const void *nodes) {
    /* A header may lose the old binding only once no power cut can bring the old name back. */
    long error = host->is_name_unsynced && !host->has_no_name ? nsgx_encrypted_sync_parent(&host->place) : 0;
    if (error)
        return (int)-error;
    host->is_name_unsynced = false;
    if (host->needs_barrier && (error = nsgx_encrypted_sync(host)))
        return (int)-error;
    host->is_unsynced = true;
    return write_all(host->data, nodes, count * NODE_SIZE, (int64_t)(first * NODE_SIZE));
}

static int set_barrier(struct host_file *host) {
    host->needs_barrier = true;
    return 0;
}

/* ---- The journal. Its handle is that of the file ---- */

struct journal_place {
    struct nsgx_place place;
    char path[PATH_MAX + sizeof JOURNAL_PREFIX + BINDING_LENGTH];
};

static const struct nsgx_place *locate_journal(const struct nsgx_place *file, const char *binding,
                                               struct journal_place *journal) {
    snprintf(journal->path, sizeof journal->path, "%.*s" JOURNAL_PREFIX "%s", (int)file->root_length,
             file->path, binding);
    journal->place = (struct nsgx_place){journal->path, file->root_length, file->rule};
    return &journal->place;
}

void nsgx_encrypted_remove_journal(const struct nsgx_place *place, const char *binding) {
    struct journal_place journal;
    host_files->remove(locate_journal(place, binding, &journal), 0);
}

void nsgx_encrypted_end_journal(struct host_file *host, bool keep) {
    if (!host->journal)
        return;
    nsgx_file_release(host->journal);
    host->journal = NULL;
    /* Until the last header is on the disk, the marked one may be. */
    if (!keep && nsgx_encrypted_sync(host) == 0)
        nsgx_encrypted_remove_journal(&host->place, host->binding);
}

static long create_journal(struct host_file *host) {
    struct journal_place journal;
    long error = host_files->open(locate_journal(&host->place, host->binding, &journal),
                                  O_RDWR | O_CREAT | O_NONBLOCK, 0600, &host->journal);
    if (error)
        host->journal = NULL;
    else if ((error = nsgx_encrypted_sync_parent(&journal.place)))
        nsgx_encrypted_end_journal(host, true);
    return error;
}

static int start_journal(struct host_file *host, const char *path, struct host_file **journal) {
    (void)path;
    *journal = host;
    host->journal_end = 0;
    long error = nsgx_encrypted_sync(host);
    if (!error && !host->journal && !host->has_no_name)
        error = create_journal(host);
    return (int)-error;
}

static int append_journal(struct host_file *host, const void *records, size_t size) {
    const int error = host->journal ? write_all(host->journal, records, size, host->journal_end) : 0;
    host->journal_end += (int64_t)size;
    return error;
}

static int close_journal(struct host_file **host) {
    struct nsgx_file *journal = (*host)->journal;
    return journal ? (int)-nsgx_file_sync_data(journal) : 0;
}

const struct storage nsgx_encrypted_storage = {
    .read = read_nodes,
    .write = write_nodes,
    .flush = set_barrier,
    .start_journal = start_journal,
    .append_journal = append_journal,
    .close_journal = close_journal,
};

/* ---- Recovery. Nothing here is trusted: the nodes are checked when they are read ---- */

static int play_back(struct host_file *host, struct nsgx_file *journal, const struct header *header,
                     struct journal_record *record) {
    /* First see that it is the journal of this very version, so that a stray one spoils nothing. */
    const int64_t step = sizeof *record;
    int64_t end = 0;
    int error = 0;
    while (!(error = read_all(journal, record, sizeof *record, end)) && record->number != 0)
        end += step;
    if (!error && memcmp(record->node, header, NODE_SIZE) != 0)
        error = EIO;
    for (int64_t offset = 0; offset < end && !error; offset += step)
        if (!(error = read_all(journal, record, sizeof *record, offset)))
            error = record->number < INT64_MAX / NODE_SIZE
                        ? write_nodes(host, record->number, 1, record->node)
                        : EIO;
    set_barrier(host);
    return error ? error : write_nodes(host, 0, 1, header);
}

long nsgx_encrypted_recover(struct host_file *host, struct header *header) {
    struct journal_place place;
    struct nsgx_file *journal = NULL;
    long error = host_files->open(locate_journal(&host->place, host->binding, &place), O_RDWR | O_NONBLOCK, 0,
                                  &journal);
    if (error)
        return error;
    header->needs_recovery = 0;
    struct journal_record *record = nsgx_posix_allocate(sizeof *record);
    error = record ? -play_back(host, journal, header, record) : -ENOMEM;
    nsgx_posix_free(record);
    host->journal = journal;
    nsgx_encrypted_end_journal(host, error != 0);
    return error;
}
