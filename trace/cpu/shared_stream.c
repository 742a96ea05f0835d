/* Makes frames out of the records that end and begin them, and tells when they were seen. */
#include "trace/cpu/shared_stream.h"

#include "trace/catalog/pauses.h"

/* Where the current frame of a series began, in one source. */
struct frame_start {
    struct map_entry entry;   /* by stream and series */
    struct frame_start *next; /* of the stream */
    struct event_series *series;
    const char *name;
    int64_t ns;
    uint64_t earlier_count; /* of the series' frames, in the process's sources before this one */
    uint64_t gaps;          /* of the stream, by then */
    uint32_t tid;           /* these two as in the last record */
    uint64_t queue_id;
    const char *queue;
    bool is_open;  /* by a RECORD_FRAME_BEGIN */
    bool is_known; /* in a snapshot, the first frame's start is not */
};

/* The state of one stream. */
struct shared_stream {
    uint64_t gaps;
    struct frame_start *starts;
};

/* When a source's first frame begins. A sampler may have watched the process since before its
 * own recorder was loaded. */
static int64_t recording_start_ns(struct shared_reader *reader, const struct source *source)
{
    for (MAP_EACH(source, other, reader->sources)) {
        if (other->process == source->process && other->start_ns == source->process->start_ns &&
            other->end_ns > source->start_ns)
            return other->start_ns;
    }
    return source->start_ns;
}

static struct frame_start *start_of(struct shared_reader *reader, const struct stream *stream,
                                    const char *name)
{
    struct shared_stream *state = stream->state;
    struct event_series *series =
        series_get(reader->sink, &reader->series, stream->source, name, 0);
    struct frame_start *start =
        series ? map_get_or_fail(&reader->frame_starts, stream, series->entry.index, sizeof *start,
                                 reader->sink->errors)
               : NULL;
    if (start && !start->series) {
        start->next = state->starts;
        start->series = series;
        start->name = name;
        start->earlier_count = stream->starts_midway ? 0 : series->count;
        start->queue = "";
        start->ns = stream->starts_midway ? 0 : recording_start_ns(reader, stream->source);
        start->is_known = !stream->starts_midway;
        state->starts = start;
    }
    return start;
}

enum frame_ending { FRAME_ENDED, FRAME_UNFINISHED, FRAME_STANDS_IN };

static void end_frame(struct shared_reader *reader, const struct stream *stream,
                      const struct frame_start *start, int64_t ns, enum frame_ending ending)
{
    const struct shared_stream *state = stream->state;
    const struct trace_frame frame = {stream->source->process,
                                      start->series->entry.index,
                                      start->name,
                                      ++start->series->count,
                                      start->ns,
                                      later(start->ns, ns),
                                      ending == FRAME_UNFINISHED,
                                      start->tid,
                                      start->queue,
                                      false};
    /* Across a gap, many frames would pass for one slow one. */
    if (start->gaps == state->gaps &&
        (ending == FRAME_STANDS_IN ||
         !pause_is_between(stream->source, frame.start_ns, frame.end_ns)))
        DELIVER(reader->sink, frame, &frame);
}

static const char *queue_name(struct shared_reader *reader, const struct source *source,
                              uint64_t id)
{
    for (MAP_EACH(stream, stream, reader->streams)) {
        if (stream->source == source && stream->queue && stream->queue->fit &&
            stream->queue->id == id)
            return stream->queue->info.name;
    }
    return "";
}

static void read_frame(struct shared_reader *reader, const struct stream *stream,
                       struct record *record)
{
    const struct source *source = stream->source;
    const struct shared_stream *state = stream->state;
    struct frame_record frame;
    if (!frame_record_get(&record->fields, &frame))
        return;
    struct frame_start *start = start_of(reader, stream, name_text(source, frame.name, UNNAMED));
    if (!start)
        return;
    if (frame.queue != start->queue_id)
        start->queue = frame.queue ? queue_name(reader, source, frame.queue) : "";
    start->queue_id = frame.queue;
    start->tid = frame.tid;
    const int64_t ns = later(start->ns, source_ns(source, record->ticks));
    const bool begins = record->type == RECORD_FRAME_BEGIN;
    /* In a snapshot, a recorder that writes tids also restates the number of each older series. So
     * a series with a tid and no number starts here. */
    uint64_t number = frame.number ? start->earlier_count + frame.number : 0;
    if (!number && frame.tid && record->type == RECORD_FRAME && !start->is_known)
        number = 1;
    if (number && !begins)
        start->series->count = number - 1;
    if (record->type == RECORD_FRAME ? start->is_known : start->is_open)
        end_frame(reader, stream, start, ns, FRAME_ENDED);
    else if (record->type == RECORD_FRAME_END)
        loss_count_unmatched(reader->sink, source, LOSS_UNMATCHED_END);
    if (number)
        start->series->count = number - begins;
    start->ns = ns;
    start->gaps = state->gaps;
    start->is_open = begins;
    start->is_known = true;
}

