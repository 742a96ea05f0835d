/* Makes each list of rows from its sums, and sorts it with the weightiest row first. */
#include "analysis/stats/tally_finish.h"

#include "os/command/text.h"

#include <math.h>

/* Frees the distribution. */
static struct durations durations_from(struct distribution *distribution)
{
    struct durations result = {0, 0, NO_TIME, NO_TIME, NO_TIME, NO_TIME, NO_TIME};
    if (distribution->count)
        result = (struct durations){distribution->count,
                                    distribution->total,
                                    distribution->min,
                                    distribution_percentile(distribution, 50),
                                    distribution_percentile(distribution, 95),
                                    distribution_percentile(distribution, 99),
                                    distribution->max};
    distribution_free(distribution);
    return result;
}

static int compare_gpu_columns(const struct zone_stats *a, const struct zone_stats *b)
{
    int order = a->queue ? strcmp(a->queue, b->queue) : 0;
    order = order || !a->kind ? order : strcmp(a->kind, b->kind);
    return order ? order : os_natural_compare(a->size ? a->size : "", b->size ? b->size : "");
}

/* Defines compare_NAME(): the greatest weight first, then by name and process. */
#define DEFINE_COMPARE(name_, type, weight, last_order)             \
    static int compare_##name_(const void *left, const void *right) \
    {                                                               \
        const struct type *a = left, *b = right;                    \
        int order = COMPARE(b->weight, a->weight);                  \
        order = order ? order : strcmp(a->name, b->name);           \
        order = order ? order : COMPARE(a->pid, b->pid);            \
        return order ? order : (last_order);                        \
    }
DEFINE_COMPARE(zones, zone_stats, time.total_ns, compare_gpu_columns(a, b))
DEFINE_COMPARE(frames, frame_stats, time.count, 0)
DEFINE_COMPARE(causes, cause_stats, sums.total_ns, 0)
DEFINE_COMPARE(queues, queue_stats, busy_ns, 0)
DEFINE_COMPARE(locks, lock_stats, wait.total_ns, 0)
DEFINE_COMPARE(pools, pool_stats, peak_bytes, 0)
DEFINE_COMPARE(counters, counter_stats, count, 0)
DEFINE_COMPARE(functions, function_stats, self_count,
               strcmp(a->kind, b->kind) ? strcmp(a->kind, b->kind) : strcmp(a->module, b->module))
DEFINE_COMPARE(blocked, blocked_stats, total_ns, strcmp(a->thread, b->thread))
DEFINE_COMPARE(losses, loss_stats, count, 0)

/* The parts of frames that a pause has cut off, in frames. Their zones are in the totals too. */
static double cut_frames_of(struct tally *tally, const struct series_facts *series)
{
    struct model *model = &tally->model;
    const struct time_range selected = {tally->stats->start_ns, tally->stats->end_ns};
    if (!paused_ns(&model->gpu.pauses, series->process, selected.from_ns, selected.to_ns))
        return 0;
    double total_ns = 1, count = 0;
    struct frame_mark_row mark;
    for (EACH_ROW(mark, rows_of(&model->frames.marks, series->index)))
        total_ns += (double)(mark.end_ns - mark.at.ns);
    const double mean_ns = total_ns / (double)series->count;
    for (EACH_CAPTURED(part, &model->gpu.pauses, series->process, selected)) {
        struct time_range framed = {part.to_ns, part.to_ns};
        for (EACH_ROW(mark,
                      rows_between(&model->frames.marks, series->index, part.from_ns, part.to_ns)))
            framed = (struct time_range){least_of(framed.from_ns, mark.at.ns), mark.end_ns};
        const struct time_range capture =
            capture_around(&model->gpu.pauses, series->process, part.from_ns);
        if (capture.from_ns == part.from_ns)
            count += fmin(1, (double)(framed.from_ns - part.from_ns) / mean_ns);
        if (capture.to_ns == part.to_ns)
            count += fmin(1, (double)(part.to_ns - framed.to_ns) / mean_ns);
    }
    return count;
}

