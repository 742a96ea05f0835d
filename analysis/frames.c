/* Works out each frame's figures, and judges it among its neighbours. */
#include "analysis/frames.h"

#include "analysis/gpu_time.h"
#include "analysis/thread_time.h"

#include <stdlib.h>
#include <string.h>

static const double GROWN_RATIO = 1.2, HITCH_RATIO = 1.5;
enum { LEAST_NEIGHBOURS = NEIGHBOURS / 2 + 1, RING_SIZE = 2 * NEIGHBOURS + 1 };

/* For a frame that does not say which thread ended it: the one that had just presented. In a
 * program with no GPU, the one that was last to finish something that it began in the frame. */
static thread_key likely_thread(struct model *model, const struct series_facts *series,
                                const struct frame_mark_row *mark)
{
    enum { MOST_ENDINGS = 64, MOST_DELAY_NS = 1000000 };
    const struct thread_facts *leader = model_thread(model, series->leading_thread);
    const bool is_of_presents = strncmp(series->name, "present", strlen("present")) == 0;
    const bool uses_gpu = leader && (leader->swaps || leader->presents || leader->submits);
    struct ending_row ending;
    struct cursor endings =
        ledger_between(&model->endings, series->process->index, mark->end_ns + 1, INT64_MAX);
    for (int i = 0; (is_of_presents || !uses_gpu) && i < MOST_ENDINGS &&
                    cursor_previous(&endings, &ending) && ending.at.ns > mark->at.ns;
         i++) {
        if (is_of_presents
                ? ending.activity == ACTIVITY_PRESENT && mark->end_ns - ending.at.ns < MOST_DELAY_NS
                : ending.activity == ACTIVITY_WORK && ending.start_ns >= mark->at.ns)
            return thread_key_of(series->process, ending.tid);
    }
    return series->leading_thread;
}

static struct window window_of(struct model *model, const struct frame_mark_row *mark)
{
    const struct series_facts *series = &model->series.items[mark->at.group];
    struct window window = {series->process,
                            mark->at.ns,
                            mark->end_ns,
                            mark->tid ? thread_key_of(series->process, mark->tid)
                                      : likely_thread(model, series, mark),
                            model_queue_named(model, series->process, mark->queue),
                            mark->ends_on_gpu};
    const struct thread_facts *facts = model_thread(model, window.thread);
    if (!facts || facts->queue == NO_QUEUE)
        facts = model_thread(model, series->leading_thread);
    if (window.queue == NO_QUEUE && facts)
        window.queue = facts->queue;
    return window;
}

bool frame_window(struct model *model, uint32_t series, uint64_t place, struct window *window)
{
    struct frame_mark_row mark;
    if (!cursor_next(&(struct cursor){&model->frames, place, series, INT64_MAX}, &mark))
        return false;
    *window = window_of(model, &mark);
    return true;
}

/* A frame's work is what was submitted in it, less that of a queue which another window shows. */
static void find_work(struct model *model, const struct frame_mark_row *mark,
                      const struct window *window, struct spans *busy)
{
    if (window->ends_on_gpu) {
        queue_busy_spans(model, window->queue, window->start_ns, window->end_ns, busy);
        return;
    }
    struct work_row work;
    for (struct cursor works = ledger_between(&model->works, window->process->index,
                                              window->start_ns, window->end_ns);
         cursor_next(&works, &work);)
        if (!mark->queue[0] || work.queue == window->queue ||
            !model->queues.items[work.queue].is_shown)
            spans_add(busy, work.start_ns, work.end_ns);
}

static struct frame_row row_of(struct model *model, const struct frame_mark_row *mark,
                               uint64_t place)
{
    const struct series_facts *series = &model->series.items[mark->at.group];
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
                            .place = place};
    row.account = account_of(model, &row.window);
    if (row.window.thread != NO_THREAD) {
        row.cpu_busy_ns = row.account.own.ns[PART_CPU_BUSY];
        row.cpu_wait_ns = row.duration_ns - row.cpu_busy_ns;
    }
    struct spans busy = {0};
    find_work(model, mark, &row.window, &busy);
    if (busy.count) {
        row.gpu_latency_ns = most_of(0, busy.items->start_ns - row.start_ns);
        row.gpu_busy_ns = spans_total(&busy);
        row.gpu_wait_ns =
            busy.items[busy.count - 1].end_ns - busy.items->start_ns - row.gpu_busy_ns;
    }
    free(busy.items);
    return row;
}

int64_t frame_work_ns(struct model *model, uint32_t queue, const struct window *frame,
                      int64_t from_ns, int64_t to_ns)
{
    struct spans work = {0};
    queue_submitted_spans(model, queue, frame->start_ns, frame->end_ns, &work);
    const int64_t ns = spans_within(&work, from_ns, to_ns);
    free(work.items);
    return ns;
}

/* Some frames in a row. */
struct company {
    struct frame_row *rows[RING_SIZE];
    size_t count;
    int64_t median_ns;
};

static struct company company_of(struct frame_row *ring, uint64_t first, uint64_t end,
                                 const struct frame_row *left_out)
{
    struct company company = {.count = 0};
    int64_t durations[RING_SIZE];
    for (uint64_t i = first; i < end; i++) {
        struct frame_row *row = &ring[i % RING_SIZE];
        if (row == left_out || row->is_start_up)
            continue;
        durations[company.count] = row->duration_ns;
        company.rows[company.count++] = row;
    }
    company.median_ns = lower_median(durations, company.count);
    return company;
}

/* A sleep that ends with another thread's work may be chance, unless most frames have one. */
static bool usually_awaits_thread(const struct company *company)
{
    size_t count = 0;
    for (size_t i = 0; i < company->count; i++) {
        const struct account *account = &company->rows[i]->account;
        count += account->followed.ns[PART_LENT] > account->own.ns[PART_WHOLE] / 10;
    }
    return 2 * count >= company->count;
}

