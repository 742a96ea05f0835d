/* What the benchmark can do. Each prints its figures, and fails the run if they do not count. */
#ifndef BENCH_HARDWARE_JOBS_H
#define BENCH_HARDWARE_JOBS_H

#include "bench/hardware/workload.h"

/* Each returns the facts of the device, and has done nothing if something is missing there. */

/* GPU time per frame: untraced, self-timed, and at each detail. */
struct device_facts measure_overhead(const struct shape *shape, bool quick);

/* gpuzone's zones beside the program's own timestamps. */
struct device_facts compare_timestamps(bool quick);

/* The GPU's state as `record` samples it, beside other readings of it. */
struct device_facts compare_state(bool quick);

#endif
