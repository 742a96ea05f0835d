/* Puts a queue's zones in the order in which they nest. The reader delivers a zone once its end is
 * known, so a label around several submits comes after them: zones are held back to wait for it. */
#ifndef GPUZONE_CLI_EXPORT_FLAMES_H
#define GPUZONE_CLI_EXPORT_FLAMES_H

#include "cli/export/lanes.h"
#include "trace/events.h"

struct held_zone;

/* Starts zeroed but for the first two members. */
struct flames {
    void (*write)(void *context, const struct trace_gpu_zone *zone, const struct lane_slice *slice);
    void *context;
    ARRAY(struct held_zone *) held; /* of all queues; bounded */
    size_t held_bytes;
    uint64_t arrivals;
};

/* Copies the zone, and may write older ones. */
void flames_add(struct flames *flames, const struct trace_gpu_zone *zone);

/* Writes what is still held, and frees it. */
void flames_finish(struct flames *flames);

#endif
