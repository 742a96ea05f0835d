/* The results of commands that have ended. These need the queue's collect_lock. */
#ifndef GPUZONE_GPU_OPENCL_RESULTS_H
#define GPUZONE_GPU_OPENCL_RESULTS_H

#include "gpu/opencl/queue.h"

/* Reads the commands' times, releases their events, and writes their results. Without `may_probe`,
 * those that need a new sample of the clock are left for results_place(). */
void results_take(struct opencl_queue *queue, struct ended_command *ended, size_t count,
                  bool may_probe);

/* Writes the results that were left, and may probe. */
void results_place(struct opencl_queue *queue);

#endif
