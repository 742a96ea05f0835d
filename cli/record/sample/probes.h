/* What the kernel is asked for, and what to tell the user when it refuses. */
#ifndef GPUZONE_CLI_RECORD_SAMPLE_PROBES_H
#define GPUZONE_CLI_RECORD_SAMPLE_PROBES_H

#include "cli/record/sample/rings.h"

struct probes {
    struct perf_event_attr requests[PROBE_COUNT]; /* a size of 0: not to be had */
    size_t woken_offset;
};

/* Tries each probe, and gives one line to each thing that the kernel does not allow. */
void probes_choose(struct probes *probes, unsigned hz);

/* For this thread and what it starts, on one core. A descriptor, or -1 with errno set. */
int probe_open(const struct perf_event_attr *request, int core);

#endif