static const struct breakdown *breakdown_in(const struct frame_row *row, bool follows)
{
    return follows ? &row->account.followed : &row->account.own;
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

static struct pace pace_of(const struct company *company, bool follows)
{
    enum { LEAST_FRAMES = 10 };
    int64_t durations[RING_SIZE], efforts[RING_SIZE];
    for (size_t i = 0; i < company->count; i++) {
        durations[i] = company->rows[i]->duration_ns;
        efforts[i] = durations[i] - breakdown_slack_ns(breakdown_in(company->rows[i], follows));
    }
    const int64_t spread_ns = spread_of(durations, company->count);
    struct pace pace = {0};
    if (company->count < LEAST_FRAMES || spread_ns >= company->median_ns / 20)
        return pace;
    pace.is_steady = spread_ns <= company->median_ns / 100;
    pace.is_capped = spread_ns < spread_of(efforts, company->count) / 2;
    pace.is_of_display =
        (pace.is_steady || pace.is_capped) && is_refresh_period(company->median_ns);
    return pace;
}

/* By how much the frames whose work ran during this one had more of it than is typical. */
static int64_t work_growth_ns(struct model *model, const struct frame_row *row,
                              const struct company *before, const struct company *typical)
{
    const uint32_t queue = row->account.holding_queue;
    if (row->window.ends_on_gpu)
        return row->actual.ns[PART_QUEUE_BUSY] - row->typical.ns[PART_QUEUE_BUSY];
    int64_t usual[RING_SIZE], growth_ns = 0;
    for (size_t i = 0; i < typical->count; i++)
        usual[i] = frame_work_ns(model, queue, &typical->rows[i]->window, 0, INT64_MAX);
    const int64_t usual_ns = lower_median(usual, typical->count);
    for (size_t i = 0; i <= before->count; i++) {
        const struct window *source = i < before->count ? &before->rows[i]->window : &row->window;
        const int64_t within_ns =
            frame_work_ns(model, queue, source, row->start_ns, row->window.end_ns);
        if (within_ns)
            growth_ns +=
                least_of(within_ns, frame_work_ns(model, queue, source, 0, INT64_MAX) - usual_ns);
    }
    /* Work from still earlier, or from before the first frame, is not known to be as ever. */
    int64_t known_ns = frame_work_ns(
        model, queue,
        &(struct window){.start_ns = before->count ? before->rows[0]->start_ns : row->start_ns,
                         .end_ns = row->window.end_ns},
        row->start_ns, row->window.end_ns);
    return growth_ns + queue_busy_ns(model, queue, row->start_ns, row->window.end_ns) - known_ns;
}

/* Against the slower side, so that the first frames of a heavier scene are no hitches. */
static void judge(struct model *model, struct frame_row *ring, uint64_t index, uint64_t end)
{
    struct frame_row *row = &ring[index % RING_SIZE];
    const uint64_t first = index > NEIGHBOURS ? index - NEIGHBOURS : 0;
    const struct company all = company_of(ring, first, end, row);
    const struct company before = company_of(ring, first, index, row);
    const struct company after = company_of(ring, index + 1, end, row);
    const struct company *typical =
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
        row->first_typical = typical->rows[0]->place;
        row->typical_count = typical->rows[typical->count - 1]->place + 1 - row->first_typical;
    }
    const struct breakdown *breakdowns[RING_SIZE];
    for (size_t i = 0; i < typical->count; i++)
        breakdowns[i] = breakdown_in(typical->rows[i], follows);
    row->actual = *breakdown_in(row, follows || row->has_grown);
    if (row->has_grown) {
        row->typical = breakdown_median(breakdowns, typical->count);
        if (row->actual.ns[PART_WAIT_BUSY])
            row->actual.ns[PART_WORK] = work_growth_ns(model, row, &before, typical);
    } else if (!row->is_start_up && breakdown_slack_ns(&row->actual) > row->duration_ns / 20) {
        row->pace = pace_of(&all, follows);
    }
    row->cause = cause_of(&row->actual, row->has_grown ? &row->typical : NULL, row->pace);
    row->cause_key = cause_key(row->cause);
}

void frames_each(struct model *model, uint32_t series, frame_taker *take, void *context)
{
    struct frame_row *ring = allocated(calloc(RING_SIZE, sizeof *ring));
    struct cursor marks = ledger_between(&model->frames, series, INT64_MIN, INT64_MAX);
    struct frame_mark_row mark;
    for (uint64_t index = 0, end = 0;; index++) {
        while (end <= index + NEIGHBOURS && cursor_next(&marks, &mark))
            ring[end++ % RING_SIZE] = row_of(model, &mark, marks.index - 1);
        if (index == end)
            break;
        judge(model, ring, index, end);
        if (!take(context, &ring[index % RING_SIZE]))
            break;
    }
    free(ring);
}

static int compare_series(const void *left, const void *right, void *all)
{
    const struct series_facts *a = (const struct series_facts *)all + *(const uint32_t *)left;
    const struct series_facts *b = (const struct series_facts *)all + *(const uint32_t *)right;
    const int order = COMPARE(a->process->pid, b->process->pid);
    return order ? order : strverscmp(a->name, b->name);
}

uint32_t *series_in_order(const struct model *model)
{
    uint32_t *indices = allocated(calloc(model->series.count + 1, sizeof *indices));
    size_t count = 0;
    for (uint32_t i = 0; i < model->series.count; i++)
        if (model->series.items[i].process)
            indices[count++] = i;
    qsort_r(indices, count, sizeof *indices, compare_series, model->series.items);
    indices[count] = UINT32_MAX;
    return indices;
}
