/* Stream positions, and the records that any stream may hold. */
#include "trace/streams.h"

struct stream *stream_find(const struct trace *trace, const struct block_header *header)
{
    const struct source *source = map_find(&trace->sources, NULL, header->source);
    return map_find(&trace->streams, source, stream_key(header->stream, header->kind));
}

enum block_order stream_advance(struct stream *stream, const struct block *block)
{
    if (block->offset == stream->first_offset) {
        stream->position = stream->first_position;
        stream->parts.count = 0;
        stream->after_gap = stream->headless = false;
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
    stream->headless |= stream->parts.count > 0;
    stream->after_gap = true;
    stream->parts.count = 0;
}

struct block_place stream_first_block(const struct stream *stream)
{
    const uint8_t *steps = stream->steps.items;
    return (struct block_place){stream->first_offset,
                                {steps, steps ? steps + stream->steps.count : NULL, false}};
}

bool stream_next_block(struct block_place *place)
{
    if (place->steps.next == place->steps.end)
        return false;
    place->offset += get_uint(&place->steps);
    return true;
}

void stream_release(struct stream *stream)
{
    free(stream->parts.items);
    memset(&stream->parts, 0, sizeof stream->parts);
}

static bool append_part(struct records *records, const struct fields *part)
{
    struct stream *stream = records->stream;
    size_t size = fields_left(part);
    size_t total = stream->parts.count + size;
    if (!check_limit(records->report, total - 1, RECORD_MAX_SIZE, "bytes in a record") ||
        !check_memory(records->report, array_fit(&stream->parts, total)))
        return false;
    memcpy(stream->parts.items + stream->parts.count, part->next, size);
    stream->parts.count = total;
    return true;
}

bool records_join(struct records *records, struct record *record)
{
    struct stream *stream = records->stream;
    const uint32_t type = record->type;
    stream->headless |= stream->after_gap && type == RECORD_PART;
    stream->after_gap = false;
    if (stream->headless) {
        stream->headless = type == RECORD_PART;
        return type == RECORD_STREAM_END; /* which has no fields to lose */
    }
    if (type != RECORD_PART && stream->parts.count == 0)
        return true;
    if ((fields_left(&record->fields) && !append_part(records, &record->fields)) ||
        type == RECORD_PART)
        return false;
    record->fields.next = stream->parts.items;
    record->fields.end = stream->parts.items + stream->parts.count;
    stream->parts.count = 0;
    return true;
}

static int64_t get_ns(struct fields *in)
{
    uint64_t ns = get_uint(in);
    return ns > MAX_NS ? MAX_NS : (int64_t)ns;
}

int64_t get_time(const struct source *source, struct fields *in)
{
    return shifted_ns(source, get_ns(in));
}

struct time_window get_window(const struct source *source, struct fields *in)
{
    int64_t earliest_ns = get_time(source, in);
    return (struct time_window){earliest_ns, earliest_ns + get_ns(in)};
}

int32_t get_core(struct fields *in)
{
    int64_t core = get_int(in);
    return core >= 0 && core <= INT32_MAX ? (int32_t)core : TRACE_NO_CORE;
}

int32_t color_of(uint64_t field)
{
    return field ? (int32_t)((field - 1) & 0xffffffu) : TRACE_NO_COLOR;
}
