/* One walk along the series' frames. */
#include "analysis/stats/display_stats.h"

#include "analysis/containers/distribution.h"

#include <math.h>

static void text_add(const char **all, const char *text)
{
    if (text)
        *all = !*all || strcmp(*all, text) == 0 ? text : "several";
}

static void number_add(double *sum, double number)
{
    if (!isnan(number))
        *sum = (isnan(*sum) ? 0 : *sum) + number;
}

static void time_add(struct distribution *times, int64_t ns)
{
    if (ns != NO_TIME)
        distribution_add(times, ns);
}

static int64_t percentile_of(const struct distribution *times, double percent)
{
    if (!times->count)
        return NO_TIME;
    return percent < 100 ? distribution_percentile(times, percent) : times->max;
}

struct display_stats display_stats_of(struct model *model, const struct series_facts *series)
{
    struct display_stats stats = {series->name, series->process->pid, .dropped_count = NAN,
                                  .missed_refreshes = NAN};
    struct distribution periods = {0}, latencies = {0}, stays = {0};
    struct frame_mark_row mark;
    for (EACH_ROW(mark, rows_of(&model->frames.marks, series->index))) {
        const struct frame_display display =
            display_of_frame(&model->displays, series->process, series->name, mark.at.ns);
        text_add(&stats.present_mode, display.present_mode);
        text_add(&stats.source, display.source);
        stats.shown_count += display.displayed_ns != NO_TIME;
        stats.unknown_count += isnan(display.dropped) != 0;
        if (display.dropped > 0 || (display.source && !strcmp(display.source, "present_timing")))
            number_add(&stats.dropped_count, display.dropped);
        number_add(&stats.missed_refreshes, display.missed_refreshes);
        time_add(&periods, display.refresh_ns);
        time_add(&latencies, display.display_latency_ns);
        time_add(&stays, display.on_screen_ns);
    }
    stats.source = stats.source ? stats.source : "none";
    /* A period is too exact for a distribution's rounding. */
    stats.refresh_ns = percentile_of(&periods, periods.min == periods.max ? 100 : 50);
    stats.latency_median_ns = percentile_of(&latencies, 50);
    stats.latency_p99_ns = percentile_of(&latencies, 99);
    stats.latency_max_ns = percentile_of(&latencies, 100);
    stats.on_screen_median_ns = percentile_of(&stays, 50);
    stats.on_screen_max_ns = percentile_of(&stays, 100);
    distribution_free(&periods);
    distribution_free(&latencies);
    distribution_free(&stays);
    return stats;
}
