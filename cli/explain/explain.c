/* Chooses the process and the windows of time that `explain` judges, and heads each verdict. */
#include "cli/explain/explain.h"

#include "analysis/gpu_time.h"
#include "analysis/survey.h"
#include "analysis/thread_time.h"
#include "cli/explain/endings.h"
#include "cli/explain/verdicts.h"
#include "cli/explain/wording.h"

#include <string.h>

struct inquiry {
    struct input *input;
    struct explain_options options;
    struct outline outline;
    struct frame_survey survey;
    struct cpu_evidence evidence;
    ARRAY(struct finding) findings; /* the run's first */
    struct explanation *explanation;
};

#define NOTE(explanation, ...) \
    ARRAY_APPEND((explanation)->notes, (struct note){WORDS((explanation)->texts, __VA_ARGS__)})

/* Makes a verdict of each finding, with no scope or heading yet. */
static bool weigh_evidence(struct inquiry *inquiry)
{
    struct cpu_evidence *evidence = &inquiry->evidence;
    /* The run's comes last, since its window may span the others. */
    for (size_t i = inquiry->findings.count; i-- > 0;)
        finding_prepare(&inquiry->findings.items[i], evidence);
    evidence_sort(evidence);
    if (!input_read_both(inquiry->input, &cpu_evidence_visitor, &cpu_evidence_visitor, evidence))
        return false;
    for (size_t i = 0; i < inquiry->findings.count; i++) {
        finding_complete(&inquiry->findings.items[i], evidence);
        const struct wording wording = {&inquiry->findings.items[i], evidence->model,
                                        inquiry->explanation->texts};
        ARRAY_APPEND(inquiry->explanation->verdicts, verdict_of(&wording));
    }
    return true;
}

static const struct frame_row *sample_nearest(const struct frame_rows *samples, int64_t ns)
{
    const struct frame_row *best = samples->items;
    for (size_t i = 1; i < samples->count; i++)
        if (llabs(samples->items[i].duration_ns - ns) < llabs(best->duration_ns - ns))
            best = &samples->items[i];
    return best;
}

/* Leaves out those of other scenes, so that the medians are of frames like the typical one. */
static void keep_alike(struct frame_rows *samples, int64_t ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < samples->count; i++)
        if (llabs(samples->items[i].duration_ns - ns) <= ns / 4)
            samples->items[kept++] = samples->items[i];
    samples->count = kept;
}

/* The run has the cause of most of its ordinary frames, or none. */
static void head_run(const struct frame_survey *survey, int64_t median_ns,
                     struct explanation *explanation)
{
    struct dictionary *texts = explanation->texts;
    struct verdict *run = explanation->verdicts.items;
    run->scope = "run";
    run->heading = WORDS(texts, "The typical frame took %s", time_text(median_ns).text);
    if (llabs(run->duration_ns - median_ns) > median_ns / 4)
        run->reason = WORDS(texts, "The commonest verdict is of frames of about %s. %s",
                            time_text(run->duration_ns).text, run->reason);
    run->duration_ns = median_ns;
    run->gpu_busy_ns = least_of(run->gpu_busy_ns, median_ns);
    uint64_t all = 0;
    enum cause second = run->cause;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const uint64_t count = survey->causes[cause].ordinary_count;
        all += count;
        if (cause != run->cause &&
            count > (second == run->cause ? 0 : survey->causes[second].ordinary_count))
            second = cause;
    }
    const uint64_t alike = survey->causes[run->cause].ordinary_count;
    if (alike == all)
        return;
    const bool is_minority = 2 * alike < all && run->cause != CAUSE_UNCLEAR;
    run->reason = WORDS(
        texts, "%s %s holds for %s%s of the %s ordinary frames; the next verdict, %s, for %s.",
        run->reason, is_minority ? "But that" : "That", is_minority ? "only " : "",
        count_text(alike).text, count_text(all).text, cause_title(second),
        count_text(survey->causes[second].ordinary_count).text);
    if (is_minority) {
        verdict_set_cause(run, CAUSE_UNCLEAR);
        run->culprit = NULL;
    }
}

