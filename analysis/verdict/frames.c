/* Works out each frame's figures, and judges it among its neighbours. */
#include "analysis/verdict/frames.h"

static const double GROWN_RATIO = 1.2, HITCH_RATIO = 1.5;
enum { LEAST_NEIGHBOURS = NEIGHBOURS / 2 + 1, RING_SIZE = 2 * NEIGHBOURS + 1 };

/* For a frame that does not say which thread ended it: the one that had just presented. In a
 * program with no GPU, the one that was last to finish something that it began in the frame. */
static thread_key likely_thread(struct model *model, const struct series_facts *series,
                                const struct frame_mark_row *mark, struct leader leader)
{
    enum { MOST_SEARCHED = 64, MOST_DELAY_NS = 1000000 };
    const bool is_of_presents = strncmp(series->name, "present", strlen("present")) == 0;
    if (!is_of_presents && leader.uses_gpu)
        return leader.thread;
    struct completion_row done;
    struct row_cursor rows =
        rows_between(&model->cpu.completions, series->process->index, mark->end_ns + 1, INT64_MAX);
    for (int i = 0; i < MOST_SEARCHED && row_previous(&rows, &done) && done.at.ns > mark->at.ns;
         i++) {
        if (is_of_presents
                ? done.activity == ACTIVITY_PRESENT && mark->end_ns - done.at.ns < MOST_DELAY_NS
                : done.activity == ACTIVITY_WORK && done.start_ns >= mark->at.ns)
            return thread_key_of(series->process, done.tid);
    }
    return leader.thread;
}

static struct thread_window window_of(struct model *model, const struct frame_mark_row *mark)
{
    const struct series_facts *series = &model->frames.series.items[mark->at.group];
    const struct trace_process *process = series->process;
    const struct leader leader = thread_roles_leader(&model->roles, process->index);
    const thread_key thread =
        mark->tid ? thread_key_of(process, mark->tid) : likely_thread(model, series, mark, leader);
    uint32_t queue = queue_named(&model->gpu, process, mark->queue);
    if (queue == NO_QUEUE)
        queue = thread_roles_queue(&model->roles, thread, leader.queue);
    return (struct thread_window){process, mark->at.ns, mark->end_ns,
                                  thread,  queue,       mark->ends_on_gpu};
}

bool frame_window(struct model *model, uint32_t series, uint64_t mark_index,
                  struct thread_window *window)
{
    struct frame_mark_row mark;
    if (!row_next(&(struct row_cursor){&model->frames.marks, mark_index, series, INT64_MAX}, &mark))
        return false;
    *window = window_of(model, &mark);
    return true;
}

/* A frame's work is what was submitted in it, less that of a queue which another series shows. */
static void find_work(struct model *model, const struct frame_mark_row *mark,
                      const struct thread_window *window, struct time_set *busy,
                      struct time_set *barriers)
{
    if (window->ends_on_gpu) {
        queue_add_busy_time(&model->gpu, window->queue, window->start_ns, window->end_ns, busy);
        queue_add_barrier_time(&model->gpu, window->queue, window->start_ns, window->end_ns,
                               barriers);
        return;
    }
    struct work_row work;
    for (EACH_ROW(work, rows_between(&model->gpu.works, window->process->index, window->start_ns,
                                     window->end_ns)))
        if (!mark->queue[0] || work.queue == window->queue ||
            !model->frames.shows_queue[work.queue]) {
            time_set_add(busy, work.start_ns, work.end_ns);
            queue_add_barrier_time(&model->gpu, work.queue, work.start_ns, work.end_ns, barriers);
        }
}

static struct frame_row row_of(struct model *model, const struct frame_mark_row *mark,
                               uint64_t mark_index)
{
    const struct series_facts *series = &model->frames.series.items[mark->at.group];
    struct frame_row row = {.series = series->name,
                            .pid = series->process->pid,
                            .frame = mark->number,
                            .start_ns = mark->at.ns,
                            .duration_ns = mark->end_ns - mark->at.ns,
                            .cpu_busy_ns = NO_TIME,
                            .cpu_wait_ns = NO_TIME,
                            .gpu_latency_ns = NO_TIME,
                            .gpu_busy_ns = NO_TIME,
                            .gpu_wait_ns = NO_TIME,
                            .typical_ns = NO_TIME,
                            .is_start_up = mark->is_start_up,
                            .window = window_of(model, mark),
                            .mark_index = mark_index};
    row.display = display_of_frame(&model->displays, series->process, series->name, row.start_ns);
    row.times = window_times_of(model, &row.window);
    if (row.window.thread != NO_THREAD) {
        row.cpu_busy_ns = row.times.own.ns[USE_CPU_BUSY];
        row.cpu_wait_ns = row.duration_ns - row.cpu_busy_ns;
    }
    struct time_set busy = {0}, barriers = {0};
    find_work(model, mark, &row.window, &busy, &barriers);
    row.gpu_barrier_ns = barriers.count ? time_set_total(&barriers) : NO_TIME;
    free(barriers.items);
    if (busy.count) {
        row.gpu_latency_ns = most_of(0, busy.items->start_ns - row.start_ns);
        row.gpu_busy_ns = time_set_total(&busy);
        const struct pauses *pauses = &model->gpu.pauses;
        const int64_t from_ns = busy.items->start_ns, to_ns = busy.items[busy.count - 1].end_ns;
        const int64_t spanned_ns = paused_ns(pauses, series->process, from_ns,
                                             pause_start_at(pauses, series->process, to_ns));
        row.gpu_wait_ns = most_of(0, to_ns - from_ns - spanned_ns - row.gpu_busy_ns);
    }
    free(busy.items);
    return row;
}

