/* Reads a STREAM_SHARED: frames, and the layers' counters. */
#include "trace/counters.h"
#include "trace/losses.h"
#include "trace/names.h"

/* Where the current frame of a series began, in one source. */
struct frame_start {
    struct map_entry entry;   /* by stream and series */
    struct frame_start *next; /* of the stream */
    struct series *series;
    const char *name;
    int64_t ns;
    uint64_t gaps; /* of the stream, by then */
    uint32_t tid;  /* these two as in the last record */
    uint64_t queue_id;
    const char *queue;
    bool is_open;  /* by a RECORD_FRAME_BEGIN */
    bool is_known; /* in a snapshot, the first frame's start is not */
};

struct shared_state {
    uint64_t gaps;
    struct frame_start *starts;
};

/* A sampler may have watched the process since before its own recorder was loaded. */
static int64_t recording_start_ns(struct trace *trace, const struct source *source)
{
    for (MAP_EACH(source, other, &trace->sources)) {
        if (other->process == source->process && other->start_ns == source->process->start_ns &&
            other->end_ns > source->start_ns)
            return other->start_ns;
    }
    return source->start_ns;
}

static struct frame_start *start_of(struct reading *reading, const struct stream *stream,
                                    const char *name)
{
    struct shared_state *state = stream->state;
    struct series *series = series_get(reading, &reading->frame_series, stream->source, name, 0);
    struct frame_start *start = series ? map_get(&reading->frame_starts, stream, series->index,
                                                 sizeof *start, reading->report)
                                       : NULL;
    if (start && !start->series) {
        start->next = state->starts;
        start->series = series;
        start->name = name;
        start->queue = "";
        start->ns = stream->is_cut ? 0 : recording_start_ns(reading->trace, stream->source);
        start->is_known = !stream->is_cut;
        state->starts = start;
    }
    return start;
}

static void end_frame(struct reading *reading, const struct stream *stream,
                      const struct frame_start *start, int64_t ns, bool unfinished)
{
    const struct shared_state *state = stream->state;
    const struct trace_frame frame = {stream->source->process,
                                      start->series->index,
                                      start->name,
                                      ++start->series->count,
                                      start->ns,
                                      later(start->ns, ns),
                                      unfinished,
                                      start->tid,
                                      start->queue,
                                      false};
    /* Across a gap, many frames would pass for one slow one. */
    if (start->gaps == state->gaps)
        DELIVER(reading, frame, &frame);
}

static const char *queue_name(struct trace *trace, const struct source *source, uint64_t id)
{
    for (MAP_EACH(stream, stream, &trace->streams)) {
        if (stream->source == source && stream->queue && stream->queue->fit &&
            stream->queue->id == id)
            return stream->queue->track.name;
    }
    return "";
}

static void read_frame(struct reading *reading, const struct stream *stream, struct record *record)
{
    const struct source *source = stream->source;
    const struct shared_state *state = stream->state;
    const char *name = name_text(reading->trace, source, get_uint(&record->fields), UNNAMED);
    const uint32_t tid = (uint32_t)get_optional_uint(&record->fields);
    const uint64_t queue_id = get_optional_uint(&record->fields);
    uint64_t number = get_optional_uint(&record->fields);
    struct frame_start *start = record->fields.overrun ? NULL : start_of(reading, stream, name);
    if (!start)
        return;
    if (queue_id != start->queue_id)
        start->queue = queue_id ? queue_name(reading->trace, source, queue_id) : "";
    start->queue_id = queue_id;
    start->tid = tid;
    const int64_t ns = later(start->ns, source_ns(source, record->ticks));
    const bool begins = record->type == RECORD_FRAME_BEGIN;
    /* Recorders that give the thread also restate each series' number, so this one is new. */
    if (!number && tid && record->type == RECORD_FRAME && !start->is_known)
        number = 1;
    if (number && !begins)
        start->series->count = number - 1;
    if (record->type == RECORD_FRAME ? start->is_known : start->is_open)
        end_frame(reading, stream, start, ns, false);
    else if (record->type == RECORD_FRAME_END)
        loss_count_unmatched(reading, source, LOSS_UNMATCHED_END);
    if (number)
        start->series->count = number - begins;
    start->ns = ns;
    start->gaps = state->gaps;
    start->is_open = begins;
    start->is_known = true;
}

static void take_shared(struct reading *reading, struct stream *stream, struct record *record)
{
    if (record->type == RECORD_COUNTER)
        read_counter(reading, stream->source, record);
    else if (record->type == RECORD_FRAME || record->type == RECORD_FRAME_BEGIN ||
             record->type == RECORD_FRAME_END)
        read_frame(reading, stream, record);
}

static void read_shared(struct reading *reading, struct stream *stream, struct records *records)
{
    for (struct record record; records_next(records, &record);) {
        if (record.type < RECORD_UNKNOWN && !take_in_turn(reading, stream, &record, false))
            return;
    }
}

static void note_gap(struct reading *reading, struct stream *stream)
{
    (void)reading;
    struct shared_state *state = stream->state;
    state->gaps++;
}

static void finish_shared(struct reading *reading, struct stream *stream)
{
    const struct shared_state *state = stream->state;
    for (const struct frame_start *start = state->starts; start; start = start->next) {
        if (start->is_open)
            end_frame(reading, stream, start, source_end_ns(stream->source), true);
    }
}

const struct stream_reader shared_stream_reader = {sizeof(struct shared_state), read_shared,
                                                   take_shared, note_gap, finish_shared};