static void head_frame(struct verdict *verdict, struct dictionary *texts)
{
    verdict->scope = "frame";
    verdict->heading = WORDS(texts, "Frame %" PRIu64 " took %s", verdict->frame,
                             time_text(verdict->duration_ns).text);
    if (verdict->typical_ns > 0)
        verdict->heading = WORDS(texts, "%s, %.1f times the typical %s", verdict->heading,
                                 (double)verdict->duration_ns / (double)verdict->typical_ns,
                                 time_text(verdict->typical_ns).text);
}

static int compare_hitches(const void *left, const void *right)
{
    const struct hitch_group *a = left;
    const struct hitch_group *b = right;
    const int order = COMPARE(b->excess_ns, a->excess_ns);
    return order ? order : strcmp(a->cause, b->cause);
}

static void group_hitches(const struct frame_survey *survey, struct explanation *explanation)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct cause_survey *of = &survey->causes[cause];
        if (of->worst.count)
            ARRAY_APPEND(
                explanation->hitches,
                ((struct hitch_group){cause_key(cause), of->sums.hitch_count, of->excess_ns,
                                      of->worst.items->frame, of->worst.items->duration_ns}));
    }
    if (explanation->hitches.count)
        qsort(explanation->hitches.items, explanation->hitches.count, sizeof(struct hitch_group),
              compare_hitches);
}

static void note_series(struct inquiry *inquiry)
{
    struct explanation *explanation = inquiry->explanation;
    const struct model *model = &inquiry->outline.model;
    const struct frame_row *start_up = &inquiry->survey.start_up;
    if (start_up->is_start_up && inquiry->options.frame != 1)
        NOTE(explanation, "Frame 1 holds the start-up (%s) and is left out; --frame 1 judges it.",
             time_text(start_up->duration_ns).text);
    size_t others = 0;
    for (size_t i = 0; i < model->series.count; i++)
        others += model->series.items[i].count > 1 && i != explanation->series_index &&
                  model->series.items[i].process == explanation->typical.process;
    if (others)
        NOTE(explanation,
             "These are the frames of '%s'. The process has %zu more series; --series "
             "chooses one.",
             explanation->series, others);
    if (explanation->frame_count == 1)
        NOTE(explanation, "One frame has nothing to be compared with; --frame N judges one against "
                          "its neighbours.");
}

static void judge_whole(struct model *model, struct frame_row *row)
{
    row->account = account_of(model, &row->window);
    row->actual = row->account.followed;
    row->cause = cause_of(&row->actual, NULL, (struct pace){0});
    /* However long it took to start, a run whose GPU mostly hung is about that. */
    if (row->actual.ns[PART_UNFINISHED] > row->actual.ns[PART_GPU_BUSY])
        row->cause = CAUSE_IN_FLIGHT;
}

/* A frame that hangs never ends, and so has no row. */
static bool add_hung_frame(struct inquiry *inquiry, int64_t median_ns)
{
    struct model *model = &inquiry->outline.model;
    struct frame_row row = {.typical_ns = NO_TIME, .window = inquiry->survey.last.window};
    const struct trace_process *process = row.window.process;
    row.window.start_ns = row.window.end_ns;
    row.window.end_ns = process->end_ns;
    if (input_selection(inquiry->input)->to_ns < process->end_ns ||
        (row.window.end_ns - row.window.start_ns) / 2 <= median_ns ||
        (process->stopped_cleanly && !process_unfinished_queue(model, process)))
        return false;
    judge_whole(model, &row);
    ARRAY_APPEND(inquiry->findings, ((struct finding){.row = row}));
    return true;
}

