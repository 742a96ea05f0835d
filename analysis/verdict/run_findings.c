/* Picks a typical frame and the worst ones; or, without frames, the run and its idle times. */
#include "analysis/verdict/run_findings.h"

static void prepare_profile(struct run_findings *run)
{
    run->profile.model = run->model;
    run->profile.process = run->findings.items->row.window.process;
    /* The run's finding comes last, since its window may span the others. */
    for (size_t i = run->findings.count; i-- > 0;)
        finding_prepare(&run->findings.items[i], &run->profile);
    cpu_profile_sort_windows(&run->profile);
}

static const struct frame_row *sample_nearest(const frame_rows *samples, int64_t ns)
{
    const struct frame_row *best = samples->items;
    for (size_t i = 1; i < samples->count; i++)
        if (llabs(samples->items[i].duration_ns - ns) < llabs(best->duration_ns - ns))
            best = &samples->items[i];
    return best;
}

/* Leaves out samples of another length, so that the medians are of frames like the typical one. */
static void keep_alike(frame_rows *samples, int64_t ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < samples->count; i++)
        if (llabs(samples->items[i].duration_ns - ns) <= ns / 4)
            samples->items[kept++] = samples->items[i];
    samples->count = kept;
}

/* Adds a finding for a window that is no frame, and so is compared with nothing. */
static void add_whole_window(struct run_findings *run, struct thread_window window)
{
    struct frame_row row = {
        .typical_ns = NO_TIME, .window = window, window_times_of(run->model, &window)};
    row.actual = row.times.followed;
    row.cause = cause_of(&row.actual, NULL, (struct frame_pace){0});
    /* However long it took to start, a run whose GPU mostly hung is about that. */
    if (row.actual.ns[USE_UNFINISHED] > row.actual.ns[USE_GPU_BUSY])
        row.cause = CAUSE_IN_FLIGHT;
    ARRAY_APPEND(run->findings, ((struct finding){.row = row}));
}

/* Whether the thread lived on when a snapshot was taken, long after its last frame. */
static bool is_stuck_at_snapshot(const struct run_findings *run, const struct thread_window *window)
{
    enum { LEAST_NS = 1000000000, MOST_EARLY_NS = 100000000 };
    const struct thread_facts *facts = thread_facts_of(&run->model->cpu, window->thread);
    return facts && facts->unobserved_ns >= window->end_ns - MOST_EARLY_NS &&
           window->end_ns - window->start_ns >= LEAST_NS;
}

/* A frame that hangs never ends, and so has no row: it is the time after the last frame. */
static void add_hung_frame(struct run_findings *run, struct thread_window window)
{
    const struct trace_process *process = window.process;
    const struct pauses *pauses = &run->model->gpu.pauses;
    window.start_ns =
        most_of(window.end_ns, capture_around(pauses, process, process->end_ns).from_ns);
    window.end_ns = process->end_ns;
    run->has_hung =
        run->model->cpu.to_ns >= process->end_ns &&
        (window.end_ns - window.start_ns) / 2 > run->median_ns &&
        (!process->stopped_cleanly || process_unfinished_queue(&run->model->gpu, process) ||
         is_stuck_at_snapshot(run, &window));
    if (run->has_hung)
        add_whole_window(run, window);
}

void run_findings_choose_frames(struct run_findings *run, uint32_t series,
                                struct frame_summary *summary)
{
    /* Of two frames, the one that is no start-up is typical. */
    run->median_ns = summary->sums.count == 2 && summary->start_up.is_start_up
                         ? summary->sums.total_ns - summary->start_up.duration_ns
                         : distribution_percentile(&summary->times, 50);
    frame_rows *samples = &summary->causes[frame_summary_commonest(summary)].samples;
    keep_alike(samples, sample_nearest(samples, run->median_ns)->duration_ns);
    const struct frame_row *typical = sample_nearest(samples, run->median_ns);
    ARRAY_APPEND(run->findings, ((struct finding){*typical, series, true, samples->items,
                                                  .sample_count = samples->count}));
    frame_rows judged = {0};
    if (summary->asked_frame)
        ARRAY_APPEND(judged, summary->asked);
    else
        judged = frame_summary_worst(summary);
    for (size_t i = 0; i < judged.count; i++)
        ARRAY_APPEND(run->findings, ((struct finding){judged.items[i], series, .is_frame = true}));
    free(judged.items);
    add_hung_frame(run, summary->last.window);
    prepare_profile(run);
}

