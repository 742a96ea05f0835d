/* Submitting work of our own: probes of the clock, and late copies. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_OWN_SUBMITS_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_OWN_SUBMITS_H

#include "gpu/vulkan/submissions/submission.h"

/* On a device without calibrated timestamps, bounds each queue's clock by timing a few tiny
 * submits. Waits for each. Only during device creation, before the program has the queues. */
void queues_probe(struct device *device);

/* A late copy has the GPU save results that the host was to read, but whose execution may still be
 * running as the next is submitted. *copier starts as NULL. Both need the queue's submit lock. */
void late_copy_add(struct queue *queue, struct submission **copier, struct recording *recording);
void late_copy_submit(struct submission *copier);

#endif