static bool explain_frames(struct inquiry *inquiry, uint32_t series)
{
    struct explanation *explanation = inquiry->explanation;
    struct frame_survey *survey = &inquiry->survey;
    /* Of two frames, the one that is no start-up. */
    const int64_t median_ns = survey->sums.count == 2 && survey->start_up.is_start_up
                                  ? survey->sums.total_ns - survey->start_up.duration_ns
                                  : distribution_percentile(&survey->times, 50);
    struct frame_rows *samples = &survey->causes[frame_survey_commonest(survey)].samples;
    keep_alike(samples, sample_nearest(samples, median_ns)->duration_ns);
    const struct frame_row *example = sample_nearest(samples, median_ns);
    explanation->typical = (struct trace_frame){.process = example->window.process,
                                                .series = series,
                                                .name = example->series,
                                                .number = example->frame,
                                                .start_ns = example->window.start_ns,
                                                .end_ns = example->window.end_ns,
                                                .queue = ""};
    explanation->series = example->series;
    explanation->series_index = series;
    explanation->frame_count = survey->sums.count;
    explanation->hitch_count = survey->sums.hitch_count;
    group_hitches(survey, explanation);

    inquiry->evidence.process = example->window.process;
    ARRAY_APPEND(inquiry->findings, ((struct finding){*example, series, true, samples->items,
                                                      .sample_count = samples->count}));
    struct frame_rows judged = {0};
    if (inquiry->options.frame)
        ARRAY_APPEND(judged, survey->asked);
    else
        judged = frame_survey_worst(survey);
    for (size_t i = 0; i < judged.count; i++)
        ARRAY_APPEND(inquiry->findings,
                     ((struct finding){judged.items[i], series, .is_frame = true}));
    free(judged.items);
    const bool has_hung = add_hung_frame(inquiry, median_ns);
    if (!weigh_evidence(inquiry))
        return false;
    head_run(survey, median_ns, explanation);
    for (size_t i = 1; i < explanation->verdicts.count - has_hung; i++)
        head_frame(&explanation->verdicts.items[i], explanation->texts);
    if (has_hung) {
        struct verdict *end = &explanation->verdicts.items[explanation->verdicts.count - 1];
        end->scope = "end";
        end->heading = WORDS(explanation->texts, "No frame ended in the last %s",
                             time_text(end->duration_ns).text);
    }
    note_series(inquiry);
    return true;
}

/* The one with the most GPU time, else with the most CPU zones. */
static const struct trace_process *busiest_process(struct outline *outline)
{
    const struct process_outline *best = NULL;
    int64_t best_ns = NO_TIME;
    for (size_t i = 0; i < outline->processes.count; i++) {
        const struct process_outline *process = &outline->processes.items[i];
        if (!process->process)
            continue;
        const int64_t ns = process_busy_ns(&outline->model, process->process, 0, INT64_MAX);
        int order = best ? COMPARE(ns, best_ns) : 1;
        order = order ? order : COMPARE(process->zone_count, best->zone_count);
        order = order ? order : COMPARE(best->process->pid, process->process->pid);
        if (order > 0) {
            best = process;
            best_ns = ns;
        }
    }
    return best ? best->process : NULL;
}

/* Keeps the longest of the windows after the run's own. */
static void offer_gap(struct inquiry *inquiry, int64_t start_ns, int64_t end_ns)
{
    struct finding gap = *inquiry->findings.items;
    gap.row.window.start_ns = start_ns;
    gap.row.window.end_ns = end_ns;
    gap.row.duration_ns = end_ns - start_ns;
    size_t place = inquiry->findings.count;
    while (place > 1 && inquiry->findings.items[place - 1].row.duration_ns < gap.row.duration_ns)
        place--;
    if (end_ns <= start_ns || place > inquiry->options.worst)
        return;
    if (inquiry->findings.count <= inquiry->options.worst)
        ARRAY_APPEND(inquiry->findings, gap);
    struct finding *findings = inquiry->findings.items;
    memmove(findings + place + 1, findings + place,
            (inquiry->findings.count - place - 1) * sizeof gap);
    findings[place] = gap;
}

