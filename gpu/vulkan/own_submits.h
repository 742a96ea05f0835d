/* Submitting work of our own. */
#ifndef GPUZONE_GPU_VULKAN_OWN_SUBMITS_H
#define GPUZONE_GPU_VULKAN_OWN_SUBMITS_H

#include "gpu/vulkan/queue.h"
#include "gpu/vulkan/recording.h"

/* Submits one stamp and nothing else. Only before the program has the queue. */
bool queue_submit_probe(struct queue *queue);

/* Has the GPU save the results of the recording's last execution, which the host was to read, but
 * which may still be running as the next is submitted. Needs the submit lock. */
void queue_submit_late_copy(struct queue *queue, struct recording *recording);

#endif
