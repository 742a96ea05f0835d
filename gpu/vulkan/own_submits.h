/* Submitting work of our own. */
#ifndef GPUZONE_GPU_VULKAN_OWN_SUBMITS_H
#define GPUZONE_GPU_VULKAN_OWN_SUBMITS_H

#include "gpu/vulkan/queue.h"
#include "gpu/vulkan/recording.h"

/* Submits one stamp and nothing else. Only before the program has the queue. */
bool queue_submit_probe(struct queue *queue);

/* A late copy has the GPU save results that the host was to read, but whose execution may still be
 * running as the next is submitted. *copier starts as NULL. Both need the queue's submit lock. */
void late_copy_add(struct queue *queue, struct submission **copier, struct recording *recording);
void late_copy_submit(struct submission *copier);

#endif
