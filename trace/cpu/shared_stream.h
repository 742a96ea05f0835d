/* Reads the stream that a source's threads share: frames, and the layers' counters. */
#ifndef GPUZONE_TRACE_CPU_SHARED_STREAM_H
#define GPUZONE_TRACE_CPU_SHARED_STREAM_H

#include "trace/cpu/counters.h"
#include "trace/file/merge.h"

/* What one read keeps across all shared streams. Starts as zeros, but for the pointers. */
struct shared_reader {
    struct sink *sink;
    struct merge *merge;
    struct counters *counters;
    const struct map *sources, *streams;
    struct map series, frame_starts;
};

extern const struct stream_reader shared_stream_reader;

void shared_reader_free(struct shared_reader *reader);

#endif