/* While work that never finished was in flight, the GPU is not known to have been idle. */
static void find_gaps(struct inquiry *inquiry, struct window run)
{
    struct model *model = &inquiry->outline.model;
    const struct queue_facts *stuck = process_unfinished_queue(model, run.process);
    const int64_t end_ns = stuck ? least_of(run.end_ns, stuck->unfinished_ns) : run.end_ns;
    struct place busy;
    for (struct cursor rows =
             ledger_across(&model->process_busy, run.process->index, run.start_ns, end_ns);
         cursor_next(&rows, &busy); run.start_ns = busy.end_ns)
        offer_gap(inquiry, run.start_ns, busy.ns);
    offer_gap(inquiry, run.start_ns, end_ns);
}

static void head_run_and_gaps(struct inquiry *inquiry)
{
    struct explanation *explanation = inquiry->explanation;
    struct dictionary *texts = explanation->texts;
    struct verdict *run = explanation->verdicts.items;
    const int64_t unfinished_ns = inquiry->findings.items->row.actual.ns[PART_UNFINISHED];
    run->scope = "run";
    run->heading = WORDS(texts, "The run took %s", time_text(run->duration_ns).text);
    if (run->gpu_busy_ns != NO_TIME && !unfinished_ns)
        run->heading = WORDS(texts, "%s, with the GPU idle for %s", run->heading,
                             time_text(run->duration_ns - run->gpu_busy_ns).text);
    if (run->gpu_busy_ns != NO_TIME)
        NOTE(explanation, "%s--step makes frames of a zone or call.",
             inquiry->evidence.skips_busy_time
                 ? "CPU zones and locks are listed with their time while the GPU was not seen to "
                   "work. "
                 : "");
    for (struct verdict *gap = run + 1; gap < run + explanation->verdicts.count; gap++) {
        gap->scope = "idle";
        gap->heading = WORDS(texts, "The GPU sat idle for %s, %s into the trace",
                             time_text(gap->duration_ns).text,
                             time_text(gap->start_ns - input_start_ns(inquiry->input)).text);
    }
}

static bool explain_idle_time(struct inquiry *inquiry)
{
    struct model *model = &inquiry->outline.model;
    const struct selection *selection = input_selection(inquiry->input);
    const struct trace_process *process = busiest_process(&inquiry->outline);
    if (!process)
        return true;
    const thread_key thread = leading_thread(model, process);
    const struct thread_facts *facts = model_thread(model, thread);
    struct window run = {process,
                         most_of(process->start_ns, selection->from_ns),
                         least_of(process->end_ns, selection->to_ns),
                         thread,
                         facts ? facts->queue : NO_QUEUE,
                         false};
    run.end_ns = most_of(run.start_ns, run.end_ns);
    ARRAY_APPEND(inquiry->findings,
                 ((struct finding){.row = {.typical_ns = NO_TIME, .window = run}}));
    if (process_busy_ns(model, process, 0, 0) != NO_TIME)
        find_gaps(inquiry, run);
    for (size_t i = 0; i < inquiry->findings.count; i++)
        judge_whole(model, &inquiry->findings.items[i].row);
    inquiry->evidence.process = process;
    inquiry->evidence.last_spans_all = true;
    /* A culprit on the CPU is sought in all of the time that gave the cause. */
    const enum cause cause = inquiry->findings.items->row.cause;
    inquiry->evidence.skips_busy_time =
        cause == CAUSE_GPU || cause == CAUSE_IN_FLIGHT || cause == CAUSE_UNCLEAR;
    if (!weigh_evidence(inquiry))
        return false;
    head_run_and_gaps(inquiry);
    return true;
}

