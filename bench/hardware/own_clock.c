/* A straight line between two samples, each the narrowest of several tries. */
#include "bench/hardware/own_clock.h"

#include <math.h>

enum { TRIES = 32 };

struct own_sample own_clock_sample(void)
{
    struct own_sample best = {.error_ns = INFINITY};
    struct clock_reading reading;
    for (int i = 0; i < TRIES && workload_read_clock(&reading); i++) {
        const double error_ns = (reading.after_ns - reading.before_ns) / 2;
        if (error_ns < best.error_ns)
            best = (struct own_sample){true, reading.ticks, reading.before_ns + error_ns, error_ns};
    }
    return best;
}

/* Signed, and right across a wrap of the counter. */
static double ticks_between(const struct own_clock *clock, uint64_t from, uint64_t to)
{
    const uint32_t unused_bits = 64 - clock->bits;
    return ldexp((double)(int64_t)((to - from) << unused_bits), -(int)unused_bits);
}

struct placed_zone own_clock_place(const struct own_clock *clock, struct own_zone zone)
{
    const struct own_sample *before = &clock->before, *after = &clock->after;
    const double ticks = ticks_between(clock, zone.start_ticks, zone.end_ticks);
    struct placed_zone placed = {.duration_ns = ticks * clock->period_ns,
                                 .is_placed = before->is_known && after->is_known};
    if (placed.is_placed) {
        const double tick_ns =
            (after->host_ns - before->host_ns) / ticks_between(clock, before->ticks, after->ticks);
        placed.start_ns =
            before->host_ns + ticks_between(clock, before->ticks, zone.start_ticks) * tick_ns;
        placed.end_ns = placed.start_ns + ticks * tick_ns;
        placed.error_ns = fmax(before->error_ns, after->error_ns) + 2 * clock->period_ns;
    }
    return placed;
}
