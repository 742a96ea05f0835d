/* Weighs the evidence for a cause that is known already, and picks the culprit. */
#include "analysis/verdict/finding.h"

/* The window's own thread, or the one that it mostly waited for. */
static thread_key row_thread(const struct frame_row *row)
{
    const int64_t *ns = row->actual.ns;
    const int64_t *base = (row->has_grown ? &row->typical : &(struct breakdown){0})->ns;
    const bool mostly_waited =
        ns[USE_OTHER_THREAD] - base[USE_OTHER_THREAD] > (ns[USE_WHOLE] - base[USE_WHOLE]) / 2;
    return mostly_waited && row->times.awaited != NO_THREAD ? row->times.awaited
                                                            : row->window.thread;
}

static void add_window(struct finding *finding, struct cpu_profile *profile,
                       struct thread_window window, thread_key thread)
{
    ARRAY_APPEND(profile->windows,
                 ((struct profile_window){window.start_ns, window.end_ns, thread, window.thread}));
    window.thread = thread;
    ARRAY_APPEND(finding->windows, window);
}

static void add_neighbours(struct finding *finding, struct cpu_profile *profile)
{
    struct frame_row *row = &finding->row;
    struct window_times times[2 * NEIGHBOURS];
    const struct breakdown *breakdowns[2 * NEIGHBOURS];
    size_t count = 0;
    struct thread_window window;
    for (uint64_t i = row->first_typical; i < row->first_typical + row->typical_count; i++) {
        if (i == row->mark_index || !frame_window(profile->model, finding->series, i, &window))
            continue;
        times[count] = window_times_of(profile->model, &window);
        breakdowns[count] =
            row->actual.ns[USE_OTHER_THREAD] > 0 ? &times[count].followed : &times[count].own;
        count++;
        add_window(finding, profile, window, row_thread(row));
    }
    finding->has_typical = count > 0;
    if (!row->has_grown)
        row->typical = breakdown_median(breakdowns, count);
}

void finding_prepare(struct finding *finding, struct cpu_profile *profile)
{
    struct frame_row *row = &finding->row;
    add_window(finding, profile, row->window, row_thread(row));
    if (!finding->sample_count) {
        add_neighbours(finding, profile);
        return;
    }
    const struct breakdown *breakdowns[MOST_COMPARED];
    for (size_t i = 0; i < finding->sample_count; i++) {
        const struct frame_row *sample = &finding->samples[i];
        breakdowns[i] = &sample->actual;
        if (sample->mark_index != row->mark_index)
            add_window(finding, profile, sample->window, row_thread(sample));
    }
    row->actual = breakdown_median(breakdowns, finding->sample_count);
}

thread_key finding_thread(const struct finding *finding)
{
    const struct frame_row *row = &finding->row;
    return row->cause == CAUSE_GPU || row->cause == CAUSE_PRESENT ? row->window.thread
                                                                  : row_thread(row);
}

const char *finding_culprit_name(const struct finding *finding, const struct model *model)
{
    if (finding->row.cause == CAUSE_IN_FLIGHT) {
        /* OpenGL's results come late, so it is not known which work hung. */
        const struct queue_facts *stuck = window_unfinished_queue(model, &finding->row.window);
        return queue_is_opengl(stuck->queue) ? NULL : stuck->unfinished->site->name;
    }
    if (finding->row.cause == CAUSE_GPU)
        return finding->gpu.culprit ? finding->gpu.culprit->name->site->name : NULL;
    return finding->culprit ? finding->culprit->consumer->name : NULL;
}

struct breakdown finding_growth(const struct finding *finding)
{
    const struct frame_row *row = &finding->row;
    return breakdown_growth(&row->actual, row->has_grown ? &row->typical : &(struct breakdown){0});
}

/* A consumer's figures in each of a finding's windows. */
struct consumer_figures {
    int64_t ns[ALL_THREADS + 1][MOST_COMPARED], counts[ALL_THREADS][MOST_COMPARED];
    const struct consumer_time *examples[ALL_THREADS];
};

