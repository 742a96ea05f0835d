/* Each call opens the window that holds the new blocks, and reads the older records in it silently.
 * Streams are followed by position, not by offset, so a flight recorder may replace the file. */
#include "trace/window/follower.h"

#include "trace/window/view.h"

struct followed_stream {
    struct map_entry entry; /* by a hash of its source and number */
    uint64_t position;      /* up to which it has been delivered */
    bool is_finished;
};

struct trace_follower {
    const char *path;
    struct map streams;
    bool has_ended;
};

struct trace_follower *trace_follower_create(const char *path)
{
    struct trace_follower *follower = calloc(1, sizeof *follower);
    if (follower)
        follower->path = path;
    return follower;
}

void trace_follower_destroy(struct trace_follower *follower)
{
    if (follower)
        map_clear(&follower->streams);
    free(follower);
}

bool trace_follower_has_ended(const struct trace_follower *follower)
{
    return follower->has_ended;
}

static uint64_t key_of(const struct stream *stream)
{
    return hash_word(stream->source->id, stream->entry.number);
}

static bool is_over(const struct indexed_stream *stream)
{
    return !stream->stream->source->live || (stream->types & summary_type_bit(RECORD_STREAM_END));
}

/* Finds each stream's first new block, and returns the earliest time in any of them. What has just
 * become unfinished is open at its stream's end. */
static int64_t find_new_blocks(const struct trace_follower *follower, struct trace_index *index)
{
    int64_t from_ns = MAX_NS;
    for (MAP_EACH(indexed_stream, stream, &index->streams)) {
        const struct followed_stream *seen =
            map_find(&follower->streams, NULL, key_of(stream->stream));
        size_t block = stream->blocks.count, piece = stream->pieces.count;
        while (block > 0 && (!seen || stream->blocks.items[block - 1].position >= seen->position))
            block--;
        stream->first_new_block = block;
        if (block == stream->blocks.count && (seen->is_finished || !is_over(stream)))
            continue;
        while (piece > 0) {
            const struct piece *last = &stream->pieces.items[--piece];
            from_ns = piece_first_ns(last) < from_ns ? piece_first_ns(last) : from_ns;
            if (!last->is_gap && last->block <= block && last->first_record == 0)
                break;
        }
    }
    return from_ns;
}

static void silence_old_records(const struct trace_follower *follower,
                                const struct trace_index *index, struct trace *view)
{
    for (MAP_EACH(indexed_stream, stream, &index->streams)) {
        const struct followed_stream *seen =
            map_find(&follower->streams, NULL, key_of(stream->stream));
        struct stream *copy =
            map_find(&view->streams, map_find(&view->sources, NULL, stream->stream->source->id),
                     stream->stream->entry.number);
        if (copy) {
            copy->silent_until = stream->first_new_position;
            copy->ends_silently = !is_over(stream) || (seen && seen->is_finished);
        }
    }
}

static void remember(struct trace_follower *follower, struct trace_index *index)
{
    for (MAP_EACH(indexed_stream, stream, &index->streams)) {
        struct followed_stream *seen = map_get_or_fail(
            &follower->streams, NULL, key_of(stream->stream), sizeof *seen, &index->trace->errors);
        if (seen) {
            seen->position = stream->stream->position;
            seen->is_finished = is_over(stream);
        }
    }
}

static bool read_new_blocks(struct trace_follower *follower, struct trace_index *index,
                            const struct trace_visitor *visitor, void *context,
                            struct trace_error *error)
{
    bool has_ended = map_count(&index->trace->sources) > 0;
    for (MAP_EACH(source, source, &index->trace->sources)) {
        source->live = !source->stopped_cleanly && !source->recovered;
        has_ended &= !source->live;
    }
    index_complete(index);
    struct choice choice = view_choice(index, find_new_blocks(follower, index), MAX_NS);
    if (!view_can_seek(index) || !pieces_choose(index, &choice)) {
        choice = (struct choice){0, MAX_NS, .most_bytes = UINT64_MAX};
        pieces_choose(index, &choice);
    }
    struct trace *view = view_open(index, &choice, error);
    if (!view)
        return false;
    silence_old_records(follower, index, view);
    view->ends_silently = !has_ended || follower->has_ended;
    const bool is_whole = trace_read(view, visitor, context, error);
    trace_close(view);
    if (!is_whole)
        return false;
    remember(follower, index);
    follower->has_ended = has_ended;
    *error = index->trace->errors.error;
    return !index->trace->errors.failed;
}

bool trace_follow(struct trace_follower *follower, const struct trace_visitor *visitor,
                  void *context, struct trace_error *error)
{
    struct trace_index index;
    view_index_open(&index, follower->path, NULL, NULL, error);
    const bool is_whole = index.trace && read_new_blocks(follower, &index, visitor, context, error);
    view_index_close(&index);
    return is_whole;
}
