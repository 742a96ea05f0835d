/* Chooses the process and series that `explain` judges, and writes the headings and notes. */
#include "cli/explain/explain_input.h"

#include "analysis/verdict/run_findings.h"
#include "cli/explain/endings.h"
#include "cli/explain/shader_wording.h"
#include "cli/explain/side_wording.h"
#include "cli/explain/verdicts.h"

struct explainer {
    struct input *input;
    struct explain_options options;
    struct explain_reading reading;
    struct frame_summary summary;
    struct run_findings run;
    struct explanation *explanation;
};

#define NOTE(explanation, ...) \
    ARRAY_APPEND((explanation)->notes, WORDS(&(explanation)->texts, __VA_ARGS__))

/* Makes a verdict of each finding, with no scope or heading yet. */
static bool make_verdicts(struct explainer *explainer)
{
    struct run_findings *run = &explainer->run;
    if (!input_read_both(explainer->input, &cpu_profile_visitor, &cpu_profile_visitor,
                         &run->profile))
        return false;
    run_findings_complete(run);
    for (size_t i = 0; i < run->findings.count; i++) {
        const struct wording wording = {&run->findings.items[i], run->model,
                                        &explainer->reading.circumstances,
                                        &explainer->explanation->texts};
        ARRAY_APPEND(explainer->explanation->verdicts, verdict_of(&wording));
    }
    return true;
}

/* The run has the cause of most of its ordinary frames, or none. */
static void head_run(const struct frame_summary *summary, int64_t median_ns,
                     struct explanation *explanation)
{
    struct map *texts = &explanation->texts;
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
        const uint64_t count = summary->causes[cause].ordinary_count;
        all += count;
        if (cause != run->cause &&
            count > (second == run->cause ? 0 : summary->causes[second].ordinary_count))
            second = cause;
    }
    const uint64_t alike = summary->causes[run->cause].ordinary_count;
    if (alike == all)
        return;
    const bool is_minority = 2 * alike < all && run->cause != CAUSE_UNCLEAR;
    run->reason = WORDS(
        texts, "%s %s holds for %s%s of the %s ordinary frames; the next verdict, %s, for %s.",
        run->reason, is_minority ? "But that" : "That", is_minority ? "only " : "",
        count_text(alike).text, count_text(all).text, cause_titles[second],
        count_text(summary->causes[second].ordinary_count).text);
    if (is_minority) {
        run->cause = CAUSE_UNCLEAR;
        run->cause_key = cause_keys[CAUSE_UNCLEAR];
        run->culprit = run->shader = run->shader_name = NULL;
        run->shader_count = NAN;
    }
}

static void head_frame(struct verdict *verdict, struct map *texts)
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
    const struct hitch_group *a = left, *b = right;
    const int order = COMPARE(b->excess_ns, a->excess_ns);
    return order ? order : strcmp(a->cause, b->cause);
}

static void group_hitches(const struct frame_summary *summary, struct explanation *explanation)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct cause_summary *of = &summary->causes[cause];
        if (of->worst.count)
            ARRAY_APPEND(
                explanation->hitches,
                ((struct hitch_group){cause_keys[cause], of->sums.hitch_count, of->excess_ns,
                                      of->worst.items->frame, of->worst.items->duration_ns}));
    }
    array_sort(&explanation->hitches, compare_hitches);
}

static void note_series(struct explainer *explainer, uint32_t series)
{
    struct explanation *explanation = explainer->explanation;
    const struct model *model = &explainer->reading.model;
    const struct frame_row *start_up = &explainer->summary.start_up;
    if (start_up->is_start_up && explainer->options.frame != 1)
        NOTE(explanation, "Frame 1 holds the start-up (%s) and is left out; --frame 1 judges it.",
             time_text(start_up->duration_ns).text);
    size_t others = 0;
    for (size_t i = 0; i < model->frames.series.count; i++)
        others += model->frames.series.items[i].count > 1 && i != series &&
                  model->frames.series.items[i].process == explainer->run.profile.process;
    if (others)
        NOTE(explanation,
             "These are the frames of '%s'. The process has %zu more series; --series "
             "chooses one.",
             explanation->series, others);
    if (explanation->frame_count == 1)
        NOTE(explanation, "One frame has nothing to be compared with; --frame N judges one against "
                          "its neighbours.");
}

