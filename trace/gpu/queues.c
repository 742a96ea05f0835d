/* Feeds each queue's clock_fit, and then names the queues. It pairs no marks but those of labels.
 */
#include "trace/gpu/queues.h"

#include "format/apis.h"
#include "format/results_run.h"
#include "trace/catalog/definitions.h"
#include "trace/catalog/names.h"

#include <inttypes.h>
#include <stdio.h>

bool queue_add(struct stream *stream, struct error_log *errors)
{
    stream->source->has_queues = true;
    stream->queue = calloc(1, sizeof *stream->queue);
    return check_memory(errors, stream->queue);
}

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
                                       .driver = name_text(stream->source, record.driver, ""),
                                       .pci = name_text(stream->source, record.pci, NULL)};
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

void queue_prepass_record(struct queue_prepass *prepass, const struct stream *stream,
                          struct record *record)
{
    struct queue_dependency_record wait;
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
    case RECORD_QUEUE_RESULTS_RUN: {
        struct results_run run;
        results_run_open(&run, record);
        for (struct record results; results_run_next(&run, &results);)
            add_results(prepass, stream, &results);
        break;
    }
    case RECORD_QUEUE_DEPENDENCY:
        if (queue_dependency_record_get(&record->fields, &wait))
            flows_note_wait(
                prepass->flows,
                (struct submit_key){stream->source, wait.other_queue, wait.other_submit},
                stream->queue);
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

struct queue_name {
    struct map_entry entry; /* by process and text */
    uint32_t uses;
};

/* The second queue with a name becomes "NAME #2", unless that is taken too. */
static void number_queue(struct error_log *errors, struct map *names, struct queue_entry *queue)
{
    const struct trace_process *process = queue->info.process;
    const char *plain = queue->info.name;
    struct queue_name *first =
        map_get_or_fail(names, process, text_hash(plain), sizeof *first, errors);
    for (struct queue_name *name = first; name && name->uses++ > 0;) {
        first->uses += name != first;
        char *numbered;
        if (!check_memory(errors, asprintf(&numbered, "%s #%" PRIu32, plain, first->uses) >= 0))
            return;
        free(queue->numbered_name);
        queue->info.name = queue->numbered_name = numbered;
        name = map_get_or_fail(names, process, text_hash(numbered), sizeof *name, errors);
    }
}

/* Orders queues by their creation. */
static int compare_queues(const void *left, const void *right)
{
    const struct stream *a = *(struct stream *const *)left;
    const struct stream *b = *(struct stream *const *)right;
    if (a->source->start_ns != b->source->start_ns)
        return COMPARE(a->source->start_ns, b->source->start_ns);
    if (a->source != b->source)
        return COMPARE(a->source->id, b->source->id);
    return a->queue->id != b->queue->id ? COMPARE(a->queue->id, b->queue->id)
                                        : COMPARE(a->first_offset, b->first_offset);
}

static void name_queues(const struct map *streams, struct error_log *errors)
{
    ARRAY(struct stream *) sorted = {0};
    for (MAP_EACH(stream, stream, streams)) {
        struct queue_entry *queue = stream->queue;
        if (!queue)
            continue;
        if (!queue->fit)
            queue->info =
                (struct trace_queue){.api = "unknown", .name = UNNAMED, .device = "", .driver = ""};
        queue->info.process = stream->source->process;
        if (queue->has_zones)
            check_memory(errors, array_push(&sorted, stream));
    }
    array_sort(&sorted, compare_queues);
    struct map names = {0};
    for (size_t i = 0; i < sorted.count; i++)
        number_queue(errors, &names, sorted.items[i]->queue);
    map_clear(&names);
    free(sorted.items);
}

struct queue_by_id {
    struct map_entry entry; /* by source and id */
    struct queue_entry *queue;
};

static void add_info(struct queue_entry *queue, const struct definition *definition,
                     struct error_log *errors)
{
    const struct queue_info_record *info = &definition->queue_info;
    const struct trace_argument argument = {
        name_text(definition_source(definition), (uint32_t)info->queue_and_key, UNNAMED),
        TRACE_DOUBLE, .double_value = info->value};
    check_memory(errors, array_push(&queue->arguments, argument));
    queue->info.arguments = queue->arguments.items;
    queue->info.argument_count = queue->arguments.count;
}

void queues_settle(const struct map *streams, const struct map *queue_infos,
                   struct error_log *errors)
{
    name_queues(streams, errors);
    struct map by_id = {0};
    for (MAP_EACH(stream, stream, streams)) {
        struct queue_by_id *found =
            stream->queue
                ? map_get_or_fail(&by_id, stream->source, stream->queue->id, sizeof *found, errors)
                : NULL;
        if (found)
            found->queue = stream->queue;
    }
    for (MAP_EACH(definition, each, queue_infos)) {
        const struct queue_by_id *found =
            map_find(&by_id, definition_source(each), each->queue_info.queue_and_key >> 32);
        if (found)
            add_info(found->queue, each, errors);
    }
    map_clear(&by_id);
}

void queues_free(const struct map *streams)
{
    for (MAP_EACH(stream, stream, streams)) {
        struct queue_entry *queue = stream->queue;
        if (!queue)
            continue;
        clock_fit_destroy(queue->fit);
        for (size_t i = 0; i < LABEL_SCOPES; i++)
            free(queue->labels[i].runs.items);
        free(queue->arguments.items);
        free(queue->numbered_name);
        free(queue);
    }
}
