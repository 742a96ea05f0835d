/* The fields of a queue's records. */
#include "trace/queue_records.h"

#include "trace/losses.h"

static void get_begin(struct fields *in, struct mark *mark)
{
    mark->name = get_uint(in);
    mark->site = get_uint(in);
    mark->tid = (uint32_t)get_uint(in);
    mark->ticks = get_fixed(in);
    uint64_t count = get_uint(in);
    in->overrun |= count > MAX_GPU_ARGUMENTS;
    mark->argument_count = (size_t)count;
    mark->arguments = *in;
    for (uint64_t i = 0; i < 2 * count && !in->overrun; i++)
        get_uint(in);
}

bool get_mark(struct fields *marks, struct mark *mark)
{
    if (fields_left(marks) == 0)
        return false;
    struct fields header = get_bytes(marks, MARK_HEADER_SIZE);
    if (header.overrun)
        return false;
    *mark = (struct mark){
        .op = header.next[0] & MARK_OP_MASK,
        .stamp = header.next[0] >> MARK_STAMP_SHIFT & MARK_STAMP_MASK,
        .approximate = header.next[0] & MARK_APPROXIMATE,
        .scope = header.next[1],
    };
    struct fields in = get_bytes(marks, header.next[2]);
    if (mark->stamp == STAMP_LOST)
        mark->cause = loss_cause_of(get_uint(&in));
    if (mark->op == MARK_BEGIN && mark->stamp != STAMP_HIDDEN)
        get_begin(&in, mark);
    else if (mark->op != MARK_END && fields_left(&in))
        mark->name = get_uint(&in);
    marks->overrun |= in.overrun || mark->stamp > STAMP_HIDDEN;
    return !marks->overrun;
}

bool get_submit(struct fields *in, struct submit_record *submit)
{
    *submit = (struct submit_record){.id = get_uint(in)};
    submit->tid = (uint32_t)get_uint(in);
    struct fields marks = submit->marks = get_bytes(in, get_uint(in));
    for (struct mark mark; get_mark(&marks, &mark);) {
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

uint8_t get_results(struct fields *in, struct result_counts counts, struct stamp_buffer *buffer,
                    struct report *report)
{
    uint64_t cause = get_uint(in);
    if (cause != LOSS_NONE)
        return loss_cause_of(cause);
    if (!check_memory(report, array_fit(&buffer->stamps, counts.stamps) &&
                                  array_fit(&buffer->times, counts.stamps) &&
                                  array_fit(&buffer->values, counts.values)))
        return LOSS_OUT_OF_MEMORY;

    if (get_uint(in) != counts.stamps)
        return LOSS_DAMAGED;
    uint64_t stamp = 0;
    for (size_t i = 0; i < counts.stamps; i++)
        buffer->stamps.items[i] = stamp += (uint64_t)get_int(in);
    if (get_uint(in) != counts.values)
        return LOSS_DAMAGED;
    for (size_t i = 0; i < counts.values; i++)
        buffer->values.items[i] = get_uint(in);
    return in->overrun ? LOSS_DAMAGED : LOSS_NONE;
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
