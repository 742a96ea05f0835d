/* Gives each zone its figures and its verdict. */
#include "cli/compare/comparison.h"

#include "cli/compare/study.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static void set_costs(const struct study *study, const struct evidence *evidence,
                      enum measure measure, struct zone_change *zone)
{
    double costs_ns[SIDE_COUNT];
    double calls[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct cost_tally *tally = &evidence->sides[side].costs[evidence->unit];
        costs_ns[side] = study_level(study, side, &tally->measures[measure]);
        calls[side] = study_level(study, side, &tally->calls);
    }
    const struct estimate *estimate = &evidence->estimates[measure];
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
    if (evidence->unit == PER_FRAME && !study->lacks_frames)
        zone->run_change_ns *= study->frame_counts[SIDE_BASE];
}

static bool matters(const struct comparison_request *request, double change, int64_t base_ns)
{
    return fabs(change) > request->threshold &&
           fabs(change) * fmax((double)base_ns, 1) >= (double)request->min_change_ns;
}

static enum change_verdict judge_cost(const struct comparison_request *request,
                                      const struct zone_change *zone)
{
    if (!matters(request, zone->change, zone->base_cost_ns))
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
static enum change_verdict judge_tail(const struct comparison_request *request,
                                      const struct evidence *evidence,
                                      const struct zone_change *zone)
{
    const enum role role = evidence->zone->role;
    const double trimmed = change_of(evidence->estimates[MEASURE_TRIMMED].value);
    if (evidence->has_unfair_tail || role == ROLE_QUEUE || role == ROLE_ALL_QUEUES ||
        fabs(zone->calls_change) > request->threshold)
        return VERDICT_UNCHANGED;
    const double median = (double)zone->new_median_ns / fmax((double)zone->base_median_ns, 1) - 1;
    const bool others_fell = fmin(fmin(trimmed, median), zone->change) < -request->threshold;
    const bool others_rose = fmax(fmax(trimmed, median), zone->change) > request->threshold;
    if (zone->p95_change_low > 0 && matters(request, zone->p95_change_low, zone->base_p95_ns) &&
        (!others_fell || role == ROLE_FRAMES)) /* stutter is a fault at any frame rate */
        return VERDICT_SLOWER;
    if (zone->p95_change_high < 0 && matters(request, zone->p95_change_high, zone->base_p95_ns) &&
        !others_rose)
        return VERDICT_FASTER;
    return VERDICT_UNCHANGED;
}

/* The mean is the cost, but a few outliers can blur it. The trimmed mean then decides, if it tells
 * of a change that the mean allows. */
static void judge(const struct study *study, const struct evidence *evidence,
                  struct zone_change *zone)
{
    set_costs(study, evidence, MEASURE_MEAN, zone);
    if (isnan(zone->change)) {
        zone->outcome = zone->base_call_ns == NO_TIME ? VERDICT_NEW : VERDICT_MISSING;
        return;
    }
    zone->outcome = judge_cost(study->request, zone);
    struct zone_change trimmed = *zone;
    set_costs(study, evidence, MEASURE_TRIMMED, &trimmed);
    trimmed.outcome = judge_cost(study->request, &trimmed);
    if (!is_decided(zone->outcome) && is_decided(trimmed.outcome) &&
        !(trimmed.change < zone->change_low || trimmed.change > zone->change_high))
        *zone = trimmed;

    const enum change_verdict tail = judge_tail(study->request, evidence, zone);
    if (zone->outcome != VERDICT_SLOWER && is_decided(tail) && tail != zone->outcome) {
        set_costs(study, evidence, MEASURE_MEAN, zone);
        zone->outcome = tail;
        zone->basis = "p95";
    }
}

static struct zone_change describe(const struct study *study, struct evidence *evidence)
{
    struct side_tally *base = &evidence->sides[SIDE_BASE];
    struct side_tally *new = &evidence->sides[SIDE_NEW];
    const struct estimate *tail = &evidence->estimates[MEASURE_TAIL];
    struct zone_change change = {
        .per = evidence->unit == PER_FRAME ? "frame" : "run",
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
    judge(study, evidence, &change);
    return change;
}

/* Whether the zone's change is one of sleep, as a frame cap's is. Where the zone is longer, it is
 * most of its thread's sleep; and either that changed with it, or the thread hardly ran. */
static bool sleeps(const struct evidence *evidence, const struct zone_change *zone)
{
    const bool grew = zone->cost_change_ns > 0;
    const struct thread_use *more = &evidence->sides[grew ? SIDE_NEW : SIDE_BASE].thread_use;
    const struct thread_use *less = &evidence->sides[grew ? SIDE_BASE : SIDE_NEW].thread_use;
    const double half_ns = fabs((double)zone->cost_change_ns) / 2;
    return evidence->unit == PER_FRAME && more->sleep_ns > 0 &&
           (double)most_of(zone->base_cost_ns, zone->new_cost_ns) >= more->sleep_ns / 2 &&
           (more->sleep_ns - less->sleep_ns >= half_ns || more->awake_ns < half_ns);
}

/* Whether the frame, or else the run, changed by at least half as much as the wait did. */
static bool whole_follows(const struct study *study, const struct zone_change *whole,
                          const struct zone_change *wait)
{
    const bool is_sure = isnan(whole->change_low) ? fabs(whole->change) > study->request->threshold
                                                  : whole->change_low * whole->change_high > 0;
    return is_sure && (whole->change > 0) == (wait->outcome == VERDICT_SLOWER) &&
           fabs(whole->run_change_ns) >= fabs(wait->run_change_ns) / 2;
}

static void excuse_waits(const struct study *study, struct zone_change *changes)
{
    const struct zone_change *whole = &changes[study->zones.whole->entry.index];
    for (size_t i = 0; i < study->evidence.count; i++) {
        const struct evidence *each = &study->evidence.items[i];
        if (is_decided(changes[i].outcome) &&
            (each->zone->role == ROLE_WAIT || sleeps(each, &changes[i])) &&
            !whole_follows(study, whole, &changes[i]))
            changes[i].outcome = VERDICT_WAITING;
    }
}

static bool is_one_sided(const struct zone_change *zone)
{
    return zone->outcome == VERDICT_NEW || zone->outcome == VERDICT_MISSING;
}

/* What a new or missing GPU zone adds to those around it. What went away counts double, since
 * renamed work has noise of its own. New work that comes only now and then may be noise itself. */
static double added_cost_ns(const struct study *study, const struct zone_change *changes,
                            const struct evidence *evidence)
{
    const struct zone *zone = evidence->zone;
    const struct zone_change *change = &changes[zone->entry.index];
    if (!evidence->is_row || !zone->queue || !is_one_sided(change) ||
        (zone->parent && study->evidence.items[zone->parent->entry.index].is_row &&
         is_one_sided(&changes[zone->parent->entry.index])))
        return 0;
    if (change->outcome == VERDICT_MISSING)
        return 2 * (double)change->cost_change_ns;
    const bool is_steady =
        evidence->sides[SIDE_NEW].medians.count == study->request->run_counts[SIDE_NEW] &&
        change->new_calls >= LEAST_CALLS_PER_FRAME;
    return is_steady ? (double)change->cost_change_ns : 0;
}

/* A long new kernel can look like an outlier among its queue's submits, or like a busy machine. But
 * its name shows that it is neither, so it decides for its parents and its queue. */
static void count_new_gpu_work(const struct study *study, struct zone_change *changes)
{
    double(*added_ns)[COST_UNIT_COUNT] = allocated(calloc(study->evidence.count, sizeof *added_ns));
    for (size_t i = 0; i < study->evidence.count; i++) {
        const struct evidence *each = &study->evidence.items[i];
        const double ns = added_cost_ns(study, changes, each);
        if (ns == 0)
            continue;
        added_ns[each->zone->queue->entry.index][each->unit] += ns;
        added_ns[study->zones.all_queues->entry.index][each->unit] += ns;
        for (const struct zone *above = each->zone->parent; above; above = above->parent)
            added_ns[above->entry.index][each->unit] += ns;
    }
    for (size_t i = 0; i < study->evidence.count; i++) {
        struct zone_change *zone = &changes[i];
        if (zone->outcome == VERDICT_UNCLEAR && zone->change > 0 &&
            added_ns[i][study->evidence.items[i].unit] >
                study->request->threshold * (double)zone->base_cost_ns) {
            zone->outcome = VERDICT_SLOWER;
            zone->basis = "new work";
        }
    }
    free(added_ns);
}

static char *interval_text(const struct zone_change *zone)
{
    if (isnan(zone->change))
        return NULL;
    if (isnan(zone->change_low) || isnan(zone->change_high))
        return text_format("too few");
    return text_format("%+.1f%% to %+.1f%%", 100 * zone->change_low, 100 * zone->change_high);
}

static int compare_zones(const void *first, const void *second)
{
    const struct zone_change *a = first;
    const struct zone_change *b = second;
    int order = COMPARE(a->outcome, b->outcome);
    order = order ? order : COMPARE(round(fabs(b->run_change_ns)), round(fabs(a->run_change_ns)));
    order = order ? order : strcmp(a->path, b->path);
    return order ? order : strcmp(a->kind, b->kind);
}

static void conclude(struct study *study, struct comparison *comparison)
{
    const size_t count = study->evidence.count;
    struct zone_change *changes = allocated(calloc(count, sizeof *changes));
    for (size_t i = 0; i < count; i++)
        changes[i] = describe(study, &study->evidence.items[i]);
    excuse_waits(study, changes);
    count_new_gpu_work(study, changes);

    comparison->zones = changes;
    for (size_t i = 0; i < count; i++) {
        const struct zone *zone = study->evidence.items[i].zone;
        if (!study->evidence.items[i].is_row)
            continue;
        struct zone_change *row = &changes[comparison->zone_count++];
        *row = changes[i];
        row->verdict = verdict_name(row->outcome);
        row->kind = text_format("%s", zone->kind);
        row->name = text_format("%s", zone->name);
        row->path = zone_path(zone);
        row->interval = interval_text(row);
        row->note = strcmp(row->basis, "mean") == 0 ? NULL : row->basis;
        comparison->counts[row->outcome]++;
        comparison->compared_count += !is_one_sided(row);
    }
    qsort(changes, comparison->zone_count, sizeof *changes, compare_zones);
    comparison->is_regression =
        comparison->counts[VERDICT_SLOWER] ||
        (comparison->unclean_counts[SIDE_NEW] && !comparison->unclean_counts[SIDE_BASE]);
}

bool comparison_make(const struct comparison_request *request, struct comparison *comparison)
{
    const size_t *runs = request->run_counts;
    *comparison = (struct comparison){.run_counts = {runs[SIDE_BASE], runs[SIDE_NEW]},
                                      .threshold = request->threshold};
    struct study study = {.request = request};
    const bool whole = study_read(&study, comparison);
    if (whole) {
        study_estimate(&study);
        conclude(&study, comparison);
    }
    study_free(&study);
    return whole;
}

void comparison_free(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->zone_count; i++) {
        const struct zone_change *zone = &comparison->zones[i];
        free((char *)zone->kind);
        free((char *)zone->name);
        free((char *)zone->path);
        free((char *)zone->interval);
    }
    free(comparison->zones);
}