static bool explain_frames(struct explainer *explainer, uint32_t series)
{
    struct explanation *explanation = explainer->explanation;
    struct frame_summary *summary = &explainer->summary;
    struct run_findings *run = &explainer->run;
    explainer->reading.circumstances.refreshes = summary->refreshes;
    run_findings_choose_frames(run, series, summary);
    const struct frame_row *typical = &run->findings.items->row;
    explanation->typical.number = typical->frame;
    explanation->typical.start_ns = typical->window.start_ns;
    explanation->typical.end_ns = typical->window.end_ns;
    explanation->series = typical->series;
    explanation->frame_count = summary->sums.count;
    explanation->hitch_count = summary->sums.hitch_count;
    group_hitches(summary, explanation);
    if (!make_verdicts(explainer))
        return false;
    head_run(summary, run->median_ns, explanation);
    for (size_t i = 1; i < explanation->verdicts.count - run->has_hung; i++)
        head_frame(&explanation->verdicts.items[i], &explanation->texts);
    if (run->has_hung) {
        struct verdict *end = &explanation->verdicts.items[explanation->verdicts.count - 1];
        end->scope = "end";
        end->heading = WORDS(&explanation->texts, "No frame ended in the last %s",
                             time_text(end->duration_ns).text);
    }
    note_series(explainer, series);
    return true;
}

