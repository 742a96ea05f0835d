/* Which device functions are hooked on which device. */
#ifndef GPUZONE_GPU_VULKAN_HOOKS_H
#define GPUZONE_GPU_VULKAN_HOOKS_H

#include "gpu/vulkan/device/device.h"

/* By a device function's core name or an alias; NULL if that is never hooked. */
const struct device_hook *hook_find(const char *name);

/* The hook's function, or the next layer's if the device does not need the hook. */
PFN_vkVoidFunction hook_or_next(const struct device_hook *hook, const struct device *device);

#endif
