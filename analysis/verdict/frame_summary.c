/* One walk along a series' rows, in bounded memory. */
#include "analysis/verdict/frame_summary.h"

#include <math.h>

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

/* For drawing samples. Every n-th frame could keep step with a rhythm of the program's. */
static uint64_t random_weight(const struct frame_row *row)
{
    const uint64_t mixed = row->frame * 0x9e3779b97f4a7c15u;
    return (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15u;
}

/* Keeps the `most` heaviest rows, the heaviest first. */
static void keep_heaviest(frame_rows *rows, const struct frame_row *row, size_t most,
                          row_weight *weight)
{
    size_t position = rows->count;
    while (position > 0 && weight(&rows->items[position - 1]) < weight(row))
        position--;
    if (position >= most)
        return;
    ARRAY_INSERT(*rows, position, *row);
    rows->count -= rows->count > most;
}

static void end_burst(const struct frame_summary *summary, struct cause_summary *cause)
{
    if (cause->pending.hitch)
        keep_heaviest(&cause->worst, &cause->pending, summary->worst_count + 1, length_of);
    cause->pending.hitch = 0;
}

static void add_hitch(const struct frame_summary *summary, struct cause_summary *cause,
                      const struct frame_row *row)
{
    enum { MOST_FRAMES_APART = 3 };
    if (row->mark_index - cause->last_hitch_index > MOST_FRAMES_APART)
        end_burst(summary, cause);
    if (!cause->pending.hitch || row->duration_ns > cause->pending.duration_ns)
        cause->pending = *row;
    cause->last_hitch_index = row->mark_index;
    cause->excess_ns = saturating_sum(cause->excess_ns, row->duration_ns - row->typical_ns);
}

static void add_refreshes(struct refresh_summary *refreshes, const struct frame_row *row)
{
    const double missed = row->display.missed_refreshes;
    if (isnan(missed))
        return;
    if (!refreshes->count++ || missed > refreshes->worst.missed_refreshes) {
        refreshes->worst = row->display;
        refreshes->worst_frame = row->frame;
    }
    refreshes->by_missed[(size_t)fmin(missed, MOST_MISSED_COUNTED)]++;
}

uint64_t refresh_summary_count_above(const struct refresh_summary *refreshes, unsigned missed)
{
    uint64_t count = 0;
    while (missed++ < MOST_MISSED_COUNTED)
        count += refreshes->by_missed[missed];
    return count;
}

unsigned refresh_summary_usual(const struct refresh_summary *refreshes)
{
    unsigned missed = 0;
    while (2 * refresh_summary_count_above(refreshes, missed) > refreshes->count)
        missed++;
    return missed;
}

static bool add_row(void *context, const struct frame_row *row)
{
    struct frame_summary *summary = context;
    struct cause_summary *cause = &summary->causes[row->cause];
    add_to_sums(&summary->sums, row);
    add_to_sums(&cause->sums, row);
    distribution_add(&summary->times, row->duration_ns);
    if (row->gpu_latency_ns != NO_TIME)
        distribution_add(&summary->latencies, row->gpu_latency_ns);
    summary->last = *row;
    if (summary->asked_frame && row->frame == summary->asked_frame)
        summary->asked = *row;
    if (row->is_start_up) {
        summary->start_up = *row;
        return true;
    }
    add_refreshes(&summary->refreshes, row);
    keep_heaviest(&summary->longest, row, summary->worst_count, length_of);
    if (row->hitch)
        add_hitch(summary, cause, row);
    cause->ordinary_count += !row->has_grown;
    if (!row->has_grown && summary->wants_samples)
        keep_heaviest(&cause->samples, row, MOST_COMPARED, random_weight);
    return true;
}

void frame_summary_make(struct model *model, uint32_t series, struct frame_summary *summary)
{
    frames_each(model, series, add_row, summary);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        end_burst(summary, &summary->causes[cause]);
}

void frame_summary_free(struct frame_summary *summary)
{
    distribution_free(&summary->times);
    distribution_free(&summary->latencies);
    free(summary->longest.items);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        free(summary->causes[cause].samples.items);
        free(summary->causes[cause].worst.items);
    }
}

static void choose(frame_rows *chosen, const struct frame_row *row, size_t most)
{
    size_t known = 0;
    while (known < chosen->count && chosen->items[known].mark_index != row->mark_index)
        known++;
    if (known == chosen->count && chosen->count < most)
        keep_heaviest(chosen, row, most, length_of);
}

/* Each chosen hitch makes the next of its cause count for a tenth. So many long hitches of one
 * cause do not hide another cause, and a tiny one of another cause does not hide the second
 * longest. */
frame_rows frame_summary_worst(const struct frame_summary *summary)
{
    frame_rows chosen = {0};
    size_t taken[CAUSE_COUNT] = {0};
    while (chosen.count < summary->worst_count) {
        const struct frame_row *best = NULL;
        double best_weight = -1;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
            if (taken[cause] == summary->causes[cause].worst.count)
                continue;
            const struct frame_row *row = &summary->causes[cause].worst.items[taken[cause]];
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
        choose(&chosen, best, summary->worst_count);
    }
    for (size_t i = 0; i < summary->longest.count; i++)
        choose(&chosen, &summary->longest.items[i], summary->worst_count);
    return chosen;
}

enum cause frame_summary_commonest(const struct frame_summary *summary)
{
    enum cause commonest = CAUSE_UNCLEAR;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (summary->causes[cause].ordinary_count > summary->causes[commonest].ordinary_count)
            commonest = cause;
    return commonest;
}
