/* Counters, system load and power: a number over time. */
#ifndef GPUZONE_TRACE_CPU_COUNTERS_H
#define GPUZONE_TRACE_CPU_COUNTERS_H

#include "trace/catalog/definitions.h"
#include "trace/cpu/zones.h"

/* Starts as zeros, but for the first two. map_clear() frees `series`. */
struct counters {
    struct sink *sink;
    const struct map *styles; /* the `counter_styles` of struct definitions */
    struct map series;
};

/* For the RECORD_COUNTER of a shared stream. */
void counters_read_shared(struct counters *counters, const struct source *source,
                          struct record *record);

void counters_read_value(struct counters *counters, const struct record_context *context);
void counters_read_load(struct counters *counters, const struct record_context *context);
void counters_read_power(struct counters *counters, const struct record_context *context);

#endif
