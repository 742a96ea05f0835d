/* Delivers the time in which an OpenGL queue was busy, by the rule of format/busy.h. */
#ifndef GPUZONE_TRACE_GPU_BUSY_H
#define GPUZONE_TRACE_GPU_BUSY_H

#include "format/busy.h"
#include "trace/gpu/queue_records.h"
#include "trace/sink.h"

/* Starts as zeros. Each call does nothing on a queue of another API. */
struct busy_state {
    struct busy_log log;
    struct busy_span last;
    bool holds_last; /* `last` is not delivered yet, since the next span may add to it */
};

void gpu_busy_add_submit(struct busy_state *busy, struct sink *sink, const struct stream *stream,
                         const struct decoded_submit *submit, uint64_t ticks);

/* `times` is NULL if the submit's stamps are lost. */
void gpu_busy_add_results(struct busy_state *busy, struct sink *sink, const struct stream *stream,
                          uint64_t submit, const struct fitted_time *times, size_t count);

/* Delivers what is held, and frees the rest. */
void gpu_busy_finish(struct busy_state *busy, struct sink *sink, const struct stream *stream);

#endif
