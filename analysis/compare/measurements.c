/* Keeps a few figures of each zone from each run. */
#include "analysis/compare/measurements.h"

#include <math.h>

enum { LEAST_FOR_TAIL = 100 };

/* More calls than this share outside frames would make a tail depend on the run's length. */
#define MOST_OUTSIDE_FOR_TAIL 0.025

static void moments_add(struct log_moments *moments, double logarithm)
{
    double step = logarithm - moments->mean;
    moments->mean += step / ++moments->count;
    moments->squares += step * (logarithm - moments->mean);
}

/* `scale` makes a cost of an average. */
static void tally_cost(struct cost_tally *tally, double calls, double scale,
                       const struct average averages[AVERAGE_COUNT])
{
    moments_add(&tally->calls, log(calls));
    for (size_t i = 0; i < AVERAGE_COUNT; i++) {
        moments_add(&tally->measures[i], log(fmax(scale * averages[i].value, 1)));
        tally->averages[i].variance += averages[i].variance;
        tally->averages[i].by_chance += averages[i].by_chance;
        tally->averages[i].freedom += averages[i].freedom;
    }
}

static void tally_costs(struct side_tally *tally, const struct matched_zone *zone,
                        const struct counted_frames *frames)
{
    const struct costs *costs = &zone->costs;
    const double count = (double)costs->calls.count;
    struct average averages[AVERAGE_COUNT];
    sampled_series_averages(&costs->calls, averages);
    if (zone->role == ROLE_FRAMES) {
        tally_cost(&tally->costs[PER_FRAME], 1, 1, averages);
        return;
    }
    tally_cost(&tally->costs[PER_RUN], count, count, averages);
    if (costs->calls_in_frames > 0) {
        costs_per_frame(costs, frames, averages);
        tally_cost(&tally->costs[PER_FRAME], costs->calls_in_frames / (double)frames->lengths.count,
                   1, averages);
    }
}

static void tally_durations(struct side_tally *tally, const struct sampled_series *calls,
                            bool keeps_sample)
{
    const size_t count = calls->blocks.count;
    double *values = allocated(calloc(2 * count, sizeof *values));
    double *sorted = values + count;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = (double)calls->blocks.items[i].extra_ns;
        values[i] = log(fmax(sorted[i], 1));
    }
    sort_values(sorted, count);
    ARRAY_APPEND(tally->medians, sorted[quantile_index(count, 0.5)]);
    ARRAY_APPEND(tally->tails, sorted[quantile_index(count, TAIL_QUANTILE)]);
    for (size_t i = 0; i < count; i++)
        sorted[i] = log(fmax(sorted[i], 1));
    for (enum cost_unit unit = 0; unit < COST_UNIT_COUNT && count >= LEAST_FOR_TAIL; unit++)
        moments_add(&tally->costs[unit].measures[MEASURE_TAIL],
                    sorted[quantile_index(count, TAIL_QUANTILE)]);
    if (keeps_sample && count >= LEAST_FOR_TAIL) {
        tally->durations = values;
        tally->sample = (struct duration_sample){values, sorted, count};
    } else {
        free(values);
    }
}

static void tally_zone(struct measurements *all, enum comparison_side side,
                       const struct matched_zone *zone)
{
    const size_t *runs = all->settings.run_counts;
    const struct costs *costs = &zone->costs;
    struct zone_measurements *measured = ARRAY_AT(all->zones, zone->entry.index);
    struct side_tally *tally = &measured->sides[side];
    measured->zone = zone;
    if (!costs->calls.count)
        return;
    tally->count += costs->calls.count;
    tally->thread_use.sleep_ns += zone->thread_use.sleep_ns / (double)runs[side];
    tally->thread_use.awake_ns += zone->thread_use.awake_ns / (double)runs[side];
    tally_costs(tally, zone, &all->tree.frames);
    tally_durations(tally, &costs->calls, runs[SIDE_BASE] == 1 && runs[SIDE_NEW] == 1);

    const double frames = (double)all->tree.frames.lengths.count;
    measured->recurs |= 2 * costs->calls_outside_frames <= costs->calls.count ||
                        costs->calls_in_frames >= LEAST_CALLS_PER_FRAME * frames;
    measured->has_unfair_tail |=
        costs->has_idle_time ||
        (double)costs->calls_outside_frames > MOST_OUTSIDE_FOR_TAIL * (double)costs->calls.count;
}

void measurements_add_run(struct measurements *all, enum comparison_side side)
{
    const struct zone_tree *tree = &all->tree;
    all->unclean_counts[side] += !tree->ended_cleanly;
    all->lacks_frames |= !tree->frames.lengths.count;
    all->frame_counts[side] +=
        (double)tree->frames.lengths.count / (double)all->settings.run_counts[side];
    for (MAP_EACH(matched_zone, zone, &tree->zones))
        tally_zone(all, side, zone);
}

double measurements_level(const struct measurements *all, enum comparison_side side,
                          const struct log_moments *moments)
{
    return exp(moments->mean) * moments->count / (double)all->settings.run_counts[side];
}

void measurements_free(struct measurements *all)
{
    for (size_t i = 0; i < all->zones.count; i++) {
        for (enum comparison_side side = 0; side < SIDE_COUNT; side++) {
            struct side_tally *tally = &all->zones.items[i].sides[side];
            free(tally->medians.items);
            free(tally->tails.items);
            free(tally->durations);
        }
    }
    free(all->zones.items);
    zone_tree_free(&all->tree);
    conditions_free(&all->conditions);
}
