/* Gives each zone its figures and its verdict. */
#include "analysis/compare/comparison.h"

#include "analysis/compare/estimates.h"

#include "base/text.h"

#include <math.h>

/* Rounded, so that a change of exactly the threshold is not over it. */
static double change_of(double shift)
{
    return isfinite(shift) ? round(expm1(shift) * 1e6) / 1e6 + 0.0 : NAN;
}

static int64_t time_of(double ns)
{
    return (int64_t)fmin(round(ns), 0x1p62);
}

static int64_t median_time(double *figures, size_t count)
{
    return count ? time_of(median_of(figures, count)) : NO_TIME;
}

static void set_costs(const struct measurements *all, const struct zone_measurements *measured,
                      enum measure measure, struct zone_change *zone)
{
    double costs_ns[SIDE_COUNT];
    double calls[SIDE_COUNT];
    for (enum comparison_side side = 0; side < SIDE_COUNT; side++) {
        const struct cost_tally *tally = &measured->sides[side].costs[measured->unit];
        costs_ns[side] = measurements_level(all, side, &tally->measures[measure]);
        calls[side] = measurements_level(all, side, &tally->calls);
    }
    const struct estimate *estimate = &measured->estimates[measure];
    const double count_shift = log(calls[SIDE_NEW] / calls[SIDE_BASE]);
    zone->basis = measure == MEASURE_TRIMMED ? "trimmed" : "mean";
    zone->base_cost_ns = time_of(costs_ns[SIDE_BASE]);
    zone->new_cost_ns = time_of(costs_ns[SIDE_NEW]);
    zone->cost_change_ns = zone->new_cost_ns - zone->base_cost_ns;
    zone->change = change_of(estimate->value);
    zone->change_low = change_of(estimate->low);
    zone->change_high = change_of(estimate->high);
    zone->base_calls = round(calls[SIDE_BASE] * 1e6) / 1e6;
    zone->new_calls = round(calls[SIDE_NEW] * 1e6) / 1e6;
    zone->calls_change = change_of(count_shift);
    zone->base_call_ns =
        calls[SIDE_BASE] > 0 ? time_of(costs_ns[SIDE_BASE] / calls[SIDE_BASE]) : NO_TIME;
    zone->new_call_ns =
        calls[SIDE_NEW] > 0 ? time_of(costs_ns[SIDE_NEW] / calls[SIDE_NEW]) : NO_TIME;
    zone->call_change = change_of(estimate->value - count_shift);
    zone->run_change_ns = costs_ns[SIDE_NEW] - costs_ns[SIDE_BASE];
    if (measured->unit == PER_FRAME && !all->lacks_frames)
        zone->run_change_ns *= all->frame_counts[SIDE_BASE];
}

static bool matters(const struct comparison_settings *settings, double change, int64_t base_ns)
{
    return fabs(change) > settings->threshold &&
           fabs(change) * fmax((double)base_ns, 1) >= (double)settings->min_change_ns;
}

static enum change_verdict judge_cost(const struct comparison_settings *settings,
                                      const struct zone_change *zone)
{
    if (!matters(settings, zone->change, zone->base_cost_ns))
        return VERDICT_UNCHANGED;
    return zone->change_low > 0    ? VERDICT_SLOWER
           : zone->change_high < 0 ? VERDICT_FASTER
                                   : VERDICT_UNCLEAR;
}

static bool is_decided(enum change_verdict verdict)
{
    return verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER;
}

/* Tails are the first to suffer from a busy machine, so there the whole interval must be over.
 * Work that only moved between calls has another tail, but also another count or other short
 * calls. */
static enum change_verdict judge_tail(const struct comparison_settings *settings,
                                      const struct zone_measurements *measured,
                                      const struct zone_change *zone)
{
    const enum zone_role role = measured->zone->role;
    const double trimmed = change_of(measured->estimates[MEASURE_TRIMMED].value);
    if (measured->has_unfair_tail || role == ROLE_QUEUE || role == ROLE_ALL_QUEUES ||
        fabs(zone->calls_change) > settings->threshold)
        return VERDICT_UNCHANGED;
    const double median = (double)zone->new_median_ns / fmax((double)zone->base_median_ns, 1) - 1;
    const bool others_fell = fmin(fmin(trimmed, median), zone->change) < -settings->threshold;
    const bool others_rose = fmax(fmax(trimmed, median), zone->change) > settings->threshold;
    if (zone->p95_change_low > 0 && matters(settings, zone->p95_change_low, zone->base_p95_ns) &&
        (!others_fell || role == ROLE_FRAMES)) /* stutter is a fault at any frame rate */
        return VERDICT_SLOWER;
    if (zone->p95_change_high < 0 && matters(settings, zone->p95_change_high, zone->base_p95_ns) &&
        !others_rose)
        return VERDICT_FASTER;
    return VERDICT_UNCHANGED;
}

