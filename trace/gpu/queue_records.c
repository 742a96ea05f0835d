/* The tails of a queue's records. */
#include "trace/gpu/queue_records.h"

bool submit_get(struct fields *in, struct decoded_submit *submit)
{
    struct queue_submit_record record;
    queue_submit_record_get(in, &record);
    struct fields marks = get_bytes(in, record.marks_size);
    *submit = (struct decoded_submit){record.submit, record.tid, .marks = marks};
    for (struct gpu_mark mark; mark_get(&marks, &mark);) {
        submit->has_begins |= mark.op == MARK_BEGIN;
        submit->has_labels |= is_label_scope(mark.scope);
        if (mark.stamp == STAMP_OWN && mark.op == MARK_VALUE)
            submit->counts.values++;
        else if (mark.stamp == STAMP_OWN)
            submit->counts.stamps++;
    }
    bool needs_results = submit->counts.stamps || submit->counts.values;
    return !in->overrun && !marks.overrun && (submit->id != 0 || !needs_results);
}

void stamp_buffer_free(const struct stamp_buffer *buffer)
{
    free(buffer->stamps.items);
    free(buffer->values.items);
    free(buffer->times.items);
}

uint8_t results_decode(const struct queue_results_record *record, struct fields *in,
                       struct result_counts counts, struct stamp_buffer *buffer,
                       struct error_log *errors)
{
    if (record->cause != LOSS_NONE)
        return loss_cause_of_field(record->cause);
    if (!check_memory(errors, array_fit(&buffer->stamps, counts.stamps) &&
                                  array_fit(&buffer->times, counts.stamps) &&
                                  array_fit(&buffer->values, counts.values)))
        return LOSS_OUT_OF_MEMORY;
    return results_get(in, buffer->stamps.items, counts.stamps, buffer->values.items, counts.values)
               ? LOSS_NONE
               : LOSS_DAMAGED;
}

struct time_window submit_window(const struct source *source, uint64_t submit_ticks,
                                 uint64_t results_ticks)
{
    if (results_ticks < submit_ticks)
        results_ticks = submit_ticks;
    return (struct time_window){
        source_ns(source, submit_ticks) - source_error_ns(source, submit_ticks),
        source_ns(source, results_ticks) + source_error_ns(source, results_ticks),
    };
}

static bool fitted_times_get(struct fields *in, const struct source *source,
                             struct fitted_time *times, size_t count)
{
    int64_t ns = source->shift_ns;
    struct fitted_stamp stamp;
    for (size_t i = 0; i < count && fitted_stamp_get(in, &stamp); i++) {
        ns = clamp_offset_ns(ns + clamp_offset_ns(stamp.ns));
        times[i] = (struct fitted_time){ns, stamp.error_ns};
    }
    return !in->overrun;
}

uint8_t *fitted_times_put(uint8_t *out, const struct source *source,
                          const struct stamp_buffer *buffer, size_t count)
{
    int64_t last_ns = source->shift_ns;
    for (const struct fitted_time *time = buffer->times.items; time < buffer->times.items + count;
         time++) {
        out = fitted_stamp_put(out, &(struct fitted_stamp){time->ns - last_ns, time->error_ns});
        last_ns = time->ns;
    }
    return out;
}

void results_fit(const struct stream *stream, struct fields rest, size_t count,
                 uint64_t submit_ticks, uint64_t results_ticks, struct stamp_buffer *buffer)
{
    const struct source *source = stream->source;
    struct fitted_time *times = buffer->times.items;
    if (fields_left(&rest) && fitted_times_get(&rest, source, times, count))
        return;
    clock_fit_apply(stream->queue->fit, buffer->stamps.items, count,
                    submit_window(source, submit_ticks, results_ticks), times);
    /* The CPU zones beside these are off by the host's error. */
    const int64_t host_error_ns =
        later(source_error_ns(source, submit_ticks), source_error_ns(source, results_ticks));
    for (size_t i = 0; i < count; i++)
        if (times[i].error_ns >= 0)
            times[i].error_ns = clamp_ns(times[i].error_ns) + host_error_ns;
}
