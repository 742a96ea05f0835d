/* Reads a STREAM_QUEUE: hands its submits and results to the pairing, and delivers what is ready.
 */
#include "trace/gpu_busy.h"
#include "trace/gpu_pairing.h"
#include "trace/losses.h"
#include "trace/snapshots.h"

struct queue_state {
    struct pairing pairing;
    struct gpu_busy busy;
    int64_t longest_ns; /* from a submit to its results; known only if the source runs on */
    uint64_t unwritten; /* by the last RECORD_QUEUE_UNWRITTEN */
};

static struct gpu_busy *busy_of(const struct stream *stream)
{
    return &((struct queue_state *)stream->state)->busy;
}

static struct pairing *pairing_of(struct reading *reading, const struct stream *stream)
{
    struct pairing *pairing = &((struct queue_state *)stream->state)->pairing;
    pairing->reading = reading;
    pairing->stream = stream;
    return pairing;
}

static void deliver_ready(struct pairing *pairing)
{
    gpu_zones_deliver(pairing->reading, pairing->stream, pairing->ready);
    pairing->ready = NULL;
}

static void count_damage(const struct pairing *pairing)
{
    loss_count_malformed(pairing->reading, pairing->stream);
}

static void read_submit(struct pairing *pairing, struct record *record)
{
    struct submit_record submit;
    if (get_submit(&record->fields, &submit)) {
        pairing_add_submit(pairing, &submit, record->ticks);
        gpu_busy_add_submit(busy_of(pairing->stream), pairing->reading, pairing->stream, &submit,
                            record->ticks);
    } else {
        count_damage(pairing);
        pairing_break(pairing);
        busy_log_break(&busy_of(pairing->stream)->log);
    }
}

static void fit_times(const struct stream *stream, const struct submit *submit,
                      uint64_t results_ticks, struct stamp_buffer *results)
{
    const struct source *source = stream->source;
    clock_fit_apply(stream->queue->fit, results->stamps.items, submit->counts.stamps,
                    submit_window(source, submit->ticks, results_ticks), results->times.items);
    /* The CPU zones beside these are off by the host's error. */
    int64_t host_error_ns =
        later(source_error_ns(source, submit->ticks), source_error_ns(source, results_ticks));
    for (size_t i = 0; i < submit->counts.stamps; i++) {
        int64_t *error_ns = &results->times.items[i].error_ns;
        if (*error_ns >= 0)
            *error_ns = clamp_ns(*error_ns) + host_error_ns;
    }
}

static void read_results(struct pairing *pairing, struct record *record)
{
    struct reading *reading = pairing->reading;
    const struct stream *stream = pairing->stream;
    const uint64_t id = get_uint(&record->fields);
    struct submit *submit = map_find(&reading->submits, stream, id);
    if (!submit)
        return;
    struct queue_state *state = stream->state;
    if (source_runs_on(stream->source))
        state->longest_ns = later(state->longest_ns, source_ns(stream->source, record->ticks) -
                                                         source_ns(stream->source, submit->ticks));
    uint8_t cause = get_results(&record->fields, submit->counts, &reading->stamps, reading->report);
    if (cause == LOSS_DAMAGED)
        warn_of_malformed(reading, stream);
    if (!cause && !stream->queue->fit)
        cause = LOSS_DAMAGED;
    if (!cause && submit->counts.stamps)
        fit_times(stream, submit, record->ticks, &reading->stamps);
    if (cause == LOSS_DAMAGED && submit->waits.count == 0)
        loss_count(reading, stream->source, LOSS_DAMAGED); /* no zone will show it */
    gpu_busy_add_results(busy_of(stream), reading, stream, id,
                         cause ? NULL : reading->stamps.times.items, submit->counts.stamps);
    pairing_settle(pairing, submit, cause, &reading->stamps);
}

static void read_dependency(struct pairing *pairing, struct fields *in)
{
    const struct stream *stream = pairing->stream;
    const struct submit *submit = map_find(&pairing->reading->submits, stream, get_uint(in));
    struct submit_name work = get_submit_name(stream->source, in);
    if (in->overrun)
        count_damage(pairing);
    else if (submit && submit->outermost)
        flows_add_waiter(pairing->reading->trace, &submit->outermost->flows, work, stream->queue);
}

static void read_argument(struct pairing *pairing, struct fields *in)
{
    struct reading *reading = pairing->reading;
    const struct submit *submit = map_find(&reading->submits, pairing->stream, get_uint(in));
    uint64_t key = get_uint(in);
    double value = get_double(in);
    if (in->overrun)
        count_damage(pairing);
    if (in->overrun || !submit || !submit->outermost)
        return;
    int index = gpu_zone_argument(reading, pairing->stream->source, submit->outermost, key);
    if (index < 0)
        return;
    struct trace_argument *argument = &submit->outermost->arguments.items[index].argument;
    argument->type = TRACE_DOUBLE;
    argument->double_value = value;
}

static void read_queue(struct reading *reading, struct stream *stream, struct records *records)
{
    struct pairing *pairing = pairing_of(reading, stream);
    for (struct record record; records_next(records, &record); deliver_ready(pairing)) {
        switch (record.type) {
        case RECORD_QUEUE_SUBMIT:
            read_submit(pairing, &record);
            break;
        case RECORD_QUEUE_RESULTS:
            read_results(pairing, &record);
            break;
        case RECORD_QUEUE_DEPENDENCY:
            read_dependency(pairing, &record.fields);
            break;
        case RECORD_QUEUE_ARGUMENT:
            read_argument(pairing, &record.fields);
            break;
        case RECORD_QUEUE_FLUSH:
            busy_log_flush(&busy_of(stream)->log, source_ns(stream->source, record.ticks));
            break;
        case RECORD_QUEUE_UNWRITTEN:
            ((struct queue_state *)stream->state)->unwritten = get_uint(&record.fields);
            break;
        default:
            break;
        }
    }
}

static void break_queue(struct reading *reading, struct stream *stream)
{
    struct pairing *pairing = pairing_of(reading, stream);
    ((struct queue_state *)stream->state)->unwritten = 0;
    pairing_break(pairing);
    busy_log_break(&busy_of(stream)->log);
    deliver_ready(pairing);
}

/* Whether what is pending at the stream's end is only so because the trace was taken then. */
static bool is_in_flight(const struct stream *stream)
{
    const struct queue_state *state = stream->state;
    const struct submit *oldest = state->pairing.pending;
    while (oldest && oldest->gaps != state->pairing.gaps)
        oldest = oldest->next;
    return source_runs_on(stream->source) && !stream->ended &&
           !(oldest && snapshot_shows_hang(stream, oldest->ticks, state->longest_ns));
}

static void finish_queue(struct reading *reading, struct stream *stream)
{
    struct pairing *pairing = pairing_of(reading, stream);
    gpu_busy_finish(busy_of(stream), reading, stream);
    const bool is_running = is_in_flight(stream);
    const uint64_t unwritten = is_running ? 0 : ((struct queue_state *)stream->state)->unwritten;
    for (uint64_t i = 0; i < unwritten && i < MAX_PENDING_SUBMITS; i++)
        loss_count(reading, stream->source, LOSS_NEVER_FINISHED);
    pairing_finish(pairing, is_running);
    deliver_ready(pairing);
}

const struct stream_reader queue_stream_reader = {sizeof(struct queue_state), .read = read_queue,
                                                  .gap = break_queue, .finish = finish_queue};
