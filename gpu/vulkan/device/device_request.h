/* What the engine adds to the program's VkDeviceCreateInfo, and what it learns from it. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_DEVICE_REQUEST_H
#define GPUZONE_GPU_VULKAN_DEVICE_DEVICE_REQUEST_H

#include "gpu/vulkan/device/chain.h"
#include "gpu/vulkan/device/device.h"

struct device_request {
    VkDeviceCreateInfo info; /* points into the members below */
    bool changed;
    struct present_policy present_policy;
    VkPhysicalDeviceProperties properties;
    uint32_t api_version; /* the lesser of the instance's and the device's */
    VkDriverId driver_id; /* 0 if the driver does not say */
    char driver[VK_MAX_DRIVER_NAME_SIZE + VK_MAX_DRIVER_INFO_SIZE];
    char pci[48];                                        /* the address; empty if not known */
    PFN_vkGetPhysicalDeviceMemoryProperties2 get_budget; /* NULL without VK_EXT_memory_budget */

    VkPhysicalDeviceFeatures features;
    VkPhysicalDeviceHostQueryResetFeatures host_query_reset;
    VkPhysicalDeviceTimelineSemaphoreFeatures timeline_semaphore;
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executable_info;
    struct chain_copy *copies; /* for the caller to free */
};

/* Adds only what is supported, and leaves out whatever cannot be added. */
void device_request_make(struct device_request *request, const struct instance *instance,
                         VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info);

struct device_abilities device_abilities_of(const VkDeviceCreateInfo *info);

#endif
