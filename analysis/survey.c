/* One walk along a series' rows, in bounded memory. */
#include "analysis/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_figure(int64_t *sum_ns, int64_t ns)
{
    if (ns != NO_TIME)
        *sum_ns = saturating_sum(most_of(0, *sum_ns), ns);
}

static void add_to_sums(struct frame_sums *sums, const struct frame_row *row)
{
    if (sums->count++ == 0)
        sums->cpu_busy_ns = sums->cpu_wait_ns = sums->gpu_busy_ns = sums->gpu_wait_ns = NO_TIME;
    sums->hitch_count += row->hitch;
    add_figure(&sums->total_ns, row->duration_ns);
    add_figure(&sums->cpu_busy_ns, row->cpu_busy_ns);
    add_figure(&sums->cpu_wait_ns, row->cpu_wait_ns);
    add_figure(&sums->gpu_busy_ns, row->gpu_busy_ns);
    add_figure(&sums->gpu_wait_ns, row->gpu_wait_ns);
}

typedef uint64_t row_weight(const struct frame_row *row);

static uint64_t length_of(const struct frame_row *row)
{
    return (uint64_t)row->duration_ns;
}

/* Not every so many frames, which could keep step with a rhythm of the program's. */
static uint64_t lot_of(const struct frame_row *row)
{
    const uint64_t mixed = row->frame * 0x9e3779b97f4a7c15u;
    return (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15u;
}

/* Keeps the `most` weightiest, in that order. */
static void rank(struct frame_rows *rows, const struct frame_row *row, size_t most,
                 row_weight *weight)
{
    size_t place = rows->count;
    while (place > 0 && weight(&rows->items[place - 1]) < weight(row))
        place--;
    if (place >= most)
        return;
    if (rows->count < most)
        ARRAY_APPEND(*rows, *row);
    memmove(rows->items + place + 1, rows->items + place, (rows->count - place - 1) * sizeof *row);
    rows->items[place] = *row;
}

static void end_burst(const struct frame_survey *survey, struct cause_survey *cause)
{
    if (cause->pending.hitch)
        rank(&cause->worst, &cause->pending, survey->worst_count + 1, length_of);
    cause->pending.hitch = 0;
}

static void add_hitch(const struct frame_survey *survey, struct cause_survey *cause,
                      const struct frame_row *row)
{
    enum { MOST_FRAMES_APART = 3 };
    if (row->place - cause->last_hitch_place > MOST_FRAMES_APART)
        end_burst(survey, cause);
    if (!cause->pending.hitch || row->duration_ns > cause->pending.duration_ns)
        cause->pending = *row;
    cause->last_hitch_place = row->place;
    cause->excess_ns = saturating_sum(cause->excess_ns, row->duration_ns - row->typical_ns);
}

static bool add_row(void *context, const struct frame_row *row)
{
    struct frame_survey *survey = context;
    struct cause_survey *cause = &survey->causes[row->cause];
    add_to_sums(&survey->sums, row);
    add_to_sums(&cause->sums, row);
    distribution_add(&survey->times, row->duration_ns);
    if (row->gpu_latency_ns != NO_TIME)
        distribution_add(&survey->latencies, row->gpu_latency_ns);
    survey->last = *row;
    if (survey->asked_frame && row->frame == survey->asked_frame)
        survey->asked = *row;
    if (row->is_start_up) {
        survey->start_up = *row;
        return true;
    }
    rank(&survey->longest, row, survey->worst_count, length_of);
    if (row->hitch)
        add_hitch(survey, cause, row);
    cause->ordinary_count += !row->has_grown;
    if (!row->has_grown && survey->wants_samples)
        rank(&cause->samples, row, MOST_COMPARED, lot_of);
    return true;
}

void frame_survey_make(struct model *model, uint32_t series, struct frame_survey *survey)
{
    frames_each(model, series, add_row, survey);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        end_burst(survey, &survey->causes[cause]);
}

void frame_survey_free(struct frame_survey *survey)
{
    distribution_free(&survey->times);
    distribution_free(&survey->latencies);
    free(survey->longest.items);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        free(survey->causes[cause].samples.items);
        free(survey->causes[cause].worst.items);
    }
}

static void choose(struct frame_rows *chosen, const struct frame_row *row, size_t most)
{
    size_t known = 0;
    while (known < chosen->count && chosen->items[known].place != row->place)
        known++;
    if (known == chosen->count && chosen->count < most)
        rank(chosen, row, most, length_of);
}

/* Each hitch of a cause makes the next count for a tenth. So many long ones of one cause do not
 * hide another cause, and a blip of another cause does not hide the second. */
struct frame_rows frame_survey_worst(const struct frame_survey *survey)
{
    struct frame_rows chosen = {0};
    size_t taken[CAUSE_COUNT] = {0};
    while (chosen.count < survey->worst_count) {
        const struct frame_row *best = NULL;
        double best_weight = -1;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
            if (taken[cause] == survey->causes[cause].worst.count)
                continue;
            const struct frame_row *row = &survey->causes[cause].worst.items[taken[cause]];
            const double weight =
                (double)(row->duration_ns - row->typical_ns) / pow(10, (double)taken[cause]);
            if (weight > best_weight) {
                best = row;
                best_weight = weight;
            }
        }
        if (!best)
            break;
        taken[best->cause]++;
        choose(&chosen, best, survey->worst_count);
    }
    for (size_t i = 0; i < survey->longest.count; i++)
        choose(&chosen, &survey->longest.items[i], survey->worst_count);
    return chosen;
}

enum cause frame_survey_commonest(const struct frame_survey *survey)
{
    enum cause commonest = CAUSE_UNCLEAR;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (survey->causes[cause].ordinary_count > survey->causes[commonest].ordinary_count)
            commonest = cause;
    return commonest;
}