/* The number of frames in the process's main series; 0 if it has none. */
static double frame_count_of(struct tally *tally, uint64_t pid)
{
    const struct series_facts *best = NULL;
    uint64_t most = 0;
    for (ARRAY_EACH(series, tally->model.frames.series)) {
        const uint64_t score =
            series->process && series->process->pid == pid
                ? selection_series_score(tally->selection, series->name, series->count)
                : 0;
        best = score > most ? series : best;
        most = score > most ? score : most;
    }
    return best ? (double)best->count + cut_frames_of(tally, best) : 0;
}

/* Exact for a whole number of frames. */
static int64_t per_frame(int64_t total_ns, double frame_count)
{
    if (frame_count < 1)
        return NO_TIME;
    return frame_count == floor(frame_count) ? total_ns / (int64_t)frame_count
                                             : (int64_t)((double)total_ns / frame_count);
}

static void list_zones(struct tally *tally, struct map *zones, zone_stats_list *rows)
{
    uint64_t pid = UINT64_MAX;
    double frame_count = 0;
    for (MAP_EACH(zone_tally, zone, zones)) {
        if (!zone->time.count)
            continue;
        zone->row.time = durations_from(&zone->time);
        if (zone->row.pid != pid)
            frame_count = frame_count_of(tally, zone->row.pid);
        pid = zone->row.pid;
        zone->row.per_frame_ns = per_frame(zone->row.time.total_ns, frame_count);
        ARRAY_APPEND(*rows, zone->row);
    }
    array_sort(rows, compare_zones);
    map_clear(zones);
}

static void list_series(struct model *model, const struct series_facts *series, struct stats *stats)
{
    struct frame_summary summary = {0};
    frame_summary_make(model, series->index, &summary);
    struct frame_stats row = {.name = series->name,
                              .pid = series->process->pid,
                              .fps = frames_per_second(&summary.times),
                              .low_1_percent_fps = low_1_percent_fps(&summary.times),
                              .sums = summary.sums,
                              .gpu_latency_median_ns =
                                  durations_from(&summary.latencies).median_ns};
    row.time = durations_from(&summary.times);
    ARRAY_APPEND(stats->frames, row);
    const struct display_stats display = display_stats_of(model, series);
    if (display.present_mode)
        ARRAY_APPEND(stats->displays, display);
    const size_t first = stats->causes.count;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (summary.causes[cause].sums.count)
            ARRAY_APPEND(stats->causes, ((struct cause_stats){cause_keys[cause], row.name, row.pid,
                                                              summary.causes[cause].sums}));
    qsort(stats->causes.items + first, stats->causes.count - first, sizeof(struct cause_stats),
          compare_causes);
    frame_summary_free(&summary);
}

static struct queue_stats queue_row(struct tally *tally, struct queue_tally *sums)
{
    const struct trace_queue *queue = sums->queue;
    const int64_t from_ns = most_of(queue->process->start_ns, tally->stats->start_ns);
    const int64_t to_ns = least_of(queue->process->end_ns, tally->stats->end_ns);
    const int64_t busy_ns = (tally->selection->name ? queue_chosen_busy_ns : queue_busy_ns)(
        &tally->model.gpu, queue->index, from_ns, to_ns);
    const int64_t captured_ns =
        to_ns - from_ns - paused_ns(&tally->model.gpu.pauses, queue->process, from_ns, to_ns);
    if (!sums->delay.count)
        queue_add_first_delays(&tally->model.gpu, queue->index, &sums->delay);
    return (struct queue_stats){queue->name,
                                queue->api,
                                queue->device,
                                queue->process->pid,
                                busy_ns,
                                (double)busy_ns / (double)most_of(captured_ns, most_of(busy_ns, 1)),
                                durations_from(&sums->delay)};
}

static void list_queues(struct tally *tally, struct stats *stats)
{
    for (size_t i = 0; i < tally->queues.count; i++)
        if (tally->queues.items[i].queue)
            ARRAY_APPEND(stats->queues, queue_row(tally, &tally->queues.items[i]));
    array_sort(&stats->queues, compare_queues);
    free(tally->queues.items);
}

static void list_locks(struct tally *tally, struct stats *stats)
{
    for (ARRAY_EACH(lock, tally->locks)) {
        lock->row.wait = durations_from(&lock->wait);
        lock->row.hold = durations_from(&lock->hold);
        if (lock->row.name)
            ARRAY_APPEND(stats->locks, lock->row);
    }
    array_sort(&stats->locks, compare_locks);
    free(tally->locks.items);
}