static void note_limits(struct inquiry *inquiry)
{
    struct explanation *explanation = inquiry->explanation;
    struct outline *outline = &inquiry->outline;
    const struct trace_process *process = inquiry->evidence.process;
    explanation->pid = process->pid;
    explanation->process = process->name;

    size_t others = 0;
    for (size_t i = 0; i < outline->processes.count; i++)
        others += outline->processes.items[i].process && i != process->index;
    if (others)
        NOTE(explanation, "The trace has %zu more process%s; --pid chooses one.", others,
             others == 1 ? "" : "es");
    if (explanation->verdicts.items->gpu_busy_ns == NO_TIME)
        NOTE(explanation, "This process has no GPU work in the trace.");
    int64_t error_ns = 0;
    for (size_t i = 0; i < inquiry->findings.count; i++)
        error_ns = most_of(error_ns, inquiry->findings.items[i].gpu.error_ns);
    if (error_ns > explanation->verdicts.items->duration_ns / 10)
        NOTE(explanation, "GPU work may be misplaced by up to %s against the CPU's.",
             time_text(error_ns).text);
    const uint32_t queue = inquiry->findings.items->row.window.queue;
    if (queue != NO_QUEUE && outline->model.queues.items[queue].misses_drawing)
        NOTE(explanation,
             "This driver's timestamps miss most drawing, so its GPU times are too low.");
    else if (has_api(&outline->model, queue, "opengl") &&
             !outline->model.queues.items[queue].has_passes)
        NOTE(explanation, "With no passes in the trace, OpenGL's busy time may be too low.");
    uint64_t lost_count = outline->processes.items[process->index].lost_count;
    if (lost_count)
        NOTE(explanation, "The recording lost %s event%s, which the verdicts cannot count.",
             count_text(lost_count).text, plural(lost_count));
}

static bool inquire(struct inquiry *inquiry)
{
    struct frame_survey *survey = &inquiry->survey;
    struct model *model = &inquiry->outline.model;
    uint32_t series = INPUT_NO_SERIES;
    if (model->series.count == 1 && !input_selection(inquiry->input)->series)
        series = 0; /* which spares a reading */
    else if (model->frames.count && !input_main_series(inquiry->input, &series))
        return false;
    if (series != INPUT_NO_SERIES)
        frame_survey_make(model, series, survey);
    /* A lone start-up makes no series. */
    const bool has_frames = survey->causes[frame_survey_commonest(survey)].samples.count > 0;
    if (inquiry->options.frame && (!has_frames || !survey->asked.frame)) {
        say("there is no frame %" PRIu64 " to judge among the %" PRIu64 " that were read",
            inquiry->options.frame, has_frames ? survey->sums.count : 0);
        return false;
    }
    if (!(has_frames ? explain_frames(inquiry, series) : explain_idle_time(inquiry)))
        return false;
    outline_explain_endings(&inquiry->outline, inquiry->explanation);
    if (inquiry->evidence.process)
        note_limits(inquiry);
    if (has_frames && inquiry->options.take_frame)
        frames_each(model, series, inquiry->options.take_frame, inquiry->options.context);
    return true;
}

bool explanation_make(struct input *input, struct explain_options options,
                      struct explanation *explanation)
{
    *explanation = (struct explanation){.series_index = INPUT_NO_SERIES,
                                        .texts = allocated(calloc(1, sizeof *explanation->texts))};
    struct inquiry inquiry = {input, options, .explanation = explanation,
                              .survey = {options.worst, true, .asked_frame = options.frame}};
    inquiry.evidence.model = &inquiry.outline.model;
    const bool made =
        outline_read(input, explanation->texts, &inquiry.outline) && inquire(&inquiry);
    for (size_t i = 0; i < inquiry.findings.count; i++)
        finding_free(&inquiry.findings.items[i]);
    free(inquiry.findings.items);
    cpu_evidence_free(&inquiry.evidence);
    frame_survey_free(&inquiry.survey);
    outline_free(&inquiry.outline);
    return made;
}

void explanation_free(struct explanation *explanation)
{
    for (size_t i = 0; i < explanation->verdicts.count; i++) {
        free(explanation->verdicts.items[i].uses.items);
        free(explanation->verdicts.items[i].suspects.items);
        free(explanation->verdicts.items[i].chain.items);
    }
    free(explanation->verdicts.items);
    free(explanation->hitches.items);
    free(explanation->endings.items);
    free(explanation->leftovers.items);
    free(explanation->notes.items);
    dictionary_free(explanation->texts);
    free(explanation->texts);
}