/* Consecutive frames, less a start-up and the frame that is being judged. */
struct neighbours {
    struct frame_row *rows[RING_SIZE];
    size_t count;
    int64_t median_ns;
};

static struct neighbours neighbours_of(struct frame_row *ring, uint64_t first, uint64_t end,
                                       const struct frame_row *left_out)
{
    struct neighbours neighbours = {.count = 0};
    int64_t durations[RING_SIZE];
    for (uint64_t i = first; i < end; i++) {
        struct frame_row *row = &ring[i % RING_SIZE];
        if (row == left_out || row->is_start_up)
            continue;
        durations[neighbours.count] = row->duration_ns;
        neighbours.rows[neighbours.count++] = row;
    }
    neighbours.median_ns = lower_median(durations, neighbours.count);
    return neighbours;
}

/* A sleep that ends with another thread's work may be chance, unless most frames have one. */
static bool usually_awaits_thread(const struct neighbours *neighbours)
{
    size_t count = 0;
    for (size_t i = 0; i < neighbours->count; i++) {
        const struct window_times *times = &neighbours->rows[i]->times;
        count += times->followed.ns[USE_OTHER_THREAD] > times->own.ns[USE_WHOLE] / 10;
    }
    return 2 * count >= neighbours->count;
}

static const struct breakdown *breakdown_in(const struct frame_row *row, bool follows)
{
    return follows ? &row->times.followed : &row->times.own;
}

static int64_t spread_of(int64_t *values, size_t count)
{
    const int64_t median = lower_median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = llabs(values[i] - median);
    return lower_median(values, count);
}

static bool is_refresh_period(int64_t ns)
{
    static const int rates_hz[] = {50, 60, 72, 75, 85, 90, 100, 120, 144, 165, 180, 240, 360};
    for (size_t i = 0; i < COUNT_OF(rates_hz); i++) {
        const int64_t period_ns = 1000000000 / rates_hz[i];
        if (llabs(ns - period_ns) < period_ns / 200 || llabs(ns / 2 - period_ns) < period_ns / 200)
            return true;
    }
    return false;
}

static struct frame_pace pace_of(const struct neighbours *neighbours, bool follows)
{
    enum { LEAST_FRAMES = 10 };
    int64_t durations[RING_SIZE], efforts[RING_SIZE];
    for (size_t i = 0; i < neighbours->count; i++) {
        durations[i] = neighbours->rows[i]->duration_ns;
        efforts[i] = durations[i] - breakdown_slack_ns(breakdown_in(neighbours->rows[i], follows));
    }
    const int64_t spread_ns = spread_of(durations, neighbours->count);
    struct frame_pace pace = {0};
    if (neighbours->count < LEAST_FRAMES || spread_ns >= neighbours->median_ns / 20)
        return pace;
    pace.is_steady = spread_ns <= neighbours->median_ns / 100;
    pace.is_capped = spread_ns < spread_of(efforts, neighbours->count) / 2;
    pace.is_of_display =
        (pace.is_steady || pace.is_capped) && is_refresh_period(neighbours->median_ns);
    return pace;
}

struct source_work frame_work_of(struct model *model, const struct frame_row *row,
                                 const struct thread_window *source)
{
    struct time_set busy = {0};
    queue_add_submitted_time(&model->gpu, row->times.holding_queue, source->start_ns,
                             source->end_ns, &busy);
    const struct source_work work = {time_set_total(&busy),
                                     time_set_within(&busy, row->start_ns, row->window.end_ns)};
    free(busy.items);
    return work;
}

