/* Pool recovery. A pool has no checksums, so nothing in it is trusted. */
#include "trace/file/recovery.h"

#include "format/pack.h"
#include "os/command/files.h"

struct pool_slot {
    struct chunk_header header;
    uint64_t offset;
};

struct recovery {
    struct error_log *errors;
    const struct map *sources, *streams;
    FILE *pool;
    uint64_t size;
    bool is_in_use; /* the recorder is alive */
    bool has_blocks;
    struct pool_header header;
    uint64_t damage;
    ARRAY(struct pool_slot) slots;
    size_t next_slot;
    struct {
        struct chunk_header header;
        uint8_t records[CHUNK_CAPACITY];
    } chunk;
    uint8_t block[PACKED_BLOCK_MAX];
};

struct recovery *recovery_open(const char *trace_path, struct error_log *errors)
{
    char *path;
    if (!check_memory(errors, asprintf(&path, "%s" POOL_SUFFIX, trace_path) >= 0))
        return NULL;
    FILE *pool = os_open_without_waiting(path);
    free(path);
    if (!pool)
        return NULL;
    struct recovery *recovery = calloc(1, sizeof *recovery);
    if (!check_memory(errors, recovery)) {
        fclose(pool);
        return NULL;
    }
    recovery->errors = errors;
    recovery->pool = pool;
    recovery->is_in_use = os_is_in_use(pool);
    const struct os_status status = os_stream_status(pool);
    recovery->size = status.kind == OS_REGULAR_FILE ? status.size : 0;
    return recovery;
}

void recovery_close(struct recovery *recovery)
{
    if (!recovery)
        return;
    fclose(recovery->pool);
    free(recovery->slots.items);
    free(recovery);
}

static bool read_pool(const struct recovery *recovery, uint64_t offset, void *bytes, size_t size)
{
    return offset + size <= recovery->size &&
           os_read_at(recovery->pool, offset, bytes, size) == (int64_t)size;
}

/* Definitions first, then each stream in the order of its positions. */
static int compare_slots(const void *left, const void *right)
{
    const struct chunk_header *a = &((const struct pool_slot *)left)->header;
    const struct chunk_header *b = &((const struct pool_slot *)right)->header;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->stream != b->stream ? COMPARE(a->stream, b->stream)
                                  : COMPARE(a->position, b->position);
}

static void list_slots(struct recovery *recovery)
{
    struct error_log *errors = recovery->errors;

    if (recovery->size / CHUNK_SIZE > MAX_POOL_CHUNKS + 1)
        error_log_fail(errors, "the pool is past the limit of %u chunks", MAX_POOL_CHUNKS);
    for (uint64_t offset = CHUNK_SIZE; offset < recovery->size && !errors->failed;
         offset += CHUNK_SIZE) {
        struct pool_slot slot = {.offset = offset};
        const struct chunk_header *chunk = &slot.header;
        bool whole = read_pool(recovery, offset, &slot.header, sizeof slot.header);
        if (whole && (chunk->stream == 0 || chunk->used == 0))
            continue;
        if (!whole || chunk->used > CHUNK_CAPACITY || chunk->kind > UINT8_MAX ||
            chunk->stream == NOTES_STREAM || chunk->position > UINT64_MAX - CHUNK_SIZE)
            recovery->damage++;
        else
            check_memory(errors, array_push(&recovery->slots, slot));
    }
    if (recovery->slots.count)
        qsort(recovery->slots.items, recovery->slots.count, sizeof(struct pool_slot),
              compare_slots);
}

/* Packs what the file lacks of the slot into recovery->block. False if that is nothing. */
static bool pack_slot(struct recovery *recovery, const struct pool_slot *slot)
{
    const struct chunk_header *chunk = &slot->header;
    struct block_header header = {
        .source = recovery->header.source, .stream = chunk->stream, .kind = (uint8_t)chunk->kind};
    const struct stream *stream = stream_find(recovery->sources, recovery->streams, &header);
    uint64_t written = stream ? stream->position : 0;
    if (written >= chunk->position + chunk->used)
        return false;
    uint32_t from = written > chunk->position ? (uint32_t)(written - chunk->position) : 0;

    recovery->chunk.header = *chunk;
    if (!read_pool(recovery, slot->offset + sizeof *chunk, recovery->chunk.records, chunk->used)) {
        recovery->damage++;
        return false;
    }
    struct block_builder builder;
    pack_begin(&builder, &recovery->chunk.header, from, header.source, recovery->block);
    pack_chunk(&builder, &recovery->chunk.header, from, chunk->used);
    recovery->damage += builder.header.span != chunk->used - from;
    return block_builder_finish(&builder) != 0;
}

/* Puts the pool's loss totals into a block too, so that a copy of the trace needs only blocks. */
static void pack_notes(struct recovery *recovery)
{
    uint64_t *losses = recovery->header.losses;
    losses[LOSS_DAMAGED] = add_saturating(losses[LOSS_DAMAGED], recovery->damage);
    struct block_builder builder = {
        .header = {.source = recovery->header.source, .stream = NOTES_STREAM},
        .buffer = {recovery->block, sizeof recovery->block}};
    block_builder_add_typed(&builder, RECORD_RECOVERED, 0, NULL, 0);
    for (uint64_t cause = 1; cause < LOSS_CAUSE_LIMIT; cause++) {
        uint8_t fields[loss_record_max_size];
        const uint8_t *end = loss_record_put(fields, &(struct loss_record){cause, losses[cause]});
        if (losses[cause])
            block_builder_add_typed(&builder, RECORD_LOSS, 0, fields, (size_t)(end - fields));
    }
    block_builder_finish(&builder);
}

bool recovery_start(struct recovery *recovery, const struct map *sources, const struct map *streams,
                    bool has_blocks)
{
    struct pool_header *header = &recovery->header;
    if (!read_pool(recovery, 0, header, sizeof *header) ||
        memcmp(header->magic, POOL_MAGIC, sizeof header->magic) != 0 ||
        header->version != POOL_VERSION)
        return false;

    /* A recorder may die before its first block is whole. */
    struct source *source = map_find(sources, NULL, header->source);
    if (source ? source->stopped_cleanly || source->recovered : has_blocks)
        return false;

    if (recovery->is_in_use)
        return true;
    recovery->sources = sources;
    recovery->streams = streams;
    recovery->has_blocks = true;
    list_slots(recovery);
    return true;
}

const uint8_t *recovery_next_block(struct recovery *recovery)
{
    if (!recovery->has_blocks || recovery->errors->failed)
        return NULL;
    while (recovery->next_slot < recovery->slots.count) {
        if (pack_slot(recovery, &recovery->slots.items[recovery->next_slot++]))
            return recovery->block;
    }
    recovery->has_blocks = false;
    if (recovery->damage)
        error_log_warn(recovery->errors,
                       "the pool beside the trace is damaged: some of the last events are missing");
    pack_notes(recovery);
    return recovery->block;
}
