/* Puts a program's own timestamps on CLOCK_MONOTONIC. It shares no code with gpuzone's clock
 * fitting, which it is there to check. */
#ifndef BENCH_HARDWARE_OWN_CLOCK_H
#define BENCH_HARDWARE_OWN_CLOCK_H

#include "bench/hardware/workload.h"

struct own_sample {
    bool is_known;
    uint64_t ticks;
    double host_ns;
    double error_ns;
};

/* The device's clock, sampled before and after some work. */
struct own_clock {
    double period_ns;
    uint32_t bits;
    struct own_sample before, after;
};

struct placed_zone {
    double duration_ns; /* by the device's period alone */
    bool is_placed;     /* the rest is known */
    double start_ns;
    double end_ns;
    double error_ns;
};

struct own_sample own_clock_sample(void);
struct placed_zone own_clock_place(const struct own_clock *clock, struct own_zone zone);

#endif
