/* When a queue was busy, and which zone each moment belongs to. */
#ifndef GPUZONE_CLI_ANALYSIS_QUEUE_USE_H
#define GPUZONE_CLI_ANALYSIS_QUEUE_USE_H

#include "analysis/spans.h"
#include "trace/events.h"

/* A label or a zone of the program's, which may stay open while the queue is idle. */
bool gpu_zone_is_annotation(const struct trace_gpu_zone *gpu);
/* It stands for all that a submit or an enqueue did. */
bool gpu_zone_is_whole_work(const struct trace_gpu_zone *gpu);
/* It is the one zone by which a submit or an enqueue is counted. */
bool gpu_zone_is_submit(const struct trace_gpu_zone *gpu);

struct open_zone {
    int64_t start_ns, end_ns;
    int64_t *self_ns;
    bool is_leaf;
};

/* Starts as zeros. */
struct queue_use {
    struct spans all, work;
    bool has_whole_work;
    int64_t credited_to_ns;
    ARRAY(struct open_zone) open; /* by their starts */
};

/* Each moment goes to the zone that began last
 * of those open: it is added to *self_ns, unless that is NULL, by the time of queue_use_free(). */
void queue_use_add(struct queue_use *use, const struct trace_gpu_zone *gpu, int64_t *self_ns);
/* Annotations count only on a queue that has nothing better. */
const struct spans *queue_use_busy(const struct queue_use *use);
void queue_use_free(struct queue_use *use);

#endif
