/* The queue_entry of each STREAM_QUEUE: makes it, names it, and frees it. */
#ifndef GPUZONE_TRACE_GPU_QUEUES_H
#define GPUZONE_TRACE_GPU_QUEUES_H

#include "trace/file/streams.h"

bool queue_add(struct stream *stream, struct error_log *errors);

/* Call once the sources have their processes. `queue_infos` is that of struct definitions. */
void queues_settle(const struct map *streams, const struct map *queue_infos,
                   struct error_log *errors);
void queues_free(const struct map *streams);

#endif
