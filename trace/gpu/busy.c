/* Feeds a queue's busy_log, and joins busy spans that touch, such as those of one pass's commands.
 */
#include "trace/gpu/busy.h"

static bool is_wanted(const struct sink *sink, const struct stream *stream)
{
    return stream->queue->needs_flush && sink->visitor->gpu_busy;
}

void gpu_busy_add_submit(struct busy_state *busy, struct sink *sink, const struct stream *stream,
                         const struct decoded_submit *submit, uint64_t ticks)
{
    struct busy_log *log = &busy->log;
    if (is_wanted(sink, stream) &&
        check_memory(sink->errors,
                     array_grow(&log->stamps, &log->capacity, log->count + submit->counts.stamps,
                                sizeof *log->stamps)))
        busy_log_submit(log, submit->id, submit->tid, source_ns(stream->source, ticks),
                        submit->marks);
}

static void deliver_held(struct busy_state *busy, struct sink *sink, const struct stream *stream)
{
    if (!busy->holds_last)
        return;
    busy->holds_last = false;
    const struct busy_span *span = &busy->last;
    const struct trace_gpu_busy event = {&stream->queue->info, span->start_ns, span->end_ns,
                                         span->submit_ns, span->tid};
    sink_announce_queue(sink, stream->queue);
    DELIVER(sink, gpu_busy, &event);
}

static void add_span(struct busy_state *busy, struct sink *sink, const struct stream *stream,
                     struct busy_span span)
{
    /* Each stamp is fitted to the host's clock alone, so one may come out before an earlier one. */
    span.start_ns = later(span.start_ns, busy->last.end_ns);
    if (span.end_ns <= span.start_ns)
        return;
    if (busy->holds_last && span.start_ns == busy->last.end_ns) {
        busy->last.end_ns = span.end_ns;
    } else {
        deliver_held(busy, sink, stream);
        busy->last = span;
        busy->holds_last = true;
    }
    if (!span.may_join_next)
        deliver_held(busy, sink, stream);
}

void gpu_busy_add_results(struct busy_state *busy, struct sink *sink, const struct stream *stream,
                          uint64_t submit, const struct fitted_time *times, size_t count)
{
    for (size_t i = 0; i < count && is_wanted(sink, stream); i++) {
        const int64_t ns = times && times[i].error_ns >= 0 ? clamp_ns(times[i].ns) : BUSY_NO_TIME;
        struct busy_span spans[2];
        const size_t span_count = busy_log_settle(&busy->log, submit, ns, true, spans);
        for (size_t j = 0; j < span_count; j++)
            add_span(busy, sink, stream, spans[j]);
        if (span_count == 0)
            deliver_held(busy, sink, stream);
    }
}

void gpu_busy_finish(struct busy_state *busy, struct sink *sink, const struct stream *stream)
{
    deliver_held(busy, sink, stream);
    free(busy->log.stamps);
}
