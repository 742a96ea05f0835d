/* With one run a side, noise is gauged within the runs; with more, between them. */
#include "analysis/compare/estimates.h"

#include <math.h>

/* The chance that noise makes any zone at all look slower. The two averages mostly err together,
 * so with as much for faster, all intervals hold about 95% of the time. */
#define COST_RISK 0.02
#define TAIL_RISK 0.005

/* However unlike the zones' changes are, they explain no more than this many thresholds. */
#define MOST_UNEXPLAINED 1.5
/* Nor does drift within a run explain more than a doubling. */
#define MOST_DRIFT M_LN2
/* Counts that scatter by more than so many of Poisson's variances have really changed. */
#define MOST_DISPERSION 4

enum {
    LEAST_VALUES = 8, /* of both runs together */
    LEAST_FOR_UNEXPLAINED = 20,
    LEAST_FIXED_COUNTS = 3,
    MOST_CHANGED_COUNTS = 3,
    LEAST_NOISY_COUNTS = 12,
};

static const struct cost_tally *cost_of(const struct zone_measurements *measured,
                                        enum comparison_side side)
{
    return &measured->sides[side].costs[measured->unit];
}

static bool is_measured(const struct zone_measurements *measured, enum measure measure)
{
    return cost_of(measured, SIDE_BASE)->measures[measure].count &&
           cost_of(measured, SIDE_NEW)->measures[measure].count;
}

static double risk_per_zone(const struct measurements *all, enum measure measure)
{
    double count = 0;
    for (size_t i = 0; i < all->zones.count; i++)
        count += all->zones.items[i].is_row && is_measured(&all->zones.items[i], measure);
    return (measure == MEASURE_TAIL ? TAIL_RISK : COST_RISK) / fmax(count, 1);
}

static double length_shift(const struct measurements *all)
{
    return all->lacks_frames ? 0 : log(all->frame_counts[SIDE_NEW] / all->frame_counts[SIDE_BASE]);
}

/* What an uneven cost per frame can differ by only because one side's runs are longer: a warm-up,
 * say, is then divided among more frames. */
static double dilution(const struct measurements *all, const struct zone_measurements *measured)
{
    return measured->unit == PER_FRAME ? fabs(length_shift(all)) : 0;
}

static double count_shift(const struct zone_measurements *measured)
{
    return cost_of(measured, SIDE_NEW)->calls.mean - cost_of(measured, SIDE_BASE)->calls.mean;
}

/* The variance of count_shift(), if calls came at random. */
static double poisson_variance(const struct zone_measurements *measured)
{
    return 1 / (double)measured->sides[SIDE_BASE].count +
           1 / (double)measured->sides[SIDE_NEW].count;
}

struct count_change {
    double shift, variance;
};

static int compare_count_changes(const void *a, const void *b)
{
    return COMPARE(((const struct count_change *)a)->shift,
                   ((const struct count_change *)b)->shift);
}

/* By how many of Poisson's errors a count may be off at this risk, given the squared deviations of
 * all counts. The largest tenth may be real changes; without it, a normal's squares average 0.623.
 */
static double limit_by_deviations(double *squares, size_t count, size_t ratio_count, double risk)
{
    const size_t kept = count - count / 10;
    double sum = 0;
    sort_values(squares, count);
    for (size_t i = 0; i < kept; i++)
        sum += squares[i];
    return sqrt(fmin(sum / (double)kept / 0.623, MOST_DISPERSION)) *
           student_limit(risk, (unsigned)ratio_count - 1);
}

/* One run without frames has one count of each zone, so only the other zones can tell how steady
 * counts are. Returns how many of Poisson's errors a count may be off by: none if most are the same
 * in both runs, and as for random arrivals if too few tell. Counts that changed by one ratio, as a
 * kernel's and its call's do, count once. */
static double count_limit_at(const struct measurements *all, double risk)
{
    ARRAY(struct count_change) changes = {0};
    ARRAY(double) deviations = {0};
    size_t fixed = 0;
    for (ARRAY_EACH(each, all->zones)) {
        if (each->unit != PER_RUN || each->zone->role != ROLE_WORK ||
            !is_measured(each, MEASURE_MEAN))
            continue;
        const struct count_change change = {count_shift(each), poisson_variance(each)};
        if (change.shift == 0)
            fixed++;
        else
            ARRAY_APPEND(changes, change);
    }
    array_sort(&changes, compare_count_changes);
    size_t ratio_count = 0;
    for (size_t i = 0; i < changes.count; i++) {
        const struct count_change *change = &changes.items[i];
        ratio_count += i == 0 || change->shift - change[-1].shift > 1e-9;
        ARRAY_APPEND(deviations, change->shift * change->shift / change->variance);
    }
    double limit = normal_limit(risk);
    if (ratio_count <= MOST_CHANGED_COUNTS && fixed >= LEAST_FIXED_COUNTS * ratio_count)
        limit = 0;
    else if (ratio_count >= LEAST_NOISY_COUNTS)
        limit = limit_by_deviations(deviations.items, deviations.count, ratio_count, risk);
    free(changes.items);
    free(deviations.items);
    return limit;
}

