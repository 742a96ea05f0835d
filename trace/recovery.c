/* Pool recovery. A pool has no checksums, so nothing in it is trusted. */
#include "trace/recovery.h"

#include "format/pack.h"
#include "trace/scan.h"
#include "trace/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct slot {
    struct chunk_header header;
    uint64_t offset;
};

struct recovery {
    struct trace *trace;
    const struct pool *pool;
    struct pool_header header;
    uint64_t damage;
    ARRAY(struct slot) slots;
    struct {
        struct chunk_header header;
        uint8_t records[CHUNK_CAPACITY];
    } chunk;
    uint8_t block[sizeof(struct block_header) + PACKED_CHUNK_MAX];
};

struct pool pool_open(const char *trace_path, struct report *report)
{
    struct pool pool = {.fd = -1};
    char *path;
    if (!check_memory(report, asprintf(&path, "%s" POOL_SUFFIX, trace_path) >= 0))
        return pool;
    pool.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    if (pool.fd < 0)
        return pool;
    pool.locked = flock(pool.fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    flock(pool.fd, LOCK_UN);
    struct stat status;
    if (fstat(pool.fd, &status) == 0 && S_ISREG(status.st_mode))
        pool.size = (uint64_t)status.st_size;
    return pool;
}

void pool_close(const struct pool *pool)
{
    if (pool->fd >= 0)
        close(pool->fd);
}

static bool read_pool(const struct pool *pool, uint64_t offset, void *bytes, size_t size)
{
    return offset + size <= pool->size &&
           TEMP_FAILURE_RETRY(pread(pool->fd, bytes, size, (off_t)offset)) == (ssize_t)size;
}

/* Definitions first, then each stream in the order of its positions. */
static int compare_slots(const void *left, const void *right)
{
    const struct chunk_header *a = &((const struct slot *)left)->header;
    const struct chunk_header *b = &((const struct slot *)right)->header;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->stream != b->stream ? COMPARE(a->stream, b->stream)
                                  : COMPARE(a->position, b->position);
}

static void list_slots(struct recovery *recovery)
{
    struct report *report = &recovery->trace->report;
    const struct pool *pool = recovery->pool;
    if (pool->size / CHUNK_SIZE > MAX_POOL_CHUNKS + 1)
        report_failure(report, "the pool is past the limit of %u chunks", MAX_POOL_CHUNKS);
    for (uint64_t offset = CHUNK_SIZE; offset < pool->size && !report->failed;
         offset += CHUNK_SIZE) {
        struct slot slot = {.offset = offset};
        const struct chunk_header *chunk = &slot.header;
        bool whole = read_pool(pool, offset, &slot.header, sizeof slot.header);
        if (whole && (chunk->stream == 0 || chunk->used == 0))
            continue;
        if (!whole || chunk->used > CHUNK_CAPACITY || chunk->kind > UINT8_MAX ||
            chunk->stream == NOTES_STREAM || chunk->position > UINT64_MAX - CHUNK_SIZE)
            recovery->damage++;
        else
            check_memory(report, array_push(&recovery->slots, slot));
    }
    if (recovery->slots.count)
        qsort(recovery->slots.items, recovery->slots.count, sizeof(struct slot), compare_slots);
}

static void add_block(struct recovery *recovery)
{
    struct block block;
    if (block_file_add(&recovery->trace->file, recovery->block, &block))
        scan_block(recovery->trace, &block);
}

static void recover_slot(struct recovery *recovery, const struct slot *slot)
{
    const struct chunk_header *chunk = &slot->header;
    struct block_header header = {
        .source = recovery->header.source, .stream = chunk->stream, .kind = (uint8_t)chunk->kind};
    const struct stream *stream = stream_find(recovery->trace, &header);
    uint64_t written = stream ? stream->position : 0;
    if (written >= chunk->position + chunk->used)
        return;
    uint32_t from = written > chunk->position ? (uint32_t)(written - chunk->position) : 0;

    recovery->chunk.header = *chunk;
    if (!read_pool(recovery->pool, slot->offset + sizeof *chunk, recovery->chunk.records,
                   chunk->used)) {
        recovery->damage++;
        return;
    }
    struct packer packer =
        packer_begin(&recovery->chunk.header, from, header.source, recovery->block);
    packer_add(&packer, &recovery->chunk.header, from, chunk->used);
    packer_finish(&packer);
    memcpy(&header, recovery->block, sizeof header);
    recovery->damage += header.span != chunk->used - from;
    if (header.span)
        add_block(recovery);
}

/* Puts the rest of what the pool says into a block too, so that a copy needs only blocks. */
static void add_notes(struct recovery *recovery)
{
    uint64_t *losses = recovery->header.losses;
    losses[LOSS_DAMAGED] = add_saturating(losses[LOSS_DAMAGED], recovery->damage);
    uint8_t *const payload = recovery->block + sizeof(struct block_header);
    uint8_t *out = put_note(payload, RECORD_RECOVERED, NULL, 0);
    for (uint64_t cause = 1; cause < LOSS_CAUSE_LIMIT; cause++) {
        if (losses[cause])
            out = put_note(out, RECORD_LOSS, (uint64_t[]){cause, losses[cause]}, 2);
    }
    block_seal_notes(recovery->block, recovery->header.source, (size_t)(out - payload));
    add_block(recovery);
}

static void recover(const struct pool *pool, const struct pool_header *header, struct trace *trace)
{
    struct recovery *recovery = calloc(1, sizeof *recovery);
    if (!check_memory(&trace->report, recovery))
        return;
    recovery->trace = trace;
    recovery->pool = pool;
    recovery->header = *header;
    list_slots(recovery);
    for (size_t i = 0; i < recovery->slots.count && !trace->report.failed; i++)
        recover_slot(recovery, &recovery->slots.items[i]);
    add_notes(recovery);
    if (recovery->damage)
        report_warning(&trace->report,
                       "the pool beside the trace is damaged: some of the last events are missing");
    free(recovery->slots.items);
    free(recovery);
}

bool pool_recover(const struct pool *pool, struct trace *trace)
{
    struct pool_header header;
    if (!read_pool(pool, 0, &header, sizeof header) ||
        memcmp(header.magic, POOL_MAGIC, sizeof header.magic) != 0 ||
        header.version != FORMAT_VERSION)
        return false;

    /* A recorder may die before its first block is whole. */
    struct source *source = map_find(&trace->sources, NULL, header.source);
    if (source ? source->stopped_cleanly || source->recovered : map_count(&trace->sources) > 0)
        return false;

    if (!pool->locked) {
        recover(pool, &header, trace);
        return true;
    }
    if (source)
        source->live = true;
    report_warning(&trace->report, "the trace is still being written: this is what it holds now");
    return true;
}
