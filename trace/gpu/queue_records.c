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