/* The process with the most GPU time, else with the most CPU zones. */
static const struct trace_process *busiest_process(struct explain_reading *reading)
{
    const struct process_ending *best = NULL;
    int64_t best_ns = NO_TIME;
    for (ARRAY_EACH(process, reading->processes)) {
        if (!process->process)
            continue;
        struct gpu_time *gpu = &reading->model.gpu;
        const int64_t ns = process_uses_gpu(gpu, process->process)
                               ? process_busy_ns(gpu, process->process, 0, INT64_MAX)
                               : NO_TIME;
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

static int64_t paused_time_of(const struct explainer *explainer)
{
    const struct model *model = &explainer->reading.model;
    return paused_ns(&model->gpu.pauses, explainer->run.profile.process, model->cpu.from_ns,
                     model->cpu.to_ns);
}

static void head_run_and_gaps(struct explainer *explainer)
{
    struct explanation *explanation = explainer->explanation;
    struct map *texts = &explanation->texts;
    struct verdict *run = explanation->verdicts.items;
    const int64_t unfinished_ns = explainer->run.findings.items->row.actual.ns[USE_UNFINISHED];
    run->scope = "run";
    const bool was_paused = paused_time_of(explainer) > 0;
    run->heading = WORDS(texts, was_paused ? "The longest capture took %s" : "The run took %s",
                         time_text(run->duration_ns).text);
    if (run->gpu_busy_ns != NO_TIME && !unfinished_ns)
        run->heading = WORDS(texts, "%s, with the GPU idle for %s", run->heading,
                             time_text(run->duration_ns - run->gpu_busy_ns).text);
    if (run->gpu_busy_ns != NO_TIME)
        NOTE(explanation, "%s--step makes frames of a zone or call.",
             explainer->run.profile.skips_busy_time
                 ? "CPU zones and locks are listed with their time while the GPU was not seen to "
                   "work. "
                 : "");
    for (struct verdict *gap = run + 1; gap < run + explanation->verdicts.count; gap++) {
        gap->scope = "idle";
        gap->heading = WORDS(texts, "The GPU sat idle for %s, %s into the trace",
                             time_text(gap->duration_ns).text,
                             time_text(gap->start_ns - input_start_ns(explainer->input)).text);
    }
}

static bool explain_idle_time(struct explainer *explainer)
{
    const struct trace_process *process = busiest_process(&explainer->reading);
    if (!process)
        return true;
    run_findings_choose_idle_times(&explainer->run, process, explainer->options.worst);
    if (!make_verdicts(explainer))
        return false;
    head_run_and_gaps(explainer);
    return true;
}

static void note_limits(struct explainer *explainer)
{
    struct explanation *explanation = explainer->explanation;
    struct explain_reading *reading = &explainer->reading;
    const struct trace_process *process = explainer->run.profile.process;
    explanation->pid = process->pid;
    explanation->process = process->name;

    size_t others = 0;
    for (size_t i = 0; i < reading->processes.count; i++)
        others += reading->processes.items[i].process && i != process->index;
    if (others)
        NOTE(explanation, "The trace has %zu more process%s; --pid chooses one.", others,
             others == 1 ? "" : "es");
    explanation->paused_ns = paused_time_of(explainer);
    if (explanation->paused_ns)
        NOTE(explanation, "The recording was paused for %s, which counts in no figure.",
             time_text(explanation->paused_ns).text);
    if (explanation->verdicts.items->gpu_busy_ns == NO_TIME)
        NOTE(explanation, "This process has no GPU work in the trace.");
    int64_t error_ns = 0;
    for (size_t i = 0; i < explainer->run.findings.count; i++)
        error_ns = most_of(error_ns, explainer->run.findings.items[i].gpu.error_ns);
    if (error_ns > explanation->verdicts.items->duration_ns / 10)
        NOTE(explanation, "GPU work may be misplaced by up to %s against the CPU's.",
             time_text(error_ns).text);
    const uint32_t queue = explainer->run.findings.items->row.window.queue;
    if (queue != NO_QUEUE && reading->model.gpu.queues.items[queue].misses_drawing)
        NOTE(explanation,
             "This driver's timestamps miss most drawing, so its GPU times are too low.");
    else if (queue_has_api(&reading->model.gpu, queue, "opengl") &&
             !reading->model.gpu.queues.items[queue].has_passes)
        NOTE(explanation, "With no passes in the trace, OpenGL's busy time may be too low.");
    uint64_t lost_count = reading->processes.items[process->index].lost_count;
    if (lost_count)
        NOTE(explanation, "The recording lost %s event%s, which the verdicts cannot count.",
             count_text(lost_count).text, plural(lost_count));
}

static uint32_t series_named(const struct model *model, uint32_t pid, const char *name)
{
    for (ARRAY_EACH(series, model->frames.series))
        if (series->process && series->process->pid == pid && strcmp(series->name, name) == 0)
            return series->index;
    return INPUT_NO_SERIES;
}

static bool explain_model(struct explainer *explainer)
{
    struct frame_summary *summary = &explainer->summary;
    struct model *model = &explainer->reading.model;
    uint32_t series = INPUT_NO_SERIES;
    if (explainer->options.series)
        series = series_named(model, explainer->options.pid, explainer->options.series);
    else if (model->frames.series.count == 1 && !input_selection(explainer->input)->series)
        series = 0; /* which spares a reading */
    else if (model->frames.marks.count && !input_main_series(explainer->input, &series))
        return false;
    if (series != INPUT_NO_SERIES)
        frame_summary_make(model, series, summary);
    /* A lone start-up makes no series. */
    const bool has_frames = summary->causes[frame_summary_commonest(summary)].samples.count > 0;
    if (explainer->options.frame && (!has_frames || !summary->asked.frame)) {
        say("there is no frame %" PRIu64 " to judge among the %" PRIu64 " that were read%s",
            explainer->options.frame, has_frames ? summary->sums.count : 0,
            model->gpu.pauses.of_any.count ? "; it may have fallen in a pause" : "");
        return false;
    }
    if (!(has_frames ? explain_frames(explainer, series) : explain_idle_time(explainer)))
        return false;
    if (explainer->run.profile.process) {
        explanation_add_gpus(explainer->explanation, model,
                             &explainer->reading.circumstances.states,
                             explainer->run.profile.process);
        if (explainer->options.path)
            explanation_add_way_to_code(explainer->explanation, explainer->run.findings.items,
                                        &explainer->reading.circumstances.shaders,
                                        explainer->options.path, explainer->options.frame);
        note_limits(explainer);
    }
    for (ARRAY_EACH(each, explainer->reading.processes))
        if (each->process)
            ARRAY_APPEND(explainer->explanation->processes, each->process);
    for (ARRAY_EACH(queue, explainer->reading.queues))
        ARRAY_APPEND(explainer->explanation->queues, *queue);
    explain_reading_add_endings(&explainer->reading, explainer->explanation);
    if (has_frames && explainer->options.take_frame)
        frames_each(model, series, explainer->options.take_frame, explainer->options.context);
    return true;
}

bool explain_input(struct input *input, struct explain_options options,
                   struct explanation *explanation)
{
    *explanation = (struct explanation){0};
    struct explainer explainer = {input, options, .explanation = explanation,
                                  .summary = {options.worst, true, .asked_frame = options.frame}};
    explainer.run.model = &explainer.reading.model;
    const bool made = explain_reading_make(input, &explanation->texts, &explainer.reading) &&
                      explain_model(&explainer);
    explanation->has_shaders = map_count(&explainer.reading.circumstances.shaders.shaders) > 0;
    run_findings_free(&explainer.run);
    frame_summary_free(&explainer.summary);
    explain_reading_free(&explainer.reading);
    return made;
}
