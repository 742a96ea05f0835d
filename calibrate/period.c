/* Checks a driver's claims about its counter. */
#include "calibrate/period.h"

#include <math.h>

/* Twice the most that ntpd slews by, and five times the drift of a poor crystal. */
#define MAX_DRIFT 1e-3
#define MAX_DOUBT 0.05 /* of a period that is measured */

static bool is_plausible(double period_ns)
{
    return period_ns >= 1e-6 && period_ns <= 1e9;
}

struct gpu_counter counter_as_claimed(double period_ns, unsigned valid_bits)
{
    return (struct gpu_counter){
        .period_ns = is_plausible(period_ns) ? period_ns : 1,
        .drift = MAX_DRIFT,
        .mask = valid_bits > 0 && valid_bits < 64 ? ((uint64_t)1 << valid_bits) - 1 : UINT64_MAX};
}

/* The periods that a sample and the next allow. */
static struct range periods_after(const struct clock_sample *sample, uint64_t mask)
{
    double ticks = (double)((sample[1].ticks - sample->ticks) & mask);
    struct range ns = window_distance(sample->when, sample[1].when);
    return (struct range){ns.low / (ticks + 1), ns.high / greater(ticks - 1, 1e-9)};
}

static size_t count_agreeing(struct range periods, const struct clock_sample *samples, size_t count,
                             uint64_t mask)
{
    size_t agreeing = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        struct range other = periods_after(&samples[i], mask);
        agreeing += other.low <= periods.high * (1 + MAX_DRIFT / 4) &&
                    periods.low <= other.high * (1 + MAX_DRIFT / 4);
    }
    return agreeing;
}

bool counter_correct(struct gpu_counter *counter, const struct clock_sample *samples, size_t count)
{
    double period = 0;
    double least_doubt = MAX_DOUBT;
    for (size_t i = 0; i + 1 < count; i++) {
        struct range periods = periods_after(&samples[i], counter->mask);
        double middle = range_middle(periods);
        if (!is_plausible(middle) || range_width(periods) / 2 >= least_doubt * middle)
            continue;
        size_t agreeing = count_agreeing(periods, samples, count, counter->mask);
        if (agreeing >= 2 && 2 * agreeing > count) {
            period = middle;
            least_doubt = range_width(periods) / 2 / middle;
        }
    }
    if (period == 0 || fabs(counter->period_ns / period - 1) <= least_doubt + MAX_DRIFT / 2)
        return false;
    counter->period_ns = period;
    counter->drift = MAX_DRIFT + least_doubt;
    return true;
}
