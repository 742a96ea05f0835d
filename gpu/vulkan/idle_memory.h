/* Recordings, submissions and queries are kept for reuse. This frees those that stay unused. */
#ifndef GPUZONE_GPU_VULKAN_IDLE_MEMORY_H
#define GPUZONE_GPU_VULKAN_IDLE_MEMORY_H

#include "gpu/vulkan/device.h"

/* Any thread, after it has set much aside: wakes the device's thread, and keeps it awake. */
void idle_memory_expect(struct device *device);

/* For the device's thread, or its stand-in, to call often. Returns whether there may be more to
 * free soon. */
bool idle_memory_free(struct device *device);

#endif