/* One frame stands for them all. It lies outside the window, so it shows only their number. */
static void read_frames_left_out(struct shared_reader *reader, const struct stream *stream,
                                 struct record *record)
{
    struct frames_left_out_record frames;
    if (!frames_left_out_record_get(&record->fields, &frames))
        return;
    struct frame_start *start =
        start_of(reader, stream, name_text(stream->source, frames.name, UNNAMED));
    if (!start)
        return;
    const int64_t ns = later(start->ns, source_ns(stream->source, record->ticks));
    const uint64_t count = frames.count + (start->is_open && frames.first_type != RECORD_FRAME);
    start->gaps = ((const struct shared_stream *)stream->state)->gaps;
    if (count) {
        start->series->count += count - 1;
        end_frame(reader, stream, start, ns, FRAME_STANDS_IN);
    }
    start->ns = ns;
    start->is_open = frames.last_type == RECORD_FRAME_BEGIN;
}

static void read_display(struct shared_reader *reader, const struct stream *stream,
                         struct record *record)
{
    const struct source *source = stream->source;
    struct display_record fields;
    if (!display_record_get(&record->fields, &fields))
        return;
    const struct frame_start *start =
        start_of(reader, stream, name_text(source, fields.series, UNNAMED));
    const int64_t first_ns = recording_start_ns(reader, source);
    const int64_t start_ns = fields.start_ticks ? source_ns(source, fields.start_ticks) : first_ns;
    /* A snapshot may have the news of a frame that lies before it. */
    if (!start || start_ns < first_ns || (stream->starts_midway && !fields.start_ticks))
        return;
    const int64_t end_ns = later(start_ns, time_of_field(source, fields.end_ns));
    const bool is_shown = fields.outcome == DISPLAY_SHOWN;
    struct trace_display display = {
        .process = source->process,
        .name = start->name,
        .frame = start->earlier_count + fields.frame,
        .start_ns = start_ns,
        .end_ns = end_ns,
        .outcome = is_shown                            ? TRACE_DISPLAY_SHOWN
                   : fields.outcome == DISPLAY_DROPPED ? TRACE_DISPLAY_DROPPED
                                                       : TRACE_DISPLAY_UNKNOWN,
        .displayed_ns =
            is_shown ? later(start_ns, end_ns - ns_of_field(fields.on_screen_ns)) : end_ns,
        .source = fields.source == DISPLAY_BY_PRESENT_TIMING ? TRACE_PRESENT_TIMING
                  : fields.source == DISPLAY_BY_PRESENT_WAIT ? TRACE_PRESENT_WAIT
                                                             : TRACE_NO_DISPLAY_SOURCE,
        .mode = name_text(source, fields.mode, ""),
        .refresh_ns = ns_of_field(fields.refresh_ns),
        .has_variable_refresh = fields.has_variable_refresh,
    };
    /* A showing or a replacement in a pause may be only the first that was seen after it. */
    const struct capture_span capture = capture_at(source, fields.start_ticks);
    if (display.displayed_ns > capture.until_ns) {
        display.outcome = TRACE_DISPLAY_UNKNOWN;
        display.displayed_ns = later(start_ns, capture.until_ns);
    }
    if (display.end_ns > capture.until_ns)
        display.end_ns = display.displayed_ns;
    if (fields.start_ticks >= capture.from_ticks)
        DELIVER(reader->sink, display, &display);
}

static void take_record(void *shared_reader, struct stream *stream, struct record *record)
{
    struct shared_reader *reader = shared_reader;
    if (record->type == RECORD_COUNTER)
        counters_read_shared(reader->counters, stream->source, record);
    else if (record->type == RECORD_FRAME || record->type == RECORD_FRAME_BEGIN ||
             record->type == RECORD_FRAME_END)
        read_frame(reader, stream, record);
    else if (record->type == RECORD_FRAMES_LEFT_OUT)
        read_frames_left_out(reader, stream, record);
    else if (record->type == RECORD_DISPLAY)
        read_display(reader, stream, record);
    if (record->fields.overrun)
        loss_count_malformed(reader->sink, stream);
}

static void read_shared(void *shared_reader, struct stream *stream, struct block_records *records)
{
    struct shared_reader *reader = shared_reader;
    for (struct record record; records_next(records, &record);) {
        if (record.type >= RECORD_UNKNOWN)
            continue;
        if (merge_defers(reader->merge, stream, &record, false))
            return;
        take_record(reader, stream, &record);
    }
}

static void note_gap(void *shared_reader, struct stream *stream)
{
    (void)shared_reader;
    struct shared_stream *state = stream->state;
    state->gaps++;
}

static void finish_shared(void *shared_reader, struct stream *stream)
{
    const struct shared_stream *state = stream->state;
    for (const struct frame_start *start = state->starts; start; start = start->next) {
        if (start->is_open)
            end_frame(shared_reader, stream, start, source_end_ns(stream->source),
                      FRAME_UNFINISHED);
    }
}

const struct stream_reader shared_stream_reader = {sizeof(struct shared_stream), read_shared,
                                                   take_record, note_gap, finish_shared};

void shared_reader_free(struct shared_reader *reader)
{
    map_clear(&reader->series);
    map_clear(&reader->frame_starts);
}