static struct suspect suspect_of(const struct finding *finding,
                                 const struct time_consumer *consumer,
                                 struct consumer_figures figures, enum thread_group group)
{
    const size_t count = finding->windows.count;
    struct suspect suspect = {consumer, figures.examples[group],
                              group,    figures.ns[group][0],
                              NO_TIME,  .count = figures.counts[group][0]};
    if (finding->sample_count) {
        suspect.ns = lower_median(figures.ns[group], count);
        suspect.count = lower_median(figures.counts[group], count);
    } else if (finding->has_typical) {
        /* A job that any of a pool's threads may run has grown no more on one than on all. */
        const int64_t elsewhere_ns = figures.ns[ALL_THREADS][0] - suspect.ns;
        const int64_t all_ns = lower_median(figures.ns[ALL_THREADS] + 1, count - 1);
        suspect.typical_ns = most_of(lower_median(figures.ns[group] + 1, count - 1),
                                     least_of(suspect.ns, all_ns - elsewhere_ns));
        suspect.typical_count = lower_median(figures.counts[group] + 1, count - 1);
    }
    suspect.growth_ns = suspect.ns - (finding->row.has_grown ? suspect.typical_ns : 0);
    return suspect;
}

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    int order = COMPARE(b->growth_ns, a->growth_ns);
    order = order ? order : strcmp(a->consumer->name, b->consumer->name);
    order = order ? order : COMPARE(a->consumer->activity, b->consumer->activity);
    order = order ? order : COMPARE(a->consumer->is_in_call, b->consumer->is_in_call);
    return order ? order : COMPARE(a->group, b->group);
}

static void find_suspects(struct finding *finding, const struct cpu_profile *profile)
{
    uint32_t indices[MOST_COMPARED] = {0};
    for (size_t i = 0; i < finding->windows.count; i++)
        indices[i] = cpu_profile_window_index(profile, &finding->windows.items[i]);
    for (MAP_EACH(time_consumer, consumer, &profile->consumers)) {
        if (finding->sample_count ? 2 * consumer->windows.count <= finding->sample_count
                                  : !consumer_in_window(consumer, indices[0]))
            continue;
        struct consumer_figures figures = {0};
        for (size_t i = 0; i < finding->windows.count; i++) {
            const struct consumer_window *times = consumer_in_window(consumer, indices[i]);
            for (enum thread_group group = 0; times && group < ALL_THREADS; group++) {
                figures.ns[group][i] = most_of(0, times->on[group].ns);
                figures.ns[ALL_THREADS][i] =
                    saturating_sum(figures.ns[ALL_THREADS][i], figures.ns[group][i]);
                figures.counts[group][i] =
                    most_of((int64_t)times->on[group].count, times->on[group].ns > 0);
                if (!figures.examples[group] && times->on[group].thread)
                    figures.examples[group] = &times->on[group];
            }
        }
        for (enum thread_group group = 0; group < ALL_THREADS; group++) {
            const struct suspect suspect = suspect_of(finding, consumer, figures, group);
            if (suspect.growth_ns > 0 && suspect.example)
                ARRAY_APPEND(finding->suspects, suspect);
        }
    }
    array_sort(&finding->suspects, compare_suspects);
}

#define ONLY(activity) (1u << (activity))
#define CPU_WORK \
    (ONLY(ACTIVITY_WORK) | ONLY(ACTIVITY_CALL) | ONLY(ACTIVITY_SUBMIT) | ONLY(ACTIVITY_FIRST_DRAW))

/* The first suspect after `after` that has one of the activities, is on the window's own thread,
 * and grew by at least `least_ns`. Compiling counts on any thread. */
static const struct suspect *next_suspect(const struct finding *finding,
                                          const struct suspect *after, unsigned activities,
                                          int64_t least_ns)
{
    const struct suspect *end = finding->suspects.items + finding->suspects.count;
    for (const struct suspect *suspect = after ? after + 1 : finding->suspects.items;
         suspect != end && suspect->growth_ns >= least_ns; suspect++) {
        const bool counts =
            suspect->group == OWN_THREAD || (suspect->consumer->activity == ACTIVITY_COMPILE &&
                                             activities == ONLY(ACTIVITY_COMPILE));
        if (counts && activities & ONLY(suspect->consumer->activity))
            return suspect;
    }
    return NULL;
}

