/* Delivers the long runs of a thread's zones as forests. */
#ifndef GPUZONE_TRACE_CPU_FORESTS_H
#define GPUZONE_TRACE_CPU_FORESTS_H

#include "trace/cpu/zones.h"

/* Starts as zeros, but for the first member; free() the last. */
struct forest_reader {
    struct cpu_zones *zones;
    uint64_t run_count;
    struct forest_room *room;
};

/* Whether the visitor takes forests, or no CPU zones at all. */
static inline bool forests_suit(const struct trace_visitor *visitor)
{
    return visitor->cpu_forest || !visitor->cpu_zone;
}

/* Takes begins and ends for as long as they come in long runs, with nothing unusual about them. */
void forests_read(struct forest_reader *reader, const struct stream *stream,
                  struct zone_stack *stack, struct block_records *records, uint64_t to_ticks);

#endif
