/* What a source tells of its host, and of any thread there. */
#ifndef GPUZONE_TRACE_CPU_SYSTEM_H
#define GPUZONE_TRACE_CPU_SYSTEM_H

#include "trace/catalog/tasks.h"
#include "trace/cpu/zones.h"

/* Starts as zeros, but for the pointers. map_clear() frees `last_switches`. */
struct system_reader {
    struct sink *sink;
    struct processes *processes;
    struct threads *threads;
    struct stacks *stacks;
    struct map last_switches;
};

/* Delivers application info, cores, and the processes and threads that a sampler named. */
void system_describe(struct system_reader *reader, const struct map *sources,
                     const struct definitions *definitions);

void system_read_sample(struct system_reader *reader, const struct record_context *context);
void system_read_switch(struct system_reader *reader, const struct record_context *context);
void system_read_wakeup(struct system_reader *reader, const struct record_context *context);

#endif
