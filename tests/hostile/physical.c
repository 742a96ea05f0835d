/* What the mock driver claims: its extensions, features, clock, queue families and groups. */
#include "tests/hostile/layer.h"

enum { MAX_ADDED_EXTENSIONS = 5 };

static bool is_hidden(const char *extension)
{
    if (strcmp(extension, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME) == 0)
        return settings.hide_host_reset;
    return strcmp(extension, HOSTILE_KHR_CALIBRATION) == 0 ||
           (settings.calibration != CALIBRATION_DRIVER &&
            strcmp(extension, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME) == 0);
}

VkResult enumerate(const void *items, uint32_t total, size_t size, uint32_t *count, void *output)
{
    if (!output || *count > total)
        *count = total;
    if (output)
        memcpy(output, items, *count * size);
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_EnumerateDeviceExtensionProperties(
    VkPhysicalDevice physical, const char *layer, uint32_t *count, VkExtensionProperties *output)
{
    const struct instance *instance = instance_of(physical);
    if (layer && *layer)
        return instance->EnumerateDeviceExtensionProperties(physical, layer, count, output);
    uint32_t real_count = 0;
    instance->EnumerateDeviceExtensionProperties(physical, NULL, &real_count, NULL);
    VkExtensionProperties *list = allocate((real_count + MAX_ADDED_EXTENSIONS) * sizeof *list);
    instance->EnumerateDeviceExtensionProperties(physical, NULL, &real_count, list);
    uint32_t total = 0;
    for (uint32_t i = 0; i < real_count; i++)
        if (!is_hidden(list[i].extensionName))
            list[total++] = list[i];
    if (settings.calibration == CALIBRATION_EXT || settings.calibration == CALIBRATION_BOTH)
        list[total++] = (VkExtensionProperties){VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, 2};
    if (settings.calibration == CALIBRATION_KHR || settings.calibration == CALIBRATION_BOTH)
        list[total++] = (VkExtensionProperties){HOSTILE_KHR_CALIBRATION, 1};
    if (settings.vendor_extensions) {
        list[total++] = (VkExtensionProperties){HOSTILE_TILE_SHADING, 2};
        list[total++] = (VkExtensionProperties){VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME, 1};
        list[total++] = (VkExtensionProperties){VK_NV_INHERITED_VIEWPORT_SCISSOR_EXTENSION_NAME, 1};
    }
    VkResult result = enumerate(list, total, sizeof *list, count, output);
    free(list);
    return result;
}

static void claim_properties(VkPhysicalDeviceProperties *properties)
{
    VkPhysicalDeviceLimits *limits = &properties->limits;
    if (settings.discrete)
        properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    if (settings.clock.period > 0)
        limits->timestampPeriod = (float)settings.clock.period;
    if (settings.valid_bits == 0)
        limits->timestampComputeAndGraphics = VK_FALSE;
}

static VKAPI_ATTR void VKAPI_CALL
hook_GetPhysicalDeviceProperties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
    instance_of(physical)->GetPhysicalDeviceProperties(physical, properties);
    claim_properties(properties);
}

static VKAPI_ATTR void VKAPI_CALL hook_GetPhysicalDeviceProperties2(
    VkPhysicalDevice physical, VkPhysicalDeviceProperties2 *properties)
{
    instance_of(physical)->GetPhysicalDeviceProperties2(physical, properties);
    claim_properties(&properties->properties);
}

