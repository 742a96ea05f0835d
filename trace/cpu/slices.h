/* The slices of the program's tracks, and instants and messages on any track or thread. */
#ifndef GPUZONE_TRACE_CPU_SLICES_H
#define GPUZONE_TRACE_CPU_SLICES_H

#include "trace/catalog/tracks.h"
#include "trace/cpu/zones.h"

/* Starts as zeros, but for the pointers. */
struct slices {
    struct sink *sink;
    struct sites *sites;
    struct tracks *tracks;
    struct cpu_zones *zones;
    struct attribute_reader *attributes;
    struct map busy_tracks, spare_pools;
};

void slices_read_begin(struct slices *slices, const struct record_context *context);
void slices_read_end(struct slices *slices, const struct record_context *context);
void slices_read_instant(struct slices *slices, const struct record_context *context);
void slices_read_message(struct slices *slices, const struct record_context *context);

/* After every stream: delivers what is still open, and frees the rest. */
void slices_finish(struct slices *slices);

#endif