/* The mean is the cost, but a few outliers can blur it. The trimmed mean then decides, if it tells
 * of a change that the mean allows. */
static void judge(const struct measurements *all, const struct zone_measurements *measured,
                  struct zone_change *zone)
{
    set_costs(all, measured, MEASURE_MEAN, zone);
    if (isnan(zone->change)) {
        zone->outcome = zone->base_call_ns == NO_TIME ? VERDICT_NEW : VERDICT_MISSING;
        return;
    }
    zone->outcome = judge_cost(&all->settings, zone);
    struct zone_change trimmed = *zone;
    set_costs(all, measured, MEASURE_TRIMMED, &trimmed);
    trimmed.outcome = judge_cost(&all->settings, &trimmed);
    if (!is_decided(zone->outcome) && is_decided(trimmed.outcome) &&
        !(trimmed.change < zone->change_low || trimmed.change > zone->change_high))
        *zone = trimmed;

    const enum change_verdict tail = judge_tail(&all->settings, measured, zone);
    if (zone->outcome != VERDICT_SLOWER && is_decided(tail) && tail != zone->outcome) {
        set_costs(all, measured, MEASURE_MEAN, zone);
        zone->outcome = tail;
        zone->basis = "p95";
    }
}

static struct zone_change describe(const struct measurements *all,
                                   struct zone_measurements *measured)
{
    struct side_tally *base = &measured->sides[SIDE_BASE];
    struct side_tally *new = &measured->sides[SIDE_NEW];
    const struct estimate *tail = &measured->estimates[MEASURE_TAIL];
    struct zone_change change = {
        .per = measured->unit == PER_FRAME ? "frame" : "run",
        .base_count = base->count,
        .new_count = new->count,
        .base_median_ns = median_time(base->medians.items, base->medians.count),
        .new_median_ns = median_time(new->medians.items, new->medians.count),
        .base_p95_ns = median_time(base->tails.items, base->tails.count),
        .new_p95_ns = median_time(new->tails.items, new->tails.count),
        .p95_change = change_of(tail->value),
        .p95_change_low = change_of(tail->low),
        .p95_change_high = change_of(tail->high),
    };
    judge(all, measured, &change);
    return change;
}

/* Whether the zone's change is one of sleep, as a frame cap's is. Where the zone is longer, it is
 * most of its thread's sleep; and either that changed with it, or the thread hardly ran. */
static bool sleeps(const struct zone_measurements *measured, const struct zone_change *zone)
{
    const bool grew = zone->cost_change_ns > 0;
    const struct thread_use *more = &measured->sides[grew ? SIDE_NEW : SIDE_BASE].thread_use;
    const struct thread_use *less = &measured->sides[grew ? SIDE_BASE : SIDE_NEW].thread_use;
    const double half_ns = fabs((double)zone->cost_change_ns) / 2;
    return measured->unit == PER_FRAME && more->sleep_ns > 0 &&
           (double)most_of(zone->base_cost_ns, zone->new_cost_ns) >= more->sleep_ns / 2 &&
           (more->sleep_ns - less->sleep_ns >= half_ns || more->awake_ns < half_ns);
}

/* Whether the frame, or else the run, changed by at least half as much as the wait did. */
static bool whole_follows(const struct measurements *all, const struct zone_change *whole,
                          const struct zone_change *wait)
{
    const bool is_sure = isnan(whole->change_low) ? fabs(whole->change) > all->settings.threshold
                                                  : whole->change_low * whole->change_high > 0;
    return is_sure && (whole->change > 0) == (wait->outcome == VERDICT_SLOWER) &&
           fabs(whole->run_change_ns) >= fabs(wait->run_change_ns) / 2;
}

static void excuse_waits(const struct measurements *all, struct zone_change *changes)
{
    const struct zone_change *whole = &changes[all->tree.whole->entry.index];
    for (size_t i = 0; i < all->zones.count; i++) {
        const struct zone_measurements *each = &all->zones.items[i];
        if (is_decided(changes[i].outcome) &&
            (each->zone->role == ROLE_WAIT || sleeps(each, &changes[i])) &&
            !whole_follows(all, whole, &changes[i]))
            changes[i].outcome = VERDICT_WAITING;
    }
}

static bool is_one_sided(const struct zone_change *zone)
{
    return zone->outcome == VERDICT_NEW || zone->outcome == VERDICT_MISSING;
}

/* What a new or missing GPU zone adds to those around it. What went away counts double, since
 * renamed work has noise of its own. New work that comes only now and then may be noise itself. */