VkBool32 *host_reset_feature(const void *chain)
{
    VkPhysicalDeviceVulkan12Features *core =
        find_in_chain(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    VkPhysicalDeviceHostQueryResetFeatures *alone =
        find_in_chain(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
    return core ? &core->hostQueryReset : alone ? &alone->hostQueryReset : NULL;
}

VkBool32 *protected_feature(const void *chain)
{
    VkPhysicalDeviceVulkan11Features *core =
        find_in_chain(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    VkPhysicalDeviceProtectedMemoryFeatures *alone =
        find_in_chain(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROTECTED_MEMORY_FEATURES);
    return core ? &core->protectedMemory : alone ? &alone->protectedMemory : NULL;
}

static VKAPI_ATTR void VKAPI_CALL
hook_GetPhysicalDeviceFeatures2(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2 *features)
{
    instance_of(physical)->GetPhysicalDeviceFeatures2(physical, features);
    /* A query may chain a feature both in its version's structure and alone. */
    for (const VkBaseOutStructure *link = features->pNext; link; link = link->pNext) {
        VkBool32 *host_reset = host_reset_feature(link);
        VkBool32 *protected_memory = protected_feature(link);
        if (host_reset && settings.hide_host_reset)
            *host_reset = VK_FALSE;
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES &&
            settings.hide_timelines)
            ((VkPhysicalDeviceTimelineSemaphoreFeatures *)link)->timelineSemaphore = VK_FALSE;
        if (protected_memory && settings.family == FAMILY_PROTECTED)
            *protected_memory = VK_TRUE;
    }
}

uint32_t claimed_families(VkPhysicalDevice physical, VkQueueFamilyProperties *families)
{
    uint32_t count = MAX_FAMILIES - 1;
    instance_of(physical)->GetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    if (settings.family != FAMILY_NONE) {
        const VkQueueFlags flags[] = {
            [FAMILY_TRANSFER] = VK_QUEUE_TRANSFER_BIT,
            [FAMILY_VIDEO] = VK_QUEUE_VIDEO_DECODE_BIT_KHR | VK_QUEUE_TRANSFER_BIT,
            [FAMILY_PROTECTED] = families[0].queueFlags | VK_QUEUE_PROTECTED_BIT,
            [FAMILY_COMPUTE] = VK_QUEUE_COMPUTE_BIT,
        };
        families[count] = families[0];
        families[count++].queueFlags = flags[settings.family];
    }
    for (uint32_t i = 0; i < count; i++) {
        families[i].queueCount = 1;
        if (settings.queues > 0)
            families[i].queueCount =
                settings.queues < MAX_QUEUES ? (uint32_t)settings.queues : MAX_QUEUES;
        if (settings.valid_bits >= 0)
            families[i].timestampValidBits = (uint32_t)settings.valid_bits;
    }
    return count;
}

static VKAPI_ATTR void VKAPI_CALL hook_GetPhysicalDeviceQueueFamilyProperties(
    VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties *output)
{
    VkQueueFamilyProperties families[MAX_FAMILIES];
    enumerate(families, claimed_families(physical, families), sizeof *families, count, output);
}

static VKAPI_ATTR void VKAPI_CALL hook_GetPhysicalDeviceQueueFamilyProperties2(
    VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties2 *output)
{
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t total = claimed_families(physical, families);
    if (!output || *count > total)
        *count = total;
    for (uint32_t i = 0; output && i < *count; i++)
        output[i].queueFamilyProperties = families[i];
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_EnumeratePhysicalDeviceGroups(
    VkInstance handle, uint32_t *count, VkPhysicalDeviceGroupProperties *groups)
{
    VkResult result = instance_of(handle)->EnumeratePhysicalDeviceGroups(handle, count, groups);
    for (uint32_t i = 0; result >= 0 && settings.group && groups && i < *count; i++) {
        groups[i].physicalDeviceCount = 2;
        groups[i].physicalDevices[1] = groups[i].physicalDevices[0];
    }
    return result;
}

const struct hook physical_hooks[] = {
    HOOK(EnumerateDeviceExtensionProperties),     HOOK(GetPhysicalDeviceProperties),
    HOOK(GetPhysicalDeviceProperties2),           HOOK(GetPhysicalDeviceFeatures2),
    HOOK(GetPhysicalDeviceQueueFamilyProperties), HOOK(GetPhysicalDeviceQueueFamilyProperties2),
    HOOK(EnumeratePhysicalDeviceGroups),          {0},
};
