/* The queue_entry of each STREAM_QUEUE, and what the prepass learns of it: what it is, the evidence
 * on its clock, its dependencies, and which of its labels never end. */
#ifndef GPUZONE_TRACE_GPU_QUEUES_H
#define GPUZONE_TRACE_GPU_QUEUES_H

#include "trace/catalog/flows.h"
#include "trace/gpu/queue_records.h"

bool queue_add(struct stream *stream, struct error_log *errors);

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

/* Call once the sources have their processes. `queue_infos` is that of struct definitions. */
void queues_settle(const struct map *streams, const struct map *queue_infos,
                   struct error_log *errors);
void queues_free(const struct map *streams);

#endif
