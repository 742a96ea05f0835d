/* Stream positions, and the records that any stream may hold. */
#include "trace/file/streams.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t stream_key(const struct block_header *header)
{
    return (uint64_t)header->stream << 8 | header->kind;
}

struct stream *stream_add(struct map *streams, struct source *source, const struct block *block,
                          struct error_log *errors)
{
    if (!check_limit(errors, map_count(streams), MAX_STREAMS, "streams"))
        return NULL;
    struct stream *stream =
        map_get_or_fail(streams, source, stream_key(&block->header), sizeof *stream, errors);
    if (!stream)
        return NULL;
    stream->source = source;
    stream->tid = block->header.tid;
    stream->kind = block->header.kind;
    stream->first_offset = stream->last_offset = block->offset;
    stream->first_ticks = UINT64_MAX;
    return stream;
}

void streams_free(struct map *streams)
{
    for (MAP_EACH(stream, stream, streams)) {
        stream_release(stream);
        free(stream->offsets.items);
    }
    map_clear(streams);
}

void stream_warn_of_damage(const struct stream *stream, const char *state, struct error_log *errors)
{
    char thread[48];
    snprintf(thread, sizeof thread, "zones of thread %" PRIu32, stream->tid);
    const char *what = stream->kind == STREAM_DEFINITIONS ? "names or clock samples"
                       : stream->kind == STREAM_THREAD    ? thread
                       : stream->kind == STREAM_SHARED    ? "frames or counters"
                       : stream->kind == STREAM_QUEUE     ? "zones of a GPU queue"
                                                          : "events of an unknown kind";
    error_log_warn(errors, "the trace is damaged: some %s in %s are %s", what,
                   source_label(stream->source).text, state);
}

void stream_warn_of_malformed(const struct stream *stream, struct error_log *errors)
{
    if (!stream->source->warned_of_malformed)
        stream_warn_of_damage(stream, "malformed", errors);
    stream->source->warned_of_malformed = true;
}

struct stream *stream_find(const struct map *sources, const struct map *streams,
                           const struct block_header *header)
{
    return map_find(streams, map_find(sources, NULL, header->source), stream_key(header));
}

enum block_order stream_advance(struct stream *stream, const struct block *block)
{
    if (block->offset == stream->first_offset) {
        stream->position = stream->first_position;
        stream->fragments.count = 0;
        stream->after_gap = stream->lacks_start = false;
    }
    if (block->header.position < stream->position)
        return BLOCK_REPEATED;
    bool follows = block->header.position == stream->position;
    stream->position = add_saturating(block->header.position, block->header.span);
    if (follows)
        return BLOCK_FOLLOWS;
    stream_break(stream);
    return BLOCK_AFTER_GAP;
}

void stream_break(struct stream *stream)
{
    stream->lacks_start |= stream->fragments.count > 0;
    stream->after_gap = true;
    stream->fragments.count = 0;
}

void stream_list_block(struct stream *stream, uint64_t offset, struct error_log *errors)
{
    if (stream->kind != STREAM_DEFINITIONS)
        check_memory(errors, array_push(&stream->offsets, offset));
    stream->last_offset = offset;
}

void stream_release(struct stream *stream)
{
    free(stream->fragments.items);
    memset(&stream->fragments, 0, sizeof stream->fragments);
}

static bool append_fragment(struct block_records *records, const struct fields *fragment)
{
    struct stream *stream = records->stream;
    size_t size = fields_left(fragment);
    size_t total = stream->fragments.count + size;
    if (!check_limit(records->errors, total - 1, RECORD_MAX_SIZE, "bytes in a record") ||
        !check_memory(records->errors, array_fit(&stream->fragments, total)))
        return false;
    memcpy(stream->fragments.items + stream->fragments.count, fragment->next, size);
    stream->fragments.count = total;
    return true;
}

bool records_join(struct block_records *records, struct record *record)
{
    struct stream *stream = records->stream;
    const uint32_t type = record->type;
    stream->lacks_start |= stream->after_gap && type == RECORD_FRAGMENT;
    stream->after_gap = false;
    if (stream->lacks_start) {
        stream->lacks_start = type == RECORD_FRAGMENT;
        return type == RECORD_STREAM_END; /* which has no fields to lose */
    }
    if (type != RECORD_FRAGMENT && stream->fragments.count == 0)
        return true;
    if ((fields_left(&record->fields) && !append_fragment(records, &record->fields)) ||
        type == RECORD_FRAGMENT)
        return false;
    record->fields.next = stream->fragments.items;
    record->fields.end = stream->fragments.items + stream->fragments.count;
    stream->fragments.count = 0;
    return true;
}
