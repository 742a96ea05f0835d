/* Reads the runs one at a time, and keeps a few figures of each zone. */
#include "cli/compare/study.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_FOR_TAIL = 100 };

/* More calls than this share outside frames would make a tail depend on the run's length. */
#define MOST_OUTSIDE_FOR_TAIL 0.025

static void moments_add(struct moments *moments, double logarithm)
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

static void tally_costs(struct side_tally *tally, const struct zone *zone,
                        const struct counted_frames *frames)
{
    const struct costs *costs = &zone->costs;
    const double count = (double)costs->calls.count;
    struct average averages[AVERAGE_COUNT];
    series_averages(&costs->calls, averages);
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

static void tally_durations(struct side_tally *tally, const struct series *calls, bool keeps_sample)
{
    const size_t count = calls->stretches.count;
    double *values = allocated(calloc(2 * count, sizeof *values));
    double *sorted = values + count;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = (double)calls->stretches.items[i].note_ns;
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
        tally->sample = (struct sample){values, sorted, count};
    } else {
        free(values);
    }
}

static void tally_zone(struct study *study, enum side side, const struct zone *zone)
{
    const size_t *runs = study->request->run_counts;
    const struct costs *costs = &zone->costs;
    struct evidence *evidence = ARRAY_AT(study->evidence, zone->entry.index);
    struct side_tally *tally = &evidence->sides[side];
    evidence->zone = zone;
    if (!costs->calls.count)
        return;
    tally->count += costs->calls.count;
    tally->thread_use.sleep_ns += zone->thread_use.sleep_ns / (double)runs[side];
    tally->thread_use.awake_ns += zone->thread_use.awake_ns / (double)runs[side];
    tally_costs(tally, zone, &study->zones.frames);
    tally_durations(tally, &costs->calls, runs[SIDE_BASE] == 1 && runs[SIDE_NEW] == 1);

    const double frames = (double)study->zones.frames.lengths.count;
    evidence->recurs |= 2 * costs->calls_outside_frames <= costs->calls.count ||
                        costs->calls_in_frames >= LEAST_CALLS_PER_FRAME * frames;
    evidence->has_unfair_tail |=
        costs->has_idle_time ||
        (double)costs->calls_outside_frames > MOST_OUTSIDE_FOR_TAIL * (double)costs->calls.count;
}

static bool read_run(struct study *study, enum side side, const char *path,
                     struct comparison *comparison)
{
    struct input *input = input_open_filtered(path, study->request->filter);
    if (!input)
        return false;
    if (input_is_json_lines(input))
        say("%s is JSON Lines, but a comparison needs the .gpuz trace", path);
    const struct zones *zones = &study->zones;
    const bool whole = !input_is_json_lines(input) && matched_zones_read(&study->zones, input);
    comparison->has_losses |= input_has_losses(input);
    input_close(input);
    if (!whole)
        return false;
    comparison->stopped_cleanly &= zones->stopped_cleanly && zones->finished_gpu_work;
    comparison->unclean_counts[side] += !zones->stopped_cleanly || !zones->finished_gpu_work;
    study->lacks_frames |= !zones->frames.lengths.count;
    study->frame_counts[side] +=
        (double)zones->frames.lengths.count / (double)study->request->run_counts[side];
    for (DICTIONARY_EACH(zone, zone, &zones->all))
        tally_zone(study, side, zone);
    return true;
}

bool study_read(struct study *study, struct comparison *comparison)
{
    comparison->stopped_cleanly = true;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < study->request->run_counts[side]; i++)
            if (!read_run(study, side, study->request->paths[side][i], comparison))
                return false;
    return true;
}

double study_level(const struct study *study, enum side side, const struct moments *moments)
{
    return exp(moments->mean) * moments->count / (double)study->request->run_counts[side];
}

void study_free(struct study *study)
{
    for (size_t i = 0; i < study->evidence.count; i++) {
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            struct side_tally *tally = &study->evidence.items[i].sides[side];
            free(tally->medians.items);
            free(tally->tails.items);
            free(tally->durations);
        }
    }
    free(study->evidence.items);
    matched_zones_free(&study->zones);
}
