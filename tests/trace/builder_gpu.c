/* The builder's queues: marks, submits and results. */
#include "tests/trace/builder_state.h"

#define GPU_CLOCK_OFFSET 7000000000000u

struct builder_stream *builder_queue(struct builder_source *source, enum gpu_api api,
                                     const char *name)
{
    struct builder_stream *queue = builder_bare_stream(source, STREAM_QUEUE, 0);
    byte_array fields = encode_uints((uint64_t[]){queue->header.stream, api}, 2);
    append_uint(&fields, builder_name(source, name));
    append_uint(&fields, builder_name(source, "device"));
    append_uint(&fields, builder_name(source, "driver"));
    append(&fields, &(double){1}, sizeof(double));
    append_uint(&fields, 64);
    put_record(queue, source->definitions->last_ns, RECORD_QUEUE, &fields);
    return queue;
}

static struct results *unsubmitted_results(struct builder_stream *queue)
{
    if (!queue->unsubmitted)
        queue->unsubmitted = allocate(sizeof *queue->unsubmitted);
    return queue->unsubmitted;
}

static void add_result(struct results *results, const struct builder_mark *mark)
{
    if (mark->op == MARK_VALUE) {
        results->value_count++;
        append_uint(&results->values, (uint64_t)mark->result);
        return;
    }
    uint64_t stamp = (uint64_t)mark->result + GPU_CLOCK_OFFSET;
    results->stamp_count++;
    append_int(&results->stamps, (int64_t)(stamp - results->last_stamp));
    results->last_stamp = stamp;
}

static void append_typed_value(byte_array *fields, struct builder_source *source,
                               const struct trace_argument *argument)
{
    if (argument->type == TRACE_STRING) {
        append_uint(fields, VALUE_NAME);
        append_uint(fields, builder_name(source, argument->string_value));
    } else if (argument->type == TRACE_DOUBLE) {
        append_uint(fields, VALUE_DOUBLE);
        append(fields, &argument->double_value, sizeof(double));
    } else if (argument->type == TRACE_INT) {
        append_uint(fields, VALUE_INT);
        append_int(fields, argument->signed_value);
    } else {
        append_uint(fields, VALUE_UINT);
        append_uint(fields, argument->unsigned_value);
    }
}

void builder_mark(struct builder_stream *queue, struct builder_mark mark)
{
    byte_array fields = {0};
    bool is_typed = false;
    for (size_t i = 0; i < mark.argument_count; i++)
        is_typed |= mark.arguments[i].type != TRACE_UINT;
    if (mark.stamp == STAMP_OWN)
        add_result(unsubmitted_results(queue), &mark);
    if (mark.stamp == STAMP_LOST)
        append_uint(&fields, mark.cause);
    if (mark.op != MARK_END)
        append_uint(&fields, builder_name(queue->source, mark.name));
    if (mark.op == MARK_BEGIN) {
        append_uint(&fields, mark.site ? builder_site(queue->source, mark.site) : 0);
        append_uint(&fields, mark.record_tid);
        append(&fields, &mark.record_ns, sizeof mark.record_ns);
    }
    if (mark.op == MARK_BEGIN || mark.stamp == STAMP_GIVEN) {
        append_uint(&fields, mark.argument_count);
        for (size_t i = 0; i < mark.argument_count; i++) {
            append_uint(&fields, builder_name(queue->source, mark.arguments[i].key));
            if (is_typed)
                append_typed_value(&fields, queue->source, &mark.arguments[i]);
            else
                append_uint(&fields, mark.arguments[i].unsigned_value);
        }
    }
    require(fields.count <= UINT8_MAX, "a mark is too large");
    unsigned first = mark.op | mark.stamp << MARK_STAMP_SHIFT |
                     (mark.approximate ? MARK_APPROXIMATE : 0) | (is_typed ? MARK_TYPED : 0);
    append(&queue->marks, (uint8_t[]){(uint8_t)first, (uint8_t)mark.scope, (uint8_t)fields.count},
           3);
    append(&queue->marks, fields.items, fields.count);
    free(fields.items);
}

void builder_gpu_begin(struct builder_stream *queue, enum mark_scope scope, const char *name,
                       int64_t ns)
{
    builder_mark(queue, (struct builder_mark){MARK_BEGIN, scope, name, .result = ns});
}

void builder_gpu_end(struct builder_stream *queue, enum mark_scope scope, int64_t ns)
{
    builder_mark(queue, (struct builder_mark){MARK_END, scope, .result = ns});
}

void builder_gpu_zone(struct builder_stream *queue, enum mark_scope scope, const char *name,
                      int64_t start_ns, int64_t end_ns)
{
    builder_gpu_begin(queue, scope, name, start_ns);
    builder_gpu_end(queue, scope, end_ns);
}

static void sample_queue_clock(struct builder_stream *queue, int64_t ns)
{
    if (ns <= queue->sampled_ns)
        return;
    queue->sampled_ns = ns;
    BUILDER_UINTS(queue, ns, RECORD_QUEUE_CLOCK, (uint64_t)ns + GPU_CLOCK_OFFSET, (uint64_t)ns, 0);
}

static void put_marks(struct builder_stream *queue, uint64_t submit, uint32_t tid, int64_t ns)
{
    byte_array fields = encode_uints((uint64_t[]){submit, tid, queue->marks.count}, 3);
    append(&fields, queue->marks.items, queue->marks.count);
    put_record(queue, ns, RECORD_QUEUE_SUBMIT, &fields);
    queue->marks.count = 0;
}

uint64_t builder_submit(struct builder_stream *queue, uint32_t tid, int64_t ns)
{
    struct results *results = unsubmitted_results(queue);
    results->submit = ++queue->submits;
    queue->unsubmitted = NULL;
    DL_APPEND(queue->pending, results);
    sample_queue_clock(queue, ns);
    put_marks(queue, results->submit, tid, ns);
    return results->submit;
}

void builder_between_submits(struct builder_stream *queue)
{
    put_marks(queue, 0, 0, queue->last_ns);
}

void builder_dependency(struct builder_stream *queue, uint64_t submit,
                        const struct builder_stream *other_queue, uint64_t other_submit)
{
    BUILDER_UINTS(queue, queue->last_ns, RECORD_QUEUE_DEPENDENCY, submit,
                  other_queue->header.stream, other_submit);
}

void builder_results(struct builder_stream *queue, uint64_t submit, int64_t ns)
{
    struct results *results;
    DL_SEARCH_SCALAR(queue->pending, results, submit, submit);
    require(results, "no such submit is pending");
    byte_array fields = encode_uints((uint64_t[]){submit, LOSS_NONE, results->stamp_count}, 3);
    append(&fields, results->stamps.items, results->stamps.count);
    append_uint(&fields, results->value_count);
    append(&fields, results->values.items, results->values.count);
    put_record(queue, ns, RECORD_QUEUE_RESULTS, &fields);
    sample_queue_clock(queue, ns);
    DL_DELETE(queue->pending, results);
    free_results(results);
}

void builder_results_lost(struct builder_stream *queue, uint64_t submit, int64_t ns, unsigned cause)
{
    BUILDER_UINTS(queue, ns, RECORD_QUEUE_RESULTS, submit, cause, 0, 0);
}
