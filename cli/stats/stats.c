/* Turns the running sums of one reading into the sorted rows of `stats`. */
#include "cli/stats/stats.h"

#include "cli/stats/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static int compare_gpu_zones(const struct zone_stats *a, const struct zone_stats *b)
{
    int order = a->queue ? strcmp(a->queue, b->queue) : 0;
    order = order || !a->kind ? order : strcmp(a->kind, b->kind);
    return order ? order : strverscmp(a->size ? a->size : "", b->size ? b->size : "");
}

/* Defines sort_NAME(rows, count): the greatest weight first, then by name and process. */
#define DEFINE_SORT(name_, type, weight, last_order)                \
    static int compare_##name_(const void *left, const void *right) \
    {                                                               \
        const struct type *a = left;                                \
        const struct type *b = right;                               \
        int order = COMPARE(b->weight, a->weight);                  \
        order = order ? order : strcmp(a->name, b->name);           \
        order = order ? order : COMPARE(a->pid, b->pid);            \
        return order ? order : (last_order);                        \
    }                                                               \
    static void sort_##name_(struct type rows[], size_t count)      \
    {                                                               \
        if (count)                                                  \
            qsort(rows, count, sizeof *rows, compare_##name_);      \
    }
DEFINE_SORT(zones, zone_stats, time.total_ns, compare_gpu_zones(a, b))
DEFINE_SORT(frames, frame_stats, time.count, 0)
DEFINE_SORT(causes, cause_stats, sums.total_ns, 0)
DEFINE_SORT(queues, queue_stats, busy_ns, 0)
DEFINE_SORT(locks, lock_stats, wait.total_ns, 0)
DEFINE_SORT(pools, pool_stats, peak_bytes, 0)
DEFINE_SORT(counters, counter_stats, count, 0)
DEFINE_SORT(functions, function_stats, self_count,
            strcmp(a->kind, b->kind) ? strcmp(a->kind, b->kind) : strcmp(a->module, b->module))
DEFINE_SORT(losses, loss_stats, count, 0)

/* Of the process's main series; 0 if it has none. */
static uint64_t frame_count_of(const struct model *model, const struct selection *selection,
                               uint64_t pid)
{
    uint64_t most = 0, count = 0;
    for (size_t i = 0; i < model->series.count; i++) {
        const struct series_facts *series = &model->series.items[i];
        const uint64_t claim = series->process && series->process->pid == pid
                                   ? selection_series_claim(selection, series->name, series->count)
                                   : 0;
        count = claim > most ? series->count : count;
        most = claim > most ? claim : most;
    }
    return count;
}

static struct zone_stats *zone_rows(const struct model *model, const struct selection *selection,
                                    struct dictionary *zones, size_t *count)
{
    *count = zones->values.count;
    struct zone_stats *rows = allocated(calloc(*count + 1, sizeof *rows));
    uint64_t pid = UINT64_MAX;
    int64_t frame_count = 0;
    for (DICTIONARY_EACH(zone_tally, zone, zones)) {
        zone->row.time = durations_from(&zone->time);
        if (zone->row.pid != pid)
            frame_count = (int64_t)frame_count_of(model, selection, zone->row.pid);
        pid = zone->row.pid;
        zone->row.per_frame_ns = frame_count ? zone->row.time.total_ns / frame_count : NO_TIME;
        rows[zone->entry.index] = zone->row;
    }
    sort_zones(rows, *count);
    dictionary_free(zones);
    return rows;
}

static void list_series(struct model *model, uint32_t index, struct stats *stats)
{
    const struct series_facts *series = &model->series.items[index];
    struct frame_survey survey = {0};
    frame_survey_make(model, index, &survey);
    struct frame_stats row = {.name = series->name,
                              .pid = series->process->pid,
                              .fps = 1e9 * (double)survey.times.count / (double)survey.times.total,
                              .low_1_percent_fps = 1e9 / distribution_mean_of_top(&survey.times, 1),
                              .sums = survey.sums,
                              .gpu_latency_median_ns = durations_from(&survey.latencies).median_ns};
    row.time = durations_from(&survey.times);
    ARRAY_APPEND(stats->frames, row);
    const size_t first = stats->causes.count;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (survey.causes[cause].sums.count)
            ARRAY_APPEND(stats->causes, ((struct cause_stats){cause_key(cause), row.name, row.pid,
                                                              survey.causes[cause].sums}));
    sort_causes(stats->causes.items + first, stats->causes.count - first);
    frame_survey_free(&survey);
}

static void list_frames(struct model *model, struct stats *stats)
{
    uint32_t *all = series_in_order(model);
    for (const uint32_t *series = all; *series != UINT32_MAX; series++)
        list_series(model, *series, stats);
    free(all);
    sort_frames(stats->frames.items, stats->frames.count);
}

static struct queue_stats queue_row(struct tally *tally, struct queue_tally *sums)
{
    const struct trace_queue *queue = sums->queue;
    const int64_t from_ns = most_of(queue->process->start_ns, tally->stats->start_ns);
    const int64_t to_ns = least_of(queue->process->end_ns, tally->stats->end_ns);
    const bool is_by_name = tally->selection && tally->selection->name;
    const int64_t busy_ns = (is_by_name ? queue_chosen_busy_ns : queue_busy_ns)(
        &tally->model, queue->index, from_ns, to_ns);
    if (!sums->delay.count)
        queue_add_first_delays(&tally->model, queue->index, &sums->delay);
    return (struct queue_stats){queue->name,
                                queue->api,
                                queue->device,
                                queue->process->pid,
                                busy_ns,
                                (double)busy_ns / (double)most_of(to_ns - from_ns, busy_ns),
                                durations_from(&sums->delay)};
}

static void list_queues(struct tally *tally, struct stats *stats)
{
    for (size_t i = 0; i < tally->queues.count; i++) {
        if (!tally->queues.items[i].queue)
            continue;
        const struct queue_stats row = queue_row(tally, &tally->queues.items[i]);
        ARRAY_APPEND(stats->queues, row);
    }
    sort_queues(stats->queues.items, stats->queues.count);
    free(tally->queues.items);
}

static void list_locks(struct tally *tally, struct stats *stats)
{
    for (size_t i = 0; i < tally->locks.count; i++) {
        struct lock_tally *lock = &tally->locks.items[i];
        lock->row.wait = durations_from(&lock->wait);
        lock->row.hold = durations_from(&lock->hold);
        if (lock->row.name)
            ARRAY_APPEND(stats->locks, lock->row);
    }
    sort_locks(stats->locks.items, stats->locks.count);
    free(tally->locks.items);
}

static void list_pools(struct tally *tally, struct stats *stats)
{
    for (size_t i = 0; i < tally->pools.count; i++)
        if (tally->pools.items[i].name)
            ARRAY_APPEND(stats->pools, tally->pools.items[i]);
    sort_pools(stats->pools.items, stats->pools.count);
    free(tally->pools.items);
}

static void list_counters(struct tally *tally, struct stats *stats)
{
    for (size_t i = 0; i < tally->counters.count; i++) {
        struct counter_tally *series = &tally->counters.items[i];
        if (!series->row.name)
            continue;
        series->row.mean = (double)(series->sum / series->row.count);
        ARRAY_APPEND(stats->counters, series->row);
    }
    sort_counters(stats->counters.items, stats->counters.count);
    free(tally->counters.items);
}

static void list_functions(struct tally *tally, struct stats *stats)
{
    for (DICTIONARY_EACH(function_tally, function, &tally->functions)) {
        if (!function->all)
            continue;
        function->row.self_share = function->self_weight / function->all->total_weight;
        function->row.total_share = function->total_weight / function->all->total_weight;
        ARRAY_APPEND(stats->functions, function->row);
    }
    sort_functions(stats->functions.items, stats->functions.count);
    dictionary_free(&tally->functions);
}

static void list_events(const struct tally *tally, struct stats *stats)
{
#define TYPE_NAME(type) #type,
    static const char *const types[] = {COUNTED_EVENTS(TYPE_NAME)};
    for (size_t i = 0; i < EVENT_TYPE_COUNT; i++)
        if (tally->events[i])
            ARRAY_APPEND(stats->events, ((struct event_count){types[i], tally->events[i]}));
}

static void free_nestings(struct nesting *nestings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(nestings[i].items);
    free(nestings);
}

bool stats_gather(struct input *input, bool splits_by_size, struct stats *stats)
{
    const struct selection *selection = input_selection(input);
    *stats = (struct stats){.start_ns = most_of(input_start_ns(input), selection->from_ns),
                            .end_ns = least_of(input_end_ns(input), selection->to_ns),
                            .texts = allocated(calloc(1, sizeof *stats->texts))};
    struct tally tally = {.splits_by_size = splits_by_size, .stats = stats};
    model_init(&tally.model, selection->pid, selection->from_ns, selection->to_ns);
    if (selection->name || selection->from_ns != INT64_MIN || selection->to_ns != INT64_MAX)
        tally.selection = selection;
    const struct trace_visitor dropped = tally_dropped();
    bool whole = input_read_both(input, &tally_kept, &dropped, &tally);
    model_finish(&tally.model, tally.model.frames.count > 0);

    list_queues(&tally, stats);
    stats->gpu_zones.items =
        zone_rows(&tally.model, selection, &tally.gpu_zones, &stats->gpu_zones.count);
    stats->cpu_zones.items =
        zone_rows(&tally.model, selection, &tally.cpu_zones, &stats->cpu_zones.count);
    stats->slices.items = zone_rows(&tally.model, selection, &tally.slices, &stats->slices.count);
    list_frames(&tally.model, stats);
    list_locks(&tally, stats);
    list_pools(&tally, stats);
    list_counters(&tally, stats);
    list_functions(&tally, stats);
    list_events(&tally, stats);
    sort_losses(stats->losses.items, stats->losses.count);

    free_nestings(tally.threads.items, tally.threads.count);
    free_nestings(tally.tracks.items, tally.tracks.count);
    free(tally.sites.items);
    dictionary_free(&tally.kinds);
    model_free(&tally.model);
    return whole;
}

void stats_free(struct stats *stats)
{
    struct table tables[STATS_TABLE_COUNT];
    stats_tables(stats, tables);
    for (size_t i = 0; i < STATS_TABLE_COUNT; i++)
        free((void *)tables[i].rows);
    dictionary_free(stats->texts);
    free(stats->texts);
}