static double mean_inner_frames(const struct time_consumer *caller)
{
    return (double)caller->inner_frame_count / (double)caller->sample_count;
}

/* Functions that each hold most of the samples lie within each other. */
static const struct suspect *find_caller(const struct finding *finding)
{
    const struct breakdown growth = finding_growth(finding);
    const int64_t work_ns =
        growth.ns[USE_ZONES] + growth.ns[USE_UNTRACED] - growth.ns[USE_PREEMPTED];
    const int64_t least_ns = most_of(work_ns / 10 * 6, growth.ns[USE_WHOLE] / 50);
    const struct time_consumer *culprit = finding->culprit ? finding->culprit->consumer : NULL;
    if (finding->row.cause != CAUSE_CPU || (culprit && culprit->activity != ACTIVITY_SAMPLE))
        return NULL;
    const struct suspect *best = NULL, *each = NULL;
    while ((each = next_suspect(finding, each, ONLY(ACTIVITY_CALLER), least_ns)))
        if (!best || mean_inner_frames(each->consumer) < mean_inner_frames(best->consumer))
            best = each;
    return best && culprit && strcmp(culprit->name, best->consumer->name) == 0 ? NULL : best;
}

/* The trace says how long a thread slept between two calls, and not in which of its zones. So a
 * zone is blamed for work only if it would be the longest even with all of the sleep taken out. */
static const struct suspect *working_culprit(struct finding *finding, const int64_t *ns)
{
    const int64_t work_ns = ns[USE_ZONES] + ns[USE_UNTRACED];
    if (ns[USE_PREEMPTED] > work_ns / 10 * 9)
        return NULL;
    const struct suspect *zone = next_suspect(finding, NULL, CPU_WORK, 1);
    if (zone && zone->growth_ns >= ns[USE_UNTRACED]) {
        const struct suspect *rival = next_suspect(finding, zone, CPU_WORK, 1);
        const bool may_be_sleep = ns[USE_SLEEP] > zone->growth_ns / 2 &&
                                  zone->growth_ns - ns[USE_SLEEP] < (rival ? rival->growth_ns : 0);
        const int64_t *actual = finding->row.actual.ns;
        const bool is_mostly_sleep = zone->ns / 2 > actual[USE_ZONES] + actual[USE_UNTRACED];
        return may_be_sleep || is_mostly_sleep ? NULL : zone;
    }
    const int64_t half_ns = (work_ns - ns[USE_PREEMPTED]) / 2;
    finding->module = next_suspect(finding, NULL, ONLY(ACTIVITY_MODULE), half_ns);
    return next_suspect(finding, NULL, ONLY(ACTIVITY_SAMPLE), half_ns);
}

/* The function in which that group's blocking grew most, if by at least `least_ns`. */
static const struct suspect *most_blocked(const struct finding *finding, enum thread_group group,
                                          bool is_in_call, int64_t least_ns)
{
    for (ARRAY_EACH(suspect, finding->suspects))
        if (suspect->consumer->activity == ACTIVITY_BLOCKED && suspect->group == group &&
            suspect->consumer->is_in_call == is_in_call && suspect->growth_ns >= least_ns)
            return suspect;
    return NULL;
}

/* Of a row of short waits only a few have stacks, so a small share of a sleep is worth telling. */
static void find_blocking(struct finding *finding)
{
    const struct breakdown growth = finding_growth(finding);
    const int64_t *ns = growth.ns, much_ns = ns[USE_WHOLE] / 4;
    const bool has_followed = row_thread(&finding->row) != finding->row.window.thread;
    if (finding_thread(finding) != row_thread(&finding->row))
        return;
    if (ns[USE_SLEEP] > much_ns)
        finding->blocked = most_blocked(finding, OWN_THREAD, false, 1);
    if (!finding->blocked && finding->row.cause != CAUSE_SLEEP)
        finding->blocked = most_blocked(finding, OWN_THREAD, true, 2 * much_ns);
    if (has_followed)
        finding->waiter_blocked =
            most_blocked(finding, OTHER_THREADS, false, ns[USE_OTHER_THREAD] / 2);
}