/* A run with a single value is taken to scatter as the other run does. */
static struct average average_of(const struct zone_measurements *measured,
                                 enum comparison_side side, enum measure measure)
{
    const enum comparison_side other = side == SIDE_BASE ? SIDE_NEW : SIDE_BASE;
    struct average average = cost_of(measured, side)->averages[measure];
    if (!average.freedom) {
        average = cost_of(measured, other)->averages[measure];
        average.variance *= average.freedom + 1;
        average.by_chance *= average.freedom + 1;
    }
    return average;
}

/* The change of a frame's cost, which holds the noise of its count; or else of a call's. */
static struct estimate average_shift(const struct measurements *all,
                                     const struct zone_measurements *measured, enum measure measure,
                                     double risk)
{
    const struct average *base = &cost_of(measured, SIDE_BASE)->averages[measure];
    const struct average *new = &cost_of(measured, SIDE_NEW)->averages[measure];
    const double shift = cost_of(measured, SIDE_NEW)->measures[measure].mean -
                         cost_of(measured, SIDE_BASE)->measures[measure].mean -
                         (measured->unit == PER_RUN ? count_shift(measured) : 0);
    const double reach = base->freedom + new->freedom + 2 < LEAST_VALUES
                             ? INFINITY
                             : reach_between(average_of(measured, SIDE_BASE, measure),
                                             average_of(measured, SIDE_NEW, measure), risk,
                                             MOST_DRIFT + dilution(all, measured));
    return (struct estimate){shift, shift - reach, shift + reach};
}

/* From a call's change to the run's. A count may be off by `limit` of Poisson's errors, but its
 * noise explains no more than its own change. */
static struct estimate with_count(struct estimate call, const struct zone_measurements *measured,
                                  double limit)
{
    const double calls = count_shift(measured);
    const double shift = call.value + calls;
    const double reach = call.high - call.value;
    const double both = hypot(reach, limit * sqrt(poisson_variance(measured)));
    return (struct estimate){shift, shift - fmin(both, reach + fmax(calls, 0)),
                             shift + fmin(both, reach + fmax(-calls, 0))};
}

/* A whole run of a zone can be a little off, by where its data fell in memory, say. One run cannot
 * show that, but many zones can: their changes then differ by more than their intervals explain.
 * Returns the reach of an interval for that alone. */
static double unexplained_reach(const struct measurements *all, enum measure measure, double limit)
{
    ARRAY(double) changes = {0};
    ARRAY(double) reaches = {0};
    for (size_t i = 0; i < all->zones.count; i++) {
        const struct estimate *estimate = &all->zones.items[i].estimates[measure];
        if (isfinite(estimate->high - estimate->low) &&
            all->zones.items[i].zone->role != ROLE_SHADER) {
            ARRAY_APPEND(changes, estimate->value);
            ARRAY_APPEND(reaches, (estimate->high - estimate->low) / 2);
        }
    }
    double excess = 0;
    if (changes.count >= LEAST_FOR_UNEXPLAINED) {
        double usual = median_of(changes.items, changes.count);
        for (size_t i = 0; i < changes.count; i++)
            changes.items[i] = fabs(changes.items[i] - usual);
        double seen = limit * median_of(changes.items, changes.count) / normal_limit(0.25);
        double explained = median_of(reaches.items, reaches.count);
        excess = sqrt(fmax(seen * seen - explained * explained, 0));
    }
    free(changes.items);
    free(reaches.items);
    return fmin(excess, MOST_UNEXPLAINED * log1p(all->settings.threshold));
}

static void widen(struct estimate *estimate, double reach)
{
    estimate->low = estimate->value - hypot(estimate->value - estimate->low, reach);
    estimate->high = estimate->value + hypot(estimate->high - estimate->value, reach);
}

static void estimate_within_runs(struct measurements *all, enum measure measure)
{
    /* Drift is hard to gauge within a run, so here the two averages share their risk. */
    const double risk = risk_per_zone(all, measure) / (measure == MEASURE_TAIL ? 1 : AVERAGE_COUNT);
    const double limit = normal_limit(risk);
    const double count_limit = count_limit_at(all, risk_per_zone(all, measure));
    for (ARRAY_EACH(each, all->zones))
        if (is_measured(each, measure))
            each->estimates[measure] =
                measure == MEASURE_TAIL ? tail_shift_between(&each->sides[SIDE_BASE].sample,
                                                             &each->sides[SIDE_NEW].sample, limit)
                                        : average_shift(all, each, measure, risk);
    const double reach = unexplained_reach(all, measure, limit);
    for (ARRAY_EACH(each, all->zones)) {
        widen(&each->estimates[measure], reach);
        if (measure != MEASURE_TAIL && each->unit == PER_RUN && is_measured(each, measure))
            each->estimates[measure] = with_count(each->estimates[measure], each, count_limit);
    }
}

