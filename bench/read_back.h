/* A run counts only if its trace holds every event: this writes one, and counts what is in it. */
#ifndef BENCH_READ_BACK_H
#define BENCH_READ_BACK_H

#include "trace/events.h"

#include <stdint.h>

struct trace_counts {
    uint64_t cpu_zones; /* that ended */
    uint64_t gpu_zones;
    uint64_t frames;
    uint64_t samples;
    uint64_t bytes;
    const char *allowed_loss;
    uint64_t lost;
};

/* A file of this process's own in the working folder, since /tmp may not be a disk. */
const char *bench_trace_path(void);

/* Counts and then removes a trace. Fails the run if it records any loss. */
struct trace_counts read_back(const char *path);

/* The same, but losses of that cause, unless it is NULL, are counted. */
struct trace_counts read_back_losing(const char *path, const char *cause);

/* Reads a trace with a visitor of your own, and then removes it. */
void read_back_with(const char *path, const struct trace_visitor *visitor, void *context);

/* Fails the run unless the two are equal. */
void expect_count(const char *what, uint64_t found, uint64_t expected);

/* gpuzone_start() into bench_trace_path(), and gpuzone_stop() with read_back(). */
void bench_recording_start(void);
struct trace_counts bench_recording_stop(void);

#endif
