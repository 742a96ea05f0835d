/* Counters of the bytes in use in each of a device's heaps, and of their budgets. */
#ifndef GPUZONE_GPU_VULKAN_CALLS_MEMORY_H
#define GPUZONE_GPU_VULKAN_CALLS_MEMORY_H

#include "gpu/vulkan/device/device.h"

/* Makes device->heaps, for the caller to free. Needs the device's memory properties, and its
 * number: a second device of a model gets counters of its own. */
void heaps_create(struct device *device, const char *device_name);

/* After that. `get_budget` is NULL if the device lacks VK_EXT_memory_budget. */
void heaps_watch_budgets(struct device *device, VkPhysicalDevice physical_device,
                         PFN_vkGetPhysicalDeviceMemoryProperties2 get_budget);

#endif