static double added_cost_ns(const struct measurements *all, const struct zone_change *changes,
                            const struct zone_measurements *measured)
{
    const struct matched_zone *zone = measured->zone;
    const struct zone_change *change = &changes[zone->entry.index];
    if (!measured->is_row || !zone->queue || !is_one_sided(change) ||
        (zone->parent && all->zones.items[zone->parent->entry.index].is_row &&
         is_one_sided(&changes[zone->parent->entry.index])))
        return 0;
    if (change->outcome == VERDICT_MISSING)
        return 2 * (double)change->cost_change_ns;
    const bool is_steady =
        measured->sides[SIDE_NEW].medians.count == all->settings.run_counts[SIDE_NEW] &&
        change->new_calls >= LEAST_CALLS_PER_FRAME;
    return is_steady ? (double)change->cost_change_ns : 0;
}

/* A long new kernel can look like an outlier among its queue's submits, or like a busy machine. But
 * its name shows that it is neither, so it decides for its parents and its queue. */
static void count_new_gpu_work(const struct measurements *all, struct zone_change *changes)
{
    double(*added_ns)[COST_UNIT_COUNT] = allocated(calloc(all->zones.count, sizeof *added_ns));
    for (ARRAY_EACH(each, all->zones)) {
        const double ns = added_cost_ns(all, changes, each);
        if (ns == 0)
            continue;
        added_ns[each->zone->queue->entry.index][each->unit] += ns;
        added_ns[all->tree.all_queues->entry.index][each->unit] += ns;
        for (const struct matched_zone *above = each->zone->parent; above; above = above->parent)
            added_ns[above->entry.index][each->unit] += ns;
    }
    for (size_t i = 0; i < all->zones.count; i++) {
        struct zone_change *zone = &changes[i];
        if (zone->outcome == VERDICT_UNCLEAR && zone->change > 0 &&
            added_ns[i][all->zones.items[i].unit] >
                all->settings.threshold * (double)zone->base_cost_ns) {
            zone->outcome = VERDICT_SLOWER;
            zone->basis = "new work";
        }
    }
    free(added_ns);
}

static int compare_zones(const void *first, const void *second)
{
    const struct zone_change *a = first, *b = second;
    int order = COMPARE(a->outcome, b->outcome);
    order = order ? order : COMPARE(round(fabs(b->run_change_ns)), round(fabs(a->run_change_ns)));
    order = order ? order : strcmp(a->path, b->path);
    return order ? order : strcmp(a->kind, b->kind);
}

static struct compared_figures figures_of(const struct compared_shader *shader)
{
    if (!shader)
        return (struct compared_figures){NAN, NAN, NAN, NAN};
    return (struct compared_figures){shader->figures[FIGURE_REGISTERS],
                                     shader->figures[FIGURE_SPILLS], shader->occupancy,
                                     shader->figures[FIGURE_INSTRUCTIONS]};
}

static bool figures_differ(const struct compared_shader *base, const struct compared_shader *new)
{
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (fabs(base->figures[i] - new->figures[i]) > 0)
            return true;
    return false;
}

/* By its own runs, unless its shared passes take longer. */
static void set_shader_costs(const struct measurements *all, const char *id,
                             struct shader_change *row)
{
    double most_ns = -1;
    for (int is_shared = 0; is_shared <= 1; is_shared++) {
        const struct matched_zone *zone = zone_tree_find_shader(&all->tree, id, is_shared);
        if (!zone)
            continue;
        const struct zone_measurements *measured = &all->zones.items[zone->entry.index];
        const bool is_per_frame = measured->unit == PER_FRAME;
        struct zone_change costs;
        set_costs(all, measured, MEASURE_MEAN, &costs);
        const double ns = (double)most_of(costs.base_cost_ns, costs.new_cost_ns) *
                          (is_per_frame ? all->frame_counts[SIDE_BASE] : 1);
        if (ns <= most_ns)
            continue;
        most_ns = ns;
        row->timed = is_shared ? "shared" : "own";
        row->per = is_per_frame ? "frame" : "run";
        row->base_cost_ns = costs.base_call_ns == NO_TIME ? NO_TIME : costs.base_cost_ns;
        row->new_cost_ns = costs.new_call_ns == NO_TIME ? NO_TIME : costs.new_cost_ns;
        row->change = costs.change;
        row->change_low = costs.change_low;
        row->change_high = costs.change_high;
        row->run_change_ns = costs.run_change_ns;
    }
}