/* By how much the frames whose GPU work ran during this one had more of it than is typical. */
static int64_t work_growth_ns(struct model *model, const struct frame_row *row,
                              const struct neighbours *before, const struct neighbours *typical)
{
    if (row->window.ends_on_gpu)
        return row->actual.ns[USE_QUEUE_BUSY] - row->typical.ns[USE_QUEUE_BUSY];
    struct source_work sources[RING_SIZE] = {0};
    for (size_t i = 0; i <= before->count; i++)
        sources[i] =
            frame_work_of(model, row, &(i < before->count ? before->rows[i] : row)->window);
    int64_t usual[RING_SIZE], growth_ns = 0;
    for (size_t i = 0; i < typical->count; i++)
        usual[i] = typical == before
                       ? sources[i].total_ns
                       : frame_work_of(model, row, &typical->rows[i]->window).total_ns;
    const int64_t usual_ns = lower_median(usual, typical->count);
    for (size_t i = 0; i <= before->count; i++)
        if (sources[i].within_ns)
            growth_ns += least_of(sources[i].within_ns, sources[i].total_ns - usual_ns);
    /* Work that was submitted still earlier, or before the first frame, all counts as growth. */
    struct thread_window known = row->window;
    known.start_ns = before->count ? before->rows[0]->start_ns : row->start_ns;
    growth_ns += queue_busy_ns(&model->gpu, row->times.holding_queue, row->start_ns, known.end_ns);
    return growth_ns - frame_work_of(model, row, &known).within_ns;
}

/* A frame is compared with the slower of the frames before it and after it, so that the first
 * frames of a heavier load are no hitches. */
static void judge(struct model *model, struct frame_row *ring, uint64_t index, uint64_t end)
{
    struct frame_row *row = &ring[index % RING_SIZE];
    uint64_t first = index > NEIGHBOURS ? index - NEIGHBOURS : 0;
    /* Beyond a pause the program may be in another scene, or be timed at another detail. */
    const struct time_range capture =
        capture_around(&model->gpu.pauses, row->window.process, row->start_ns);
    while (first < index && ring[first % RING_SIZE].start_ns < capture.from_ns)
        first++;
    while (end > index + 1 && ring[(end - 1) % RING_SIZE].start_ns >= capture.to_ns)
        end--;
    const struct neighbours all = neighbours_of(ring, first, end, row);
    const struct neighbours before = neighbours_of(ring, first, index, row);
    const struct neighbours after = neighbours_of(ring, index + 1, end, row);
    const struct neighbours *typical =
        before.count >= LEAST_NEIGHBOURS &&
                (after.count < LEAST_NEIGHBOURS || before.median_ns >= after.median_ns)
            ? &before
        : after.count >= LEAST_NEIGHBOURS ? &after
                                          : &all;
    bool follows = row->is_start_up || usually_awaits_thread(&all);
    if (typical->count && !row->is_start_up) {
        row->typical_ns = typical->median_ns;
        row->has_grown = row->duration_ns > 0 &&
                         (double)row->duration_ns >= GROWN_RATIO * (double)row->typical_ns;
        row->hitch = (double)row->duration_ns > HITCH_RATIO * (double)row->typical_ns;
        row->first_typical = typical->rows[0]->mark_index;
        row->typical_count = typical->rows[typical->count - 1]->mark_index + 1 - row->first_typical;
    }
    const struct breakdown *breakdowns[RING_SIZE];
    for (size_t i = 0; i < typical->count; i++)
        breakdowns[i] = breakdown_in(typical->rows[i], follows);
    row->actual = *breakdown_in(row, follows || row->has_grown);
    if (row->has_grown) {
        row->typical = breakdown_median(breakdowns, typical->count);
        if (row->actual.ns[USE_WAIT_BUSY])
            row->actual.ns[USE_WORK] = work_growth_ns(model, row, &before, typical);
    } else if (!row->is_start_up && breakdown_slack_ns(&row->actual) > row->duration_ns / 20) {
        row->pace = pace_of(&all, follows);
    }
    row->cause = cause_of(&row->actual, row->has_grown ? &row->typical : NULL, row->pace);
    row->cause_key = cause_keys[row->cause];
}

void frames_each(struct model *model, uint32_t series, frame_taker *take, void *context)
{
    struct frame_row *ring = allocated(calloc(RING_SIZE, sizeof *ring));
    struct row_cursor marks = rows_of(&model->frames.marks, series);
    struct frame_mark_row mark;
    for (uint64_t index = 0, end = 0;; index++) {
        while (end <= index + NEIGHBOURS && row_next(&marks, &mark))
            ring[end++ % RING_SIZE] = row_of(model, &mark, marks.index - 1);
        if (index == end)
            break;
        judge(model, ring, index, end);
        if (!take(context, &ring[index % RING_SIZE]))
            break;
    }
    free(ring);
}
