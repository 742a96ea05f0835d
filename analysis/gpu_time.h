/* When a queue was busy, and which zone each moment belongs to. The one definition of both. */
#ifndef GPUZONE_ANALYSIS_GPU_TIME_H
#define GPUZONE_ANALYSIS_GPU_TIME_H

#include "analysis/distribution.h"
#include "analysis/model.h"
#include "analysis/spans.h"

/* These two are for model.c. */
void gpu_time_add_work(struct model *model, const struct trace_gpu_busy *work);
void gpu_time_finish(struct model *model);

/* It is the one zone by which a submit or an enqueue is counted. */
bool gpu_zone_is_submit(const struct trace_gpu_zone *gpu);

/* Busy time between two moments, and within the process's recording. A queue may be NO_QUEUE. */
int64_t queue_busy_ns(struct model *model, uint32_t queue, int64_t from_ns, int64_t to_ns);
/* Of any of its queues. NO_TIME if it has none. */
int64_t process_busy_ns(struct model *model, const struct trace_process *process, int64_t from_ns,
                        int64_t to_ns);
void queue_busy_spans(struct model *model, uint32_t queue, int64_t from_ns, int64_t to_ns,
                      struct spans *busy);
/* The same, while a zone was open whose self time was wanted. */
int64_t queue_chosen_busy_ns(struct model *model, uint32_t queue, int64_t from_ns, int64_t to_ns);

/* For a queue with no zone that is a submit's own: from each submit to its first such zone. */
void queue_add_first_delays(struct model *model, uint32_t queue, struct distribution *delays);

/* When the queue ran the work that was submitted between two moments. */
void queue_submitted_spans(struct model *model, uint32_t queue, int64_t from_ns, int64_t to_ns,
                           struct spans *busy);

/* The process's queue whose work has been in flight for longest at the end; NULL if none was. */
const struct queue_facts *process_unfinished_queue(const struct model *model,
                                                   const struct trace_process *process);

#endif
