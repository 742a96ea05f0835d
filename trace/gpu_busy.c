/* Feeds a queue's busy_log, and joins the spans of a pass's commands. */
#include "trace/gpu_busy.h"

static bool is_wanted(const struct reading *reading, const struct stream *stream)
{
    return stream->queue->holds_back && reading->visitor->gpu_busy;
}

void gpu_busy_add_submit(struct gpu_busy *busy, struct reading *reading,
                         const struct stream *stream, const struct submit_record *submit,
                         uint64_t ticks)
{
    struct busy_log *log = &busy->log;
    if (is_wanted(reading, stream) &&
        check_memory(reading->report,
                     array_grow(&log->stamps, &log->capacity, log->count + submit->counts.stamps,
                                sizeof *log->stamps)))
        busy_log_submit(log, submit->id, submit->tid, source_ns(stream->source, ticks),
                        submit->marks);
}

static void deliver_held(struct gpu_busy *busy, struct reading *reading,
                         const struct stream *stream)
{
    if (!busy->holds_last)
        return;
    busy->holds_last = false;
    const struct busy_span *span = &busy->last;
    const struct trace_gpu_busy event = {&stream->queue->track, span->start_ns, span->end_ns,
                                         span->submit_ns, span->tid};
    announce_queue(reading, stream->queue);
    DELIVER(reading, gpu_busy, &event);
}

static void add_span(struct gpu_busy *busy, struct reading *reading, const struct stream *stream,
                     struct busy_span span)
{
    /* Each stamp is fitted to the host's clock alone, so one may come out before an earlier one. */
    span.start_ns = later(span.start_ns, busy->last.end_ns);
    if (span.end_ns <= span.start_ns)
        return;
    if (busy->holds_last && span.start_ns == busy->last.end_ns) {
        busy->last.end_ns = span.end_ns;
    } else {
        deliver_held(busy, reading, stream);
        busy->last = span;
        busy->holds_last = true;
    }
    if (!span.may_join_next)
        deliver_held(busy, reading, stream);
}

void gpu_busy_add_results(struct gpu_busy *busy, struct reading *reading,
                          const struct stream *stream, uint64_t submit,
                          const struct fitted_time *times, size_t count)
{
    for (size_t i = 0; i < count && is_wanted(reading, stream); i++) {
        const int64_t ns = times && times[i].error_ns >= 0 ? clamp_ns(times[i].ns) : BUSY_NO_TIME;
        struct busy_span spans[2];
        const size_t span_count = busy_log_settle(&busy->log, submit, ns, true, spans);
        for (size_t j = 0; j < span_count; j++)
            add_span(busy, reading, stream, spans[j]);
        if (span_count == 0)
            deliver_held(busy, reading, stream);
    }
}

void gpu_busy_finish(struct gpu_busy *busy, struct reading *reading, const struct stream *stream)
{
    deliver_held(busy, reading, stream);
    free(busy->log.stamps);
}
