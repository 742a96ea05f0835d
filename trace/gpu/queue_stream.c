/* Hands a queue's submits and results to the pairing, and delivers the zones that are ready. For
 * OpenGL, also delivers the time in which the queue was busy, by the rule of format/busy.h. */
#include "trace/gpu/queue_stream.h"

#include "format/busy.h"
#include "format/results_run.h"
#include "trace/gpu/pairing.h"
#include "trace/snapshots.h"

/* The state of one stream. */
struct queue_stream {
    struct pairing pairing;
    struct busy_log busy;
    struct busy_span last_span;
    bool holds_span;    /* `last_span` is not delivered yet, since the next may add to it */
    int64_t longest_ns; /* from a submit to its results; kept only if the source continues */
    struct queue_unwritten_record unwritten; /* the last one */
};

static struct queue_stream *state_of(struct queue_reader *reader, const struct stream *stream)
{
    struct queue_stream *state = stream->state;
    state->pairing.zones = &reader->zones;
    state->pairing.submits = &reader->submits;
    state->pairing.stream = stream;
    return state;
}

static void deliver_ready(struct pairing *pairing)
{
    gpu_zones_deliver(pairing->zones, pairing->stream, pairing->ready);
    pairing->ready = NULL;
}

static bool wants_busy_time(const struct sink *sink, const struct stream *stream)
{
    return stream->queue->needs_flush && sink->visitor->gpu_busy;
}

static void deliver_held_span(struct sink *sink, const struct stream *stream)
{
    struct queue_stream *state = stream->state;
    if (!state->holds_span)
        return;
    state->holds_span = false;
    const struct busy_span *span = &state->last_span;
    const struct trace_gpu_busy event = {&stream->queue->info, span->start_ns, span->end_ns,
                                         span->submit_ns, span->tid};
    sink_announce_queue(sink, stream->queue);
    DELIVER(sink, gpu_busy, &event);
}

/* Joins busy spans that touch, such as those of one pass's commands. */
static void add_span(struct sink *sink, const struct stream *stream, struct busy_span span)
{
    struct queue_stream *state = stream->state;
    /* Each stamp is fitted to the host's clock alone, so one may come out before an earlier one. */
    span.start_ns = later(span.start_ns, state->last_span.end_ns);
    if (span.end_ns <= span.start_ns)
        return;
    if (state->holds_span && span.start_ns == state->last_span.end_ns) {
        state->last_span.end_ns = span.end_ns;
    } else {
        deliver_held_span(sink, stream);
        state->last_span = span;
        state->holds_span = true;
    }
    if (!span.may_join_next)
        deliver_held_span(sink, stream);
}

/* `times` is NULL if the submit's stamps are lost. */
static void add_busy_time(struct sink *sink, const struct stream *stream, uint64_t submit,
                          const struct fitted_time *times, size_t count)
{
    struct queue_stream *state = stream->state;
    for (size_t i = 0; i < count && wants_busy_time(sink, stream); i++) {
        const int64_t ns = times && times[i].error_ns >= 0 ? clamp_ns(times[i].ns) : BUSY_NO_TIME;
        struct busy_span spans[2];
        const size_t span_count = busy_log_settle(&state->busy, submit, ns, true, spans);
        for (size_t j = 0; j < span_count; j++)
            add_span(sink, stream, spans[j]);
        if (span_count == 0)
            deliver_held_span(sink, stream);
    }
}

static void read_submit(struct queue_reader *reader, const struct stream *stream,
                        struct record *record)
{
    struct queue_stream *state = stream->state;
    struct sink *sink = reader->zones.sink;
    struct busy_log *busy = &state->busy;
    struct decoded_submit submit;
    if (!submit_get(&record->fields, &submit)) {
        loss_count_malformed(sink, stream);
        pairing_break(&state->pairing);
        busy_log_break(busy);
        return;
    }
    pairing_add_submit(&state->pairing, &submit, record->ticks);
    if (wants_busy_time(sink, stream) &&
        check_memory(sink->errors,
                     array_grow(&busy->stamps, &busy->capacity, busy->count + submit.counts.stamps,
                                sizeof *busy->stamps)))
        busy_log_submit(busy, submit.id, submit.tid, source_ns(stream->source, record->ticks),
                        submit.marks);
}

static void read_results(struct queue_reader *reader, const struct stream *stream,
                         struct record *record)
{
    struct queue_stream *state = stream->state;
    struct sink *sink = reader->zones.sink;
    const struct source *source = stream->source;
    struct queue_results_record results;
    queue_results_record_get(&record->fields, &results);
    struct pending_submit *submit = map_find(&reader->submits, stream, results.submit);
    if (!submit)
        return;
    if (source_continues(source))
        state->longest_ns = later(state->longest_ns, source_ns(source, record->ticks) -
                                                         source_ns(source, submit->ticks));
    uint8_t cause =
        results_decode(&results, &record->fields, submit->counts, &reader->results, sink->errors);
    if (cause == LOSS_DAMAGED)
        stream_warn_of_malformed(stream, sink->errors);
    if (!cause && !stream->queue->fit)
        cause = LOSS_DAMAGED;
    if (!cause && submit->counts.stamps)
        results_fit(stream, record->fields, submit->counts.stamps, submit->ticks, record->ticks,
                    &reader->results);
    if (cause == LOSS_DAMAGED && submit->waits.count == 0)
        loss_count(sink, source, LOSS_DAMAGED); /* no zone will show it */
    add_busy_time(sink, stream, results.submit, cause ? NULL : reader->results.times.items,
                  submit->counts.stamps);
    pairing_settle(&state->pairing, submit, cause, &reader->results);
}

