/* Locks: pairs waits and holds, and learns who waited for whom. */
#ifndef GPUZONE_TRACE_CPU_LOCKS_H
#define GPUZONE_TRACE_CPU_LOCKS_H

#include "trace/cpu/zones.h"

/* Starts as zeros, but for the first two. */
struct locks {
    struct sink *sink;
    struct sites *sites;
    struct map in_use, waits, holds, by_stream, series;
};

void locks_read(struct locks *locks, const struct record_context *context);

/* Records of the stream are missing, so its waits and holds end here, unfinished. */
void locks_abandon(struct locks *locks, const struct stream *stream, int64_t ns);

/* After every stream: delivers what is still open, and frees the rest. */
void locks_finish(struct locks *locks);

#endif
