/* Feeds each queue's clock_fit. It pairs no marks but those of labels. */
#include "trace/gpu/queue_prepass.h"

#include "format/apis.h"
#include "trace/catalog/names.h"

struct awaited_submit {
    struct map_entry entry; /* by stream and id */
    uint64_t ticks;
    struct result_counts counts;
};

static void describe_queue(const struct stream *stream, struct fields *in, struct error_log *errors)
{
    struct queue_entry *queue = stream->queue;
    struct queue_record record;
    if (!queue_record_get(in, &record))
        return;
    const char *name = name_text(stream->source, record.name, UNNAMED);
    if (queue->fit) {
        queue->info.name = name;
        return;
    }
    queue->id = record.id;
    queue->needs_flush = record.api == GPU_API_OPENGL;
    queue->info = (struct trace_queue){.api = api_name(record.api),
                                       .name = name,
                                       .device = name_text(stream->source, record.device, ""),
                                       .driver = name_text(stream->source, record.driver, "")};
    queue->fit = clock_fit_create(record.period_ns,
                                  record.valid_bits < 64 ? (unsigned)record.valid_bits : 64);
    if (!check_memory(errors, queue->fit) || record.api != GPU_API_OPENCL)
        return;
    /* One OpenCL event may be given several zones, and a runtime may time the commands that it runs
     * on the host by another clock than the GPU's. */
    clock_fit_expect_overlap(queue->fit);
    clock_fit_expect_second_clock(queue->fit);
}

static void add_sample(const struct stream *stream, struct fields *in, struct error_log *errors)
{
    struct queue_entry *queue = stream->queue;
    struct queue_clock_record record;
    if (!queue_clock_record_get(in, &record) || !queue->fit)
        return;
    const struct clock_sample sample = {
        record.device_ticks, window_of_fields(stream->source, record.earliest_ns, record.width_ns)};
    queue->info.calibrated = true;
    check_memory(errors, clock_fit_add_sample(queue->fit, sample));
}

void queue_prepass_gap(const struct stream *stream)
{
    for (size_t i = 0; i < LABEL_SCOPES && stream->queue; i++)
        open_labels_forget(&stream->queue->labels[i]);
}

static void pair_labels(struct error_log *errors, struct queue_entry *queue, struct fields marks)
{
    for (struct gpu_mark mark; mark_get(&marks, &mark);) {
        if (!is_label_scope(mark.scope))
            continue;
        struct open_labels *labels = &queue->labels[mark.scope - SCOPE_LABEL];
        if (mark.op == MARK_BEGIN)
            check_memory(errors, open_labels_begin(labels));
        else if (mark.op == MARK_END)
            open_labels_end(labels);
    }
}

static void add_submit(struct queue_prepass *prepass, const struct stream *stream,
                       struct record *record)
{
    struct error_log *errors = prepass->errors;
    struct decoded_submit fields;
    if (!submit_get(&record->fields, &fields)) {
        queue_prepass_gap(stream);
        return;
    }
    if (fields.has_labels)
        pair_labels(errors, stream->queue, fields.marks);
    stream->queue->has_zones |= fields.has_begins;
    if (fields.counts.stamps == 0 || !check_limit(errors, map_count(&prepass->submits),
                                                  MAX_PENDING_SUBMITS, "submits in flight"))
        return;
    struct awaited_submit *submit =
        map_get_or_fail(&prepass->submits, stream, fields.id, sizeof *submit, errors);
    if (!submit)
        return;
    submit->ticks = record->ticks;
    submit->counts = fields.counts;
}

static void add_results(struct queue_prepass *prepass, const struct stream *stream,
                        struct record *record)
{
    struct error_log *errors = prepass->errors;
    struct clock_fit *fit = stream->queue->fit;
    struct queue_results_record results;
    queue_results_record_get(&record->fields, &results);
    struct awaited_submit *submit = map_find(&prepass->submits, stream, results.submit);
    if (!submit)
        return;
    if (fit && results_decode(&results, &record->fields, submit->counts, &prepass->stamps,
                              errors) == LOSS_NONE) {
        struct time_window when = submit_window(stream->source, submit->ticks, record->ticks);
        check_memory(errors, clock_fit_add_submit(fit, prepass->stamps.stamps.items,
                                                  submit->counts.stamps, when));
    }
    map_remove(&prepass->submits, submit);
}

static void add_dependency(struct flows *flows, const struct stream *stream, struct fields *in)
{
    struct queue_dependency_record record;
    if (queue_dependency_record_get(in, &record))
        flows_note_wait(
            flows, (struct submit_key){stream->source, record.other_queue, record.other_submit},
            stream->queue);
}

void queue_prepass_record(struct queue_prepass *prepass, const struct stream *stream,
                          struct record *record)
{
    switch (record->type) {
    case RECORD_QUEUE:
        describe_queue(stream, &record->fields, prepass->errors);
        break;
    case RECORD_QUEUE_CLOCK:
        add_sample(stream, &record->fields, prepass->errors);
        break;
    case RECORD_QUEUE_SUBMIT:
        add_submit(prepass, stream, record);
        break;
    case RECORD_QUEUE_RESULTS:
        add_results(prepass, stream, record);
        break;
    case RECORD_QUEUE_DEPENDENCY:
        add_dependency(prepass->flows, stream, &record->fields);
        break;
    default:
        break;
    }
}

void queue_prepass_finish(struct queue_prepass *prepass, const struct map *streams)
{
    struct error_log *errors = prepass->errors;
    map_clear(&prepass->submits);
    stamp_buffer_free(&prepass->stamps);
    for (MAP_EACH(stream, stream, streams)) {
        if (stream->queue && stream->queue->fit && !errors->failed)
            check_memory(errors, clock_fit_finish(stream->queue->fit));
    }
}
