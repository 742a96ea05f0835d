/* Reads the streams of threads. */
#ifndef GPUZONE_TRACE_CPU_THREAD_STREAM_H
#define GPUZONE_TRACE_CPU_THREAD_STREAM_H

#include "trace/cpu/counters.h"
#include "trace/cpu/forests.h"
#include "trace/cpu/locks.h"
#include "trace/cpu/memory.h"
#include "trace/cpu/slices.h"
#include "trace/cpu/system.h"
#include "trace/file/merge.h"

struct fibers {
    struct sink *sink;
    struct threads *threads;
    struct cpu_zones *zones;
    struct map all;
};

/* What one read keeps across all threads. */
struct thread_reader {
    struct sink *sink;
    struct merge *merge;
    struct cpu_zones zones;
    struct forest_reader forests;
    struct attribute_reader attributes;
    struct slices slices;
    struct fibers fibers;
    struct locks locks;
    struct memory_pools memory;
    struct counters counters;
    struct system_reader system;
};

extern const struct stream_reader thread_stream_reader;

/* After every stream: delivers what is still open, and frees the rest. */
void thread_reader_finish(struct thread_reader *reader);

#endif