static struct scatter scatter_of(const struct zone_measurements *measured, enum measure measure)
{
    const struct cost_tally *base = cost_of(measured, SIDE_BASE);
    const struct cost_tally *new = cost_of(measured, SIDE_NEW);
    if (!is_measured(measured, measure))
        return (struct scatter){0};
    const size_t average = measure == MEASURE_TAIL ? MEASURE_TRIMMED : measure;
    unsigned freedom = base->measures[measure].count + new->measures[measure].count - 2;
    double squares = base->measures[measure].squares + new->measures[measure].squares;
    return (struct scatter){freedom ? squares / freedom : 0, freedom,
                            (base->averages[average].by_chance + new->averages[average].by_chance) /
                                (base->calls.count + new->calls.count)};
}

static struct estimate shift_between_runs(const struct measurements *all,
                                          const struct zone_measurements *measured,
                                          enum measure measure, struct scatter scatter, double risk)
{
    double levels[SIDE_COUNT];
    double variance = 0;
    double within_runs = 0;
    unsigned runs = 0;
    for (enum comparison_side side = 0; side < SIDE_COUNT; side++) {
        const struct cost_tally *cost = cost_of(measured, side);
        const struct log_moments *moments = &cost->measures[measure];
        const double count = moments->count;
        runs += moments->count;
        variance += scatter.variance / count;
        levels[side] = moments->mean;
        if (measure == MEASURE_TAIL)
            continue;
        levels[side] = log(measurements_level(all, side, moments));
        variance += 1 / count - 1 / (double)all->settings.run_counts[side]; /* runs without it */
        within_runs += cost->averages[measure].variance / (count * count);
    }
    const double shift = levels[SIDE_NEW] - levels[SIDE_BASE];
    if (runs <= 2)
        return (struct estimate){shift, -INFINITY, INFINITY};
    const double limit = student_limit(risk, scatter.freedom);
    const double reach =
        limit * sqrt(variance) + fmin(limit * sqrt(within_runs), dilution(all, measured));
    return (struct estimate){shift, shift - reach, shift + reach};
}

static void estimate_between_runs(struct measurements *all, enum measure measure)
{
    const size_t count = all->zones.count;
    struct scatter *scatters = allocated(calloc(count + 1, sizeof *scatters));
    for (size_t i = 0; i < count; i++)
        if (all->zones.items[i].is_row)
            scatters[i] = scatter_of(&all->zones.items[i], measure);
    scatters_moderate(scatters, count);
    const double risk = risk_per_zone(all, measure);
    for (size_t i = 0; i < count; i++) {
        struct zone_measurements *each = &all->zones.items[i];
        if (is_measured(each, measure))
            each->estimates[measure] = shift_between_runs(
                all, each, measure, each->is_row ? scatters[i] : scatter_of(each, measure), risk);
    }
    free(scatters);
}

/* Outside frames, a count may follow the length of the run, as that of a clean-up does. */
static void allow_for_length(const struct measurements *all, struct zone_measurements *measured)
{
    if (measured->unit != PER_RUN || all->lacks_frames)
        return;
    const double length = length_shift(all);
    const double calls = count_shift(measured);
    for (size_t i = 0; i < AVERAGE_COUNT; i++) {
        measured->estimates[i].low -= fmax(fmin(length, calls), 0);
        measured->estimates[i].high -= fmin(fmax(length, calls), 0);
    }
}

static bool has_calls(const struct zone_measurements *measured)
{
    return measured->sides[SIDE_BASE].count || measured->sides[SIDE_NEW].count;
}

/* A zone that only one side has within frames can be compared only per run. */
static enum cost_unit unit_of(const struct measurements *all,
                              const struct zone_measurements *measured)
{
    if (measured->zone->role == ROLE_FRAMES)
        return PER_FRAME;
    for (enum comparison_side side = 0; side < SIDE_COUNT; side++)
        if (measured->sides[side].count && !measured->sides[side].costs[PER_FRAME].calls.count)
            return PER_RUN;
    return measured->recurs && !all->lacks_frames ? PER_FRAME : PER_RUN;
}

void estimates_make(struct measurements *all)
{
    size_t queue_count = 0;
    for (ARRAY_EACH(each, all->zones)) {
        const enum zone_role role = each->zone->role;
        queue_count += role == ROLE_QUEUE && has_calls(each);
        each->is_row = role != ROLE_WHOLE && role != ROLE_SHADER && has_calls(each);
        each->unit = unit_of(all, each);
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
            each->estimates[measure] = (struct estimate){NAN, NAN, NAN};
    }
    all->zones.items[all->tree.all_queues->entry.index].is_row &= queue_count != 1;

    const size_t *runs = all->settings.run_counts;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        (runs[SIDE_BASE] == 1 && runs[SIDE_NEW] == 1 ? estimate_within_runs
                                                     : estimate_between_runs)(all, measure);
    for (size_t i = 0; i < all->zones.count; i++)
        allow_for_length(all, &all->zones.items[i]);
}