typedef ARRAY(struct thread_window) window_list;

/* Keeps the `most` longest windows, the longest first. */
static void keep_longest(window_list *kept, size_t most, struct thread_window window)
{
    const int64_t ns = window.end_ns - window.start_ns;
    size_t index = kept->count;
    while (index > 0 && kept->items[index - 1].end_ns - kept->items[index - 1].start_ns < ns)
        index--;
    if (ns > 0 && index < most) {
        ARRAY_INSERT(*kept, index, window);
        kept->count -= kept->count > most;
    }
}

/* While work that never finished was in flight, the GPU is not known to have been idle. */
static void add_idle_times(struct run_findings *run, struct thread_window idle, size_t most)
{
    struct gpu_time *gpu = &run->model->gpu;
    const struct queue_facts *stuck = process_unfinished_queue(gpu, idle.process);
    const int64_t end_ns = stuck ? least_of(idle.end_ns, stuck->unfinished_ns) : idle.end_ns;
    window_list longest = {0};
    struct row_key busy;
    for (EACH_ROW(busy,
                  rows_across(&gpu->process_busy, idle.process->index, idle.start_ns, end_ns))) {
        idle.end_ns = busy.ns;
        keep_longest(&longest, most, idle);
        idle.start_ns = busy.end_ns;
    }
    idle.end_ns = end_ns;
    keep_longest(&longest, most, idle);
    for (size_t i = 0; i < longest.count; i++)
        add_whole_window(run, longest.items[i]);
    free(longest.items);
}

/* Within the range, and from when the queue is known. It has no length if all is paused. */
static struct time_range longest_capture(struct model *model, const struct trace_process *process,
                                         uint32_t queue, struct time_range range)
{
    struct time_range longest = {range.from_ns, range.from_ns};
    for (EACH_CAPTURED(part, &model->gpu.pauses, process, range))
        if (part.to_ns - part.from_ns > longest.to_ns - longest.from_ns)
            longest = part;
    const int64_t unknown_ns = queue_unknown_ns(&model->gpu, queue, longest.from_ns, longest.to_ns);
    if (unknown_ns < longest.to_ns - longest.from_ns)
        longest.from_ns += unknown_ns;
    return longest;
}

void run_findings_choose_idle_times(struct run_findings *run, const struct trace_process *process,
                                    size_t idle_count)
{
    struct model *model = run->model;
    const struct leader leader = thread_roles_leader(&model->roles, process->index);
    const int64_t start_ns = most_of(process->start_ns, model->cpu.from_ns);
    const int64_t end_ns = most_of(start_ns, least_of(process->end_ns, model->cpu.to_ns));
    const struct time_range judged =
        longest_capture(model, process, leader.queue, (struct time_range){start_ns, end_ns});
    const struct thread_window whole = {process,       judged.from_ns, judged.to_ns,
                                        leader.thread, leader.queue,   false};
    add_whole_window(run, whole);
    if (process_uses_gpu(&model->gpu, process))
        add_idle_times(run, whole, idle_count);
    run->profile.last_spans_all = true;
    /* A culprit on the CPU is sought in all of the time that gave the cause. */
    const enum cause cause = run->findings.items->row.cause;
    run->profile.skips_busy_time =
        cause == CAUSE_GPU || cause == CAUSE_IN_FLIGHT || cause == CAUSE_UNCLEAR;
    prepare_profile(run);
}

void run_findings_complete(struct run_findings *run)
{
    for (size_t i = 0; i < run->findings.count; i++)
        finding_complete(&run->findings.items[i], &run->profile);
}

void run_findings_free(struct run_findings *run)
{
    for (size_t i = 0; i < run->findings.count; i++)
        finding_free(&run->findings.items[i]);
    free(run->findings.items);
    cpu_profile_free(&run->profile);
}