static void list_pools(struct tally *tally, struct stats *stats)
{
    for (ARRAY_EACH(pool, tally->pools)) {
        if (!pool->name)
            continue;
        /* What was in use at a pause may have been freed in it. */
        if (paused_ns(&tally->model.gpu.pauses, pool->process, pool->last_ns, stats->end_ns))
            pool->unfreed_bytes = pool->unfreed_count = 0;
        ARRAY_APPEND(stats->pools, *pool);
    }
    array_sort(&stats->pools, compare_pools);
    free(tally->pools.items);
}

static void list_counters(struct tally *tally, struct stats *stats)
{
    for (ARRAY_EACH(series, tally->gpu_quantities))
        ARRAY_APPEND(tally->counters, *series);
    free(tally->gpu_quantities.items);
    map_clear(&tally->gpu_series);
    for (ARRAY_EACH(series, tally->counters)) {
        if (!series->row.name)
            continue;
        series->row.mean = (double)(series->sum / series->row.count);
        ARRAY_APPEND(stats->counters, series->row);
    }
    array_sort(&stats->counters, compare_counters);
    free(tally->counters.items);
}

static void list_functions(struct tally *tally, struct stats *stats)
{
    for (MAP_EACH(function_tally, function, &tally->functions)) {
        if (!function->all)
            continue;
        function->row.self_share = function->self_weight / function->all->total_weight;
        function->row.total_share = function->total_weight / function->all->total_weight;
        ARRAY_APPEND(stats->functions, function->row);
    }
    array_sort(&stats->functions, compare_functions);
    map_clear(&tally->functions);
}

static void list_blocked(struct tally *tally, struct stats *stats)
{
    for (MAP_EACH(blocked_tally, place, &tally->blocked))
        ARRAY_APPEND(stats->blocked, place->row);
    array_sort(&stats->blocked, compare_blocked);
    map_clear(&tally->blocked);
    free(tally->last_waits.items);
}

static void list_events(const struct tally *tally, struct stats *stats)
{
    /* These describe a trace, and are nothing that happened in it. */
    static const bool is_left_out[TRACE_EVENT_COUNT] = {
        [TRACE_EVENT_fiber_renamed] = true, [TRACE_EVENT_track] = true,
        [TRACE_EVENT_info] = true,          [TRACE_EVENT_core] = true,
        [TRACE_EVENT_shader] = true,        [TRACE_EVENT_shader_statistic] = true,
        [TRACE_EVENT_shader_code] = true};
    for (size_t i = 0; i < TRACE_EVENT_COUNT; i++)
        if (tally->events[i] && !is_left_out[i])
            ARRAY_APPEND(stats->events,
                         ((struct event_count){trace_event_names[i], tally->events[i]}));
}

void tally_finish(struct tally *tally)
{
    struct stats *stats = tally->stats;
    /* Only frames need the threads' side of the model. */
    if (tally->model.frames.marks.count)
        model_finish(&tally->model);
    else
        gpu_time_finish(&tally->model.gpu);
    stats->paused_ns = paused_ns(&tally->model.gpu.pauses, NULL, stats->start_ns, stats->end_ns);
    list_queues(tally, stats);
    list_zones(tally, &tally->gpu_zones, &stats->gpu_zones);
    list_zones(tally, &tally->cpu_zones, &stats->cpu_zones);
    list_zones(tally, &tally->slices, &stats->slices);
    const struct series_facts **all_series = frame_store_sorted_series(&tally->model.frames);
    for (const struct series_facts **series = all_series; *series; series++)
        list_series(&tally->model, *series, stats);
    free(all_series);
    array_sort(&stats->frames, compare_frames);
    list_locks(tally, stats);
    list_pools(tally, stats);
    list_counters(tally, stats);
    list_functions(tally, stats);
    list_blocked(tally, stats);
    list_events(tally, stats);
    stats->has_shaders = tally->events[TRACE_EVENT_shader] > 0;
    array_sort(&stats->losses, compare_losses);

    ARRAY_FREE_NESTED(tally->threads);
    ARRAY_FREE_NESTED(tally->tracks);
    free(tally->sites.items);
    map_clear(&tally->kinds);
    model_free(&tally->model);
}
