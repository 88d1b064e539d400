/* Storing changes so that the app may die, or the disk fill, at any point.
 *
 *   1. Write the nodes that lie past the version on disk. Nothing there refers to them yet.
 *   2. Copy the nodes that are about to be replaced, and the header, to the journal.
 *   3. Mark the header as needing recovery.
 *   4. Replace the nodes.
 *   5. Write the new header, which has no mark. This one write is the commit.
 *
 * Steps 2 to 4 fall away if no node is replaced. Only 1 and 2 take disk space, and they leave the stored
 * version whole. A write that is reported as failed may have happened, so a second attempt never repeats
 * step 1 or 2 once it has been passed: a header may already refer to what they wrote. */
#include "tlibs/files/file.h"

#include <string.h>

enum {
    MOST_UNCOMMITTED = (2 << 20) / NODE_SIZE
};

/* Where the batch that ends just before dirty[end] begins: at a gap, or at a multiple of BATCH_COUNT. */
static size_t batch_start(struct node *const *dirty, size_t begin, size_t end) {
    size_t start = end - 1;
    while (start > begin && dirty[start]->number % BATCH_COUNT != 0 &&
           dirty[start - 1]->number + 1 == dirty[start]->number)
        start--;
    return start;
}

static uint8_t *claim_batch(struct file *file) {
    file->batch->count = 0;
    return file->batch->bytes;
}

/* Writes the sorted dirty[begin, end) from the last to the first, because sealing a node changes its
 * parent. */
static int write_nodes(struct file *file, size_t begin, size_t end) {
    struct node *const *dirty = file->cache.dirty;
    int error = 0;
    while (end > begin && !error) {
        size_t start = batch_start(dirty, begin, end);
        uint8_t *stored = claim_batch(file);
        for (size_t i = end; i-- > start && !error;)
            error = nsgx_pfs_seal_node(&file->key_source, dirty[i]->bytes, stored + (i - start) * NODE_SIZE,
                                       key_of(file, dirty[i]));
        if (!error)
            error = file->storage->write(file->host, dirty[start]->number, end - start, stored);
        end = start;
    }
    if (!error)
        error = file->storage->flush(file->host);
    return error;
}

/* Step 1. It leaves only the nodes that replace others dirty, sorted. */
static int write_new_nodes(struct file *file) {
    size_t replacing_count = nsgx_pfs_cache_sort_dirty(&file->cache, file->committed_count);
    if (replacing_count == file->cache.dirty_count)
        return 0;
    int error = write_nodes(file, replacing_count, file->cache.dirty_count);
    if (!error)
        nsgx_pfs_cache_mark_clean(&file->cache, replacing_count);
    return error;
}

/* The old ciphertext is read back unchecked, which spares the cache a copy of it. An app that lies here
 * spoils only a journal that it could spoil anyway. */
static int journal_nodes(struct file *file, struct host_file *journal, uint64_t first, size_t count) {
    struct journal_record *records = (struct journal_record *)claim_batch(file);
    uint8_t *nodes = (uint8_t *)(records + count) - count * NODE_SIZE;
    int error = file->storage->read(file->host, first, count, nodes);
    if (error)
        return error;
    for (size_t i = 0; i < count; i++) {
        memmove(records[i].node, nodes + i * NODE_SIZE, NODE_SIZE);
        records[i].number = first + i;
    }
    return file->storage->append_journal(journal, records, count * sizeof *records);
}

/* It comes last, because playing it back clears the mark, and recovery may be interrupted too. */
static int journal_header(struct file *file, struct host_file *journal) {
    struct journal_record *record = (struct journal_record *)claim_batch(file);
    record->number = 0;
    memcpy(record->node, &file->header, NODE_SIZE);
    return file->storage->append_journal(journal, record, sizeof *record);
}

/* Step 2. */
static int write_journal(struct file *file) {
    struct node *const *dirty = file->cache.dirty;
    struct host_file *journal;
    int error = file->storage->start_journal(file->host, file->journal_path, &journal);
    for (size_t end = file->cache.dirty_count; end > 0 && !error;) {
        size_t start = batch_start(dirty, 0, end);
        error = journal_nodes(file, journal, dirty[start]->number, end - start);
        end = start;
    }
    if (!error)
        error = journal_header(file, journal);
    int close_error = file->storage->close_journal(&journal);
    return error ? error : close_error;
}

static int write_header(struct file *file, const struct header *header) {
    int error = file->storage->write(file->host, 0, 1, header);
    return error ? error : file->storage->flush(file->host);
}

/* Steps 2 to 4. */
static int replace_nodes(struct file *file) {
    int error = file->journal_needed ? 0 : write_journal(file);
    if (error)
        return error;
    file->journal_needed = true;
    file->header.needs_recovery = 1;
    error = write_header(file, &file->header);
    return error ? error : write_nodes(file, 0, file->cache.dirty_count);
}

static int commit(struct file *file) {
    int error = write_new_nodes(file);
    if (!error && file->cache.dirty_count > 0)
        error = replace_nodes(file);
    struct header header;
    if (!error)
        error = nsgx_pfs_seal_header(&file->key_source, &file->summary, &header);
    if (!error)
        error = write_header(file, &header);
    if (error)
        return error;

    nsgx_pfs_cache_mark_clean(&file->cache, 0);
    file->header = header;
    file->committed_count = node_count(file->summary.size);
    file->journal_needed = false;
    file->changed = false;
    return 0;
}

static int note_health(struct file *file, int error) {
    file->health = error ? STALLED : HEALTHY;
    return error;
}

int nsgx_pfs_commit(struct file *file) {
    if (file->health == ALTERED)
        return SGX_ERROR_FILE_BAD_STATUS;
    return file->changed ? note_health(file, commit(file)) : 0;
}

/* Some programs never flush, and count on most of what they wrote being there. So a growing file is also
 * committed whenever it has doubled, or gained MOST_UNCOMMITTED nodes. */
static bool has_grown_much(const struct file *file) {
    uint64_t growth = node_count(file->summary.size) - file->committed_count;
    return growth >= file->committed_count || growth >= MOST_UNCOMMITTED;
}

/* A file that is only growing mostly gets by with step 1, which needs no journal. */
int nsgx_pfs_make_room(struct file *file) {
    size_t dirty_count = file->cache.dirty_count;
    int error = write_new_nodes(file);
    if (!error && (2 * file->cache.dirty_count > dirty_count || has_grown_much(file)))
        error = commit(file);
    return note_health(file, error);
}