/* A zone is blamed for sleep only if it is too long to have been all work. */
static const struct suspect *sleeping_culprit(const struct finding *finding, const int64_t *ns)
{
    const struct suspect *zone =
        next_suspect(finding, NULL, CPU_WORK, ns[USE_ZONES] + ns[USE_UNTRACED] + ns[USE_SLEEP] / 4);
    return zone ? zone : most_blocked(finding, OWN_THREAD, false, ns[USE_SLEEP] / 2);
}

static const struct suspect *find_culprit(struct finding *finding)
{
    const struct breakdown growth = finding_growth(finding);
    const unsigned fences = ONLY(ACTIVITY_FENCE) | ONLY(ACTIVITY_READ_BACK);
    const int64_t some_ns = most_of(1, growth.ns[USE_WHOLE] / 10);
    switch (finding->row.cause) {
    case CAUSE_CPU:
        return working_culprit(finding, growth.ns);
    case CAUSE_SLEEP:
        return sleeping_culprit(finding, growth.ns);
    case CAUSE_PRESENT:
        return next_suspect(finding, NULL,
                            ONLY(ACTIVITY_PRESENT) | ONLY(ACTIVITY_FIRST_DRAW) | fences, some_ns);
    case CAUSE_STALL:
        return next_suspect(finding, NULL, fences | ONLY(ACTIVITY_SUBMIT), 1);
    case CAUSE_LOCK:
        return next_suspect(finding, NULL, ONLY(ACTIVITY_LOCK), 1);
    case CAUSE_COMPILE:
        return next_suspect(finding, NULL, ONLY(ACTIVITY_COMPILE), 1);
    default:
        return NULL;
    }
}

/* With frames in flight, what held a frame up was submitted in an earlier one. */
static struct thread_window source_of_work(struct model *model, const struct finding *finding)
{
    enum { MOST_IN_FLIGHT = 16 };
    const struct frame_row *row = &finding->row;
    struct thread_window source = row->window, earlier;
    int64_t most_ns = 0;
    for (uint64_t back = 0; row->has_grown && !source.ends_on_gpu && back <= MOST_IN_FLIGHT &&
                            frame_window(model, finding->series, row->mark_index - back, &earlier);
         back++) {
        const int64_t ns = frame_work_of(model, row, &earlier).within_ns;
        if (ns > most_ns) {
            most_ns = ns;
            source = earlier;
        }
    }
    return source;
}

static void find_wait(struct finding *finding, struct model *model)
{
    const struct gpu_node *work = finding->gpu.culprit;
    const struct row_key during = {row_thread(&finding->row), work->longest.at.ns,
                                   work->last_end_ns};
    int64_t most_ns = 0;
    struct call_row call;
    for (EACH_ROW(call, rows_during(&model->cpu.calls, during))) {
        const int64_t ns = row_overlap_ns(call.at, during.ns, during.end_ns);
        if (activity_waits_for_device(call.activity) && ns > most_ns) {
            most_ns = ns;
            finding->wait = call;
        }
    }
}

static void find_gpu_work(struct finding *finding, struct model *model)
{
    const uint32_t queue = finding->row.times.holding_queue;
    if (queue == NO_QUEUE || model->gpu.queues.items[queue].misses_drawing)
        return;
    const struct thread_window source = source_of_work(model, finding);
    for (size_t i = 0; i < finding->windows.count; i++)
        gpu_profile_add(&finding->gpu, model, queue, i ? &finding->windows.items[i] : &source,
                        finding->is_frame);
    gpu_profile_finish(&finding->gpu, finding->sample_count    ? GPU_MEDIANS
                                      : finding->row.has_grown ? GPU_FIRST_GROWTH
                                                               : GPU_FIRST_WHOLE);
    if (finding->gpu.culprit && finding->gpu.culprit->longest.name)
        find_wait(finding, model);
}

void finding_complete(struct finding *finding, const struct cpu_profile *profile)
{
    find_suspects(finding, profile);
    finding->culprit = find_culprit(finding);
    finding->caller = find_caller(finding);
    find_blocking(finding);
    find_gpu_work(finding, profile->model);
}

void finding_free(struct finding *finding)
{
    gpu_profile_free(&finding->gpu);
    free(finding->windows.items);
    free(finding->suspects.items);
}
