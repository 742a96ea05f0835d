/* What the prepass learns of queues: what they are, the evidence on their clocks, their
 * dependencies, and which of their labels never end. */
#ifndef GPUZONE_TRACE_GPU_QUEUE_PREPASS_H
#define GPUZONE_TRACE_GPU_QUEUE_PREPASS_H

#include "trace/catalog/flows.h"
#include "trace/gpu/queue_records.h"

/* Starts as zeros, but for the first two. */
struct queue_prepass {
    struct error_log *errors;
    struct flows *flows;
    struct map submits; /* those without results */
    struct stamp_buffer stamps;
};

/* Skips malformed records: a read counts those. */
void queue_prepass_record(struct queue_prepass *prepass, const struct stream *stream,
                          struct record *record);

/* Records of the stream, which may be of any kind, are missing here. */
void queue_prepass_gap(const struct stream *stream);

/* Fits the clocks, and frees the prepass. */
void queue_prepass_finish(struct queue_prepass *prepass, const struct map *streams);

#endif
