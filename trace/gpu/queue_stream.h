/* Reads the streams of GPU queues. */
#ifndef GPUZONE_TRACE_GPU_QUEUE_STREAM_H
#define GPUZONE_TRACE_GPU_QUEUE_STREAM_H

#include "trace/file/merge.h"
#include "trace/gpu/zones.h"

/* What one read keeps across all queues. Starts as zeros, but for `zones`. */
struct queue_reader {
    struct gpu_zones zones;
    struct map submits; /* those without results; empty once every stream is finished */
    struct stamp_buffer results;
};

extern const struct stream_reader queue_stream_reader;

void queue_reader_free(struct queue_reader *reader);

#endif
