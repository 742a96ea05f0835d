/* Puts a queue's zones in the order in which they nest. The reader delivers a zone once its end is
 * known, so a label around several submits comes after them: zones are held back to wait for it. */
#ifndef GPUZONE_CLI_EXPORT_GPU_ORDER_H
#define GPUZONE_CLI_EXPORT_GPU_ORDER_H

#include "cli/export/lanes.h"
#include "trace/events.h"

struct held_zone;

/* Starts zeroed but for the first two members. */
struct gpu_order {
    void (*write)(void *context, const struct trace_gpu_zone *zone, const struct lane_slice *slice);
    void *context;
    ARRAY(struct held_zone *) held; /* of all queues; bounded */
    size_t held_bytes;
    uint64_t arrivals;
};

/* Copies the zone, and may write older ones. */
void gpu_order_add(struct gpu_order *gpu_order, const struct trace_gpu_zone *zone);

/* Writes what is still held, and frees it. */
void gpu_order_finish(struct gpu_order *gpu_order);

#endif
