/* Feeds each queue's clock_fit. It pairs no marks but those of labels. */
#include "trace/queue_survey.h"

#include "format/apis.h"
#include "format/losses.h"
#include "trace/flows.h"
#include "trace/names.h"

struct surveyed_submit {
    struct map_entry entry; /* by stream and id */
    uint64_t ticks;
    struct result_counts counts;
};

static void describe_queue(struct trace *trace, const struct stream *stream, struct fields *in)
{
    struct queue *queue = stream->queue;
    uint64_t id = get_uint(in);
    uint64_t api = get_uint(in);
    struct trace_queue track = {.api = api_name(api)};
    track.name = name_text(trace, stream->source, get_uint(in), UNNAMED);
    track.device = name_text(trace, stream->source, get_uint(in), "");
    track.driver = name_text(trace, stream->source, get_uint(in), "");
    double period_ns = get_double(in);
    uint64_t valid_bits = get_uint(in);
    if (in->overrun)
        return;
    if (queue->fit) {
        queue->track.name = track.name;
        return;
    }
    queue->id = id;
    queue->holds_back = api == GPU_API_OPENGL;
    queue->track = track;
    queue->fit = clock_fit_create(period_ns, valid_bits < 64 ? (unsigned)valid_bits : 64);
    if (!check_memory(&trace->report, queue->fit) || api != GPU_API_OPENCL)
        return;
    /* One OpenCL event may be given several zones, and a runtime may time the commands that it runs
     * on the host by another clock than the GPU's. */
    clock_fit_expect_overlap(queue->fit);
    clock_fit_expect_second_clock(queue->fit);
}

static void add_sample(struct trace *trace, const struct stream *stream, struct fields *in)
{
    struct queue *queue = stream->queue;
    struct clock_sample sample = {.ticks = get_uint(in)};
    sample.when = get_window(stream->source, in);
    if (in->overrun || !queue->fit)
        return;
    queue->track.calibrated = true;
    check_memory(&trace->report, clock_fit_add_sample(queue->fit, sample));
}

void queue_survey_gap(const struct stream *stream)
{
    for (size_t i = 0; i < LABEL_SCOPES && stream->queue; i++)
        open_labels_forget(&stream->queue->labels[i]);
}

static void pair_labels(struct report *report, struct queue *queue, struct fields marks)
{
    for (struct mark mark; get_mark(&marks, &mark);) {
        if (!is_label_scope(mark.scope))
            continue;
        struct open_labels *labels = &queue->labels[mark.scope - SCOPE_LABEL];
        if (mark.op == MARK_BEGIN)
            check_memory(report, open_labels_begin(labels));
        else if (mark.op == MARK_END)
            open_labels_end(labels);
    }
}

static void add_submit(struct queue_survey *survey, const struct stream *stream,
                       struct record *record)
{
    struct report *report = &survey->trace->report;
    struct submit_record fields;
    if (!get_submit(&record->fields, &fields)) {
        queue_survey_gap(stream);
        return;
    }
    if (fields.has_labels)
        pair_labels(report, stream->queue, fields.marks);
    stream->queue->has_zones |= fields.has_begins;
    if (fields.counts.stamps == 0 ||
        !check_limit(report, map_count(&survey->submits), MAX_PENDING_SUBMITS, "submits in flight"))
        return;
    struct surveyed_submit *submit =
        map_get(&survey->submits, stream, fields.id, sizeof *submit, report);
    if (!submit)
        return;
    submit->ticks = record->ticks;
    submit->counts = fields.counts;
}

static void add_results(struct queue_survey *survey, const struct stream *stream,
                        struct record *record)
{
    struct report *report = &survey->trace->report;
    struct clock_fit *fit = stream->queue->fit;
    struct surveyed_submit *submit = map_find(&survey->submits, stream, get_uint(&record->fields));
    if (!submit)
        return;
    if (fit && get_results(&record->fields, submit->counts, &survey->stamps, report) == LOSS_NONE) {
        struct time_window when = submit_window(stream->source, submit->ticks, record->ticks);
        check_memory(report, clock_fit_add_submit(fit, survey->stamps.stamps.items,
                                                  submit->counts.stamps, when));
    }
    map_remove(&survey->submits, submit);
}

static void add_dependency(struct trace *trace, const struct stream *stream, struct fields *in)
{
    get_uint(in);
    struct submit_name work = get_submit_name(stream->source, in);
    if (!in->overrun)
        flows_note_wait(trace, work, stream->queue);
}

void queue_survey_record(struct queue_survey *survey, const struct stream *stream,
                         struct record *record)
{
    switch (record->type) {
    case RECORD_QUEUE:
        describe_queue(survey->trace, stream, &record->fields);
        break;
    case RECORD_QUEUE_CLOCK:
        add_sample(survey->trace, stream, &record->fields);
        break;
    case RECORD_QUEUE_SUBMIT:
        add_submit(survey, stream, record);
        break;
    case RECORD_QUEUE_RESULTS:
        add_results(survey, stream, record);
        break;
    case RECORD_QUEUE_DEPENDENCY:
        add_dependency(survey->trace, stream, &record->fields);
        break;
    default:
        break;
    }
}

void queue_survey_finish(struct queue_survey *survey)
{
    struct trace *trace = survey->trace;
    map_clear(&survey->submits);
    stamp_buffer_free(&survey->stamps);
    for (MAP_EACH(stream, stream, &trace->streams)) {
        if (stream->queue && stream->queue->fit && !trace->report.failed)
            check_memory(&trace->report, clock_fit_finish(stream->queue->fit));
    }
}