/* Either may be NULL. */
static void add_shader(const struct measurements *all, const struct compared_shader *base,
                       const struct compared_shader *new, struct comparison *result)
{
    if (base && new && !new->paired_by && !figures_differ(base, new))
        return;
    struct map *texts = &result->texts;
    struct shader_change row = {.status = !base            ? "new"
                                          : !new           ? "missing"
                                          : new->is_edit   ? "edited"
                                          : new->paired_by ? "replaced"
                                                           : "recompiled",
                                .name = text_keep(texts, (new ? new : base)->name),
                                .base_name = text_keep(texts, base ? base->name : NULL),
                                .base_id = text_keep(texts, base ? base->entry.name : NULL),
                                .new_id = text_keep(texts, new ? new->entry.name : NULL),
                                .paired_by = new ? new->paired_by : NULL,
                                .base_cost_ns = NO_TIME,
                                .new_cost_ns = NO_TIME,
                                .change = NAN,
                                .change_low = NAN,
                                .change_high = NAN,
                                .figures = {figures_of(base), figures_of(new)}};
    set_shader_costs(all, (base ? base : new)->entry.name, &row);
    if (row.timed || !all->has_pattern)
        ARRAY_APPEND(result->shaders, row);
}

static int compare_shaders(const void *first, const void *second)
{
    const struct shader_change *a = first, *b = second;
    int order = COMPARE(!a->paired_by, !b->paired_by);
    order = order ? order : COMPARE(round(fabs(b->run_change_ns)), round(fabs(a->run_change_ns)));
    order = order ? order : strcmp(a->name, b->name);
    return order ? order
                 : strcmp(a->new_id ? a->new_id : a->base_id, b->new_id ? b->new_id : b->base_id);
}

static void list_shaders(const struct measurements *all, struct comparison *result)
{
    const struct map *sides = all->tree.shaders.sides;
    for (MAP_EACH(compared_shader, new, &sides[SIDE_NEW]))
        add_shader(all, new->partner, new, result);
    for (MAP_EACH(compared_shader, base, &sides[SIDE_BASE]))
        if (!base->partner)
            add_shader(all, base, NULL, result);
    array_sort(&result->shaders, compare_shaders);
}

/* Versions of gpuzone that describe no shaders make up other names, and time no runs of dispatches.
 * Returns the side that has GPU work but no shaders, while the other has some; else SIDE_COUNT. */
static enum comparison_side side_of_older_version(const struct measurements *all)
{
    const struct map *shaders = all->tree.shaders.sides;
    const enum comparison_side side = map_count(&shaders[SIDE_BASE]) ? SIDE_NEW : SIDE_BASE;
    if (map_count(&shaders[side]) || !map_count(&shaders[SIDE_COUNT - 1 - side]))
        return SIDE_COUNT;
    return all->zones.items[all->tree.all_queues->entry.index].sides[side].count ? side
                                                                                 : SIDE_COUNT;
}

static void warn_of_version(enum comparison_side side, struct comparison *result)
{
    char *text = text_format(
        "The %s side describes no shaders. If an older gpuzone recorded it, its passes and "
        "dispatches have other names, and so are new or missing here: record it again.",
        side == SIDE_BASE ? "base" : "new");
    ARRAY_APPEND(result->warnings,
                 ((struct comparison_warning){"version", text_keep_made(&result->texts, text)}));
}

struct comparison comparison_make(struct measurements *all)
{
    estimates_make(all);
    const size_t count = all->zones.count;
    struct zone_change *changes = allocated(calloc(count, sizeof *changes));
    for (size_t i = 0; i < count; i++)
        changes[i] = describe(all, &all->zones.items[i]);
    excuse_waits(all, changes);
    const enum comparison_side older = side_of_older_version(all);
    if (older == SIDE_COUNT)
        count_new_gpu_work(all, changes);

    const size_t *unclean = all->unclean_counts;
    struct comparison result = {changes, .settings = all->settings, all->has_losses,
                                .unclean_counts = {unclean[SIDE_BASE], unclean[SIDE_NEW]},
                                .stopped_cleanly = !unclean[SIDE_BASE] && !unclean[SIDE_NEW]};
    for (size_t i = 0; i < count; i++) {
        const struct matched_zone *zone = all->zones.items[i].zone;
        if (!all->zones.items[i].is_row)
            continue;
        struct zone_change *row = &changes[result.zone_count++];
        *row = changes[i];
        row->kind = text_keep(&result.texts, zone->kind);
        row->name = text_keep(&result.texts, zone->new_name ? zone->new_name : zone->name);
        row->path = text_keep_made(&result.texts, matched_zone_path(zone));
        result.counts[row->outcome]++;
        result.compared_count += !is_one_sided(row);
    }
    qsort(changes, result.zone_count, sizeof *changes, compare_zones);
    conditions_compare(&all->conditions, all->settings.threshold, &result.warnings, &result.texts);
    if (older == SIDE_COUNT)
        list_shaders(all, &result);
    else if (result.compared_count < result.zone_count)
        warn_of_version(older, &result);
    result.is_regression =
        result.counts[VERDICT_SLOWER] || (unclean[SIDE_NEW] && !unclean[SIDE_BASE]);
    return result;
}

void comparison_free(struct comparison *comparison)
{
    map_clear(&comparison->texts);
    free(comparison->zones);
    free(comparison->shaders.items);
    free(comparison->warnings.items);
}
