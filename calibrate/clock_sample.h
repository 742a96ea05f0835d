/* The one kind of evidence about a clock: a counter's value, and the host times between which it
 * was read. */
#ifndef GPUZONE_CALIBRATE_CLOCK_SAMPLE_H
#define GPUZONE_CALIBRATE_CLOCK_SAMPLE_H

#include <stdint.h>

/* Some moment in [earliest_ns, latest_ns] of the host's CLOCK_MONOTONIC. */
struct time_window {
    int64_t earliest_ns;
    int64_t latest_ns;
};

static inline int64_t window_width_ns(struct time_window window)
{
    return window.latest_ns - window.earliest_ns;
}

struct clock_sample {
    uint64_t ticks;
    struct time_window when;
};

#endif
