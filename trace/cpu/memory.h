/* Memory pools: their live allocations, and the bytes in use. */
#ifndef GPUZONE_TRACE_CPU_MEMORY_H
#define GPUZONE_TRACE_CPU_MEMORY_H

#include "trace/cpu/zones.h"

/* Starts as zeros, but for the sink. */
struct memory_pools {
    struct sink *sink;
    struct map pools, series, allocations, last_frees;
};

void memory_read(struct memory_pools *memory, const struct record_context *context);
void memory_free(struct memory_pools *memory);

#endif