static void read_results_run(struct queue_reader *reader, const struct stream *stream,
                             struct record *record)
{
    struct queue_stream *state = stream->state;
    struct results_run run;
    for (results_run_open(&run, record); results_run_next(&run, record);) {
        read_results(reader, stream, record);
        deliver_ready(&state->pairing);
    }
    if (run.in.overrun)
        loss_count_malformed(reader->zones.sink, stream);
}

/* The first zone of a pending submit. NULL if there is none, or if the record was malformed. */
static struct pending_zone *outermost_zone(struct queue_reader *reader, const struct stream *stream,
                                           uint64_t id, const struct fields *in)
{
    if (in->overrun)
        loss_count_malformed(reader->zones.sink, stream);
    const struct pending_submit *submit = map_find(&reader->submits, stream, id);
    return submit && !in->overrun ? submit->outermost : NULL;
}

static void read_dependency(struct queue_reader *reader, const struct stream *stream,
                            struct fields *in)
{
    struct queue_dependency_record record;
    queue_dependency_record_get(in, &record);
    const struct submit_key work = {stream->source, record.other_queue, record.other_submit};
    struct pending_zone *zone = outermost_zone(reader, stream, record.submit, in);
    if (zone)
        flows_add_waiter(reader->zones.flows, &zone->flows, work, stream->queue);
}

static void read_argument(struct queue_reader *reader, const struct stream *stream,
                          struct fields *in)
{
    struct queue_argument_record record;
    queue_argument_record_get(in, &record);
    struct pending_zone *zone = outermost_zone(reader, stream, record.submit, in);
    const int index =
        zone ? gpu_zone_argument(&reader->zones, stream->source, zone, record.key) : -1;
    if (index < 0)
        return;
    struct trace_argument *argument = &zone->arguments.items[index].argument;
    argument->type = TRACE_DOUBLE;
    argument->double_value = record.value;
}

static void read_queue(void *reader, struct stream *stream, struct block_records *records)
{
    struct queue_stream *state = state_of(reader, stream);
    for (struct record record; records_next(records, &record); deliver_ready(&state->pairing)) {
        switch (record.type) {
        case RECORD_QUEUE_SUBMIT:
            read_submit(reader, stream, &record);
            break;
        case RECORD_QUEUE_RESULTS:
            read_results(reader, stream, &record);
            break;
        case RECORD_QUEUE_RESULTS_RUN:
            read_results_run(reader, stream, &record);
            break;
        case RECORD_QUEUE_DEPENDENCY:
            read_dependency(reader, stream, &record.fields);
            break;
        case RECORD_QUEUE_ARGUMENT:
            read_argument(reader, stream, &record.fields);
            break;
        case RECORD_QUEUE_FLUSH:
            busy_log_flush(&state->busy, source_ns(stream->source, record.ticks));
            break;
        case RECORD_QUEUE_UNWRITTEN:
            queue_unwritten_record_get(&record.fields, &state->unwritten);
            break;
        default:
            break;
        }
    }
}

static void break_queue(void *reader, struct stream *stream)
{
    struct queue_stream *state = state_of(reader, stream);
    state->unwritten.count = 0;
    pairing_break(&state->pairing);
    busy_log_break(&state->busy);
    deliver_ready(&state->pairing);
}

/* Whether what is pending at the stream's end is only so because the trace was taken then. */
static bool is_in_flight(const struct stream *stream)
{
    const struct queue_stream *state = stream->state;
    const struct pending_submit *oldest = state->pairing.pending;
    while (oldest && oldest->gaps != state->pairing.gaps)
        oldest = oldest->next;
    return source_continues(stream->source) && !stream->ended &&
           !(oldest && snapshot_shows_hang(stream, oldest->ticks, state->longest_ns));
}

static void finish_queue(void *reader, struct stream *stream)
{
    struct queue_stream *state = state_of(reader, stream);
    struct sink *sink = state->pairing.zones->sink;
    deliver_held_span(sink, stream);
    free(state->busy.stamps);
    const bool is_running = is_in_flight(stream);
    const uint64_t unwritten = is_running || stream->source->live ? 0 : state->unwritten.count;
    losses_add(sink, stream->source->process, LOSS_NEVER_FINISHED,
               unwritten < MAX_PENDING_SUBMITS ? unwritten : MAX_PENDING_SUBMITS);
    pairing_finish(&state->pairing, is_running);
    deliver_ready(&state->pairing);
}

const struct stream_reader queue_stream_reader = {sizeof(struct queue_stream), .read = read_queue,
                                                  .gap = break_queue, .finish = finish_queue};

void queue_reader_free(struct queue_reader *reader)
{
    stamp_buffer_free(&reader->results);
}
