/* Which means of learning when an image is shown gpuzone may use on a device, unseen by the program
 * and by the layers below. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_PRESENT_POLICY_H
#define GPUZONE_GPU_VULKAN_DEVICE_PRESENT_POLICY_H

#include "gpu/vulkan/device/instance.h"

struct present_policy {
    bool may_time, may_wait;
    bool program_has_id;                                          /* the feature presentId */
    bool program_has_wait, program_has_wait2, program_has_timing; /* the extensions */
};

/* `info` is the program's own. */
struct present_policy present_policy_of(const struct instance *instance,
                                        VkPhysicalDevice physical_device,
                                        const VkDeviceCreateInfo *info);

/* Whether the function is there only because gpuzone has enabled its extension. A program that
 * found it might use it, with ids or a queue of results that are ours. */
bool present_policy_hides(const struct present_policy *policy, const char *name);

#endif
