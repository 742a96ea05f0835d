/* Chooses and opens the Vulkan device. It enables only what the program itself needs, so gpuzone
 * has to add the rest as it would for any program. */
#include "bench/hardware/vulkan_scene.h"

#include "bench/measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 32, MAX_FAMILIES = 32 };

void expect_success(VkResult result, const char *call)
{
    if (result != VK_SUCCESS)
        bench_fail("%s gave %d", call, result);
}

static bool is_software(VkPhysicalDevice device)
{
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(device, &properties);
    return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static bool find_device(struct scene *scene)
{
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application,
                                       .enabledExtensionCount = 1,
                                       .ppEnabledExtensionNames =
                                           (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME}};
    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    if (vkCreateInstance(&info, NULL, &scene->instance) != VK_SUCCESS ||
        vkEnumeratePhysicalDevices(scene->instance, &count, devices) < 0 || count == 0)
        return false;
    uint32_t first = 0;
    while (first < count && is_software(devices[first]))
        first++;
    scene->physical_device = devices[first % count];
    return true;
}

/* Returns what is missing, or NULL. */
static const char *describe(struct scene *scene, bool dynamic_rendering, struct device_facts *facts)
{
    VkPhysicalDeviceProperties core;
    vkGetPhysicalDeviceProperties(scene->physical_device, &core);
    if (core.apiVersion < (dynamic_rendering ? VK_API_VERSION_1_3 : VK_API_VERSION_1_2))
        return dynamic_rendering ? "the device lacks Vulkan 1.3" : "the device lacks Vulkan 1.2";
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &driver};
    vkGetPhysicalDeviceProperties2(scene->physical_device, &all);
    snprintf(facts->text, sizeof facts->text, "%.150s; %.150s %.150s; Vulkan %u.%u.%u",
             core.deviceName, driver.driverName, driver.driverInfo,
             VK_API_VERSION_MAJOR(core.apiVersion), VK_API_VERSION_MINOR(core.apiVersion),
             VK_API_VERSION_PATCH(core.apiVersion));
    facts->is_software = is_software(scene->physical_device);
    facts->period_ns = core.limits.timestampPeriod;

    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    const VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    vkGetPhysicalDeviceQueueFamilyProperties(scene->physical_device, &count, families);
    for (; scene->family < count; scene->family++) {
        facts->timestamp_bits = families[scene->family].timestampValidBits;
        if ((families[scene->family].queueFlags & needed) == needed && facts->timestamp_bits)
            return NULL;
    }
    return "the device has no graphics queue with timestamps";
}

static bool has_extension(VkPhysicalDevice device, const char *name)
{
    uint32_t count = 0;
    MUST(vkEnumerateDeviceExtensionProperties(device, NULL, &count, NULL));
    VkExtensionProperties *extensions = bench_allocate(count, sizeof *extensions);
    MUST(vkEnumerateDeviceExtensionProperties(device, NULL, &count, extensions));
    bool found = false;
    for (uint32_t i = 0; i < count; i++)
        found |= strcmp(extensions[i].extensionName, name) == 0;
    free(extensions);
    return found;
}

void scene_open_device(struct scene *scene, bool dynamic_rendering, bool self_timed,
                       struct device_facts *facts)
{
    const char *missing = find_device(scene) ? describe(scene, dynamic_rendering, facts)
                                             : "no Vulkan driver offers a device";
    if (missing) {
        snprintf(facts->missing, sizeof facts->missing, "%s", missing);
        return;
    }
    const char *const calibration = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
    VkPhysicalDeviceDynamicRenderingFeatures rendering = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES,
        .dynamicRendering = VK_TRUE};
    const VkPhysicalDeviceVulkan12Features features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = dynamic_rendering ? &rendering : NULL,
        .hostQueryReset = self_timed};
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = scene->family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = self_timed && has_extension(scene->physical_device, calibration),
        .ppEnabledExtensionNames = &calibration};
    MUST(vkCreateDevice(scene->physical_device, &info, NULL, &scene->device));
    vkGetDeviceQueue(scene->device, scene->family, 0, &scene->queue);

#define FUNCTION(name) ((PFN_##name)vkGetDeviceProcAddr(scene->device, #name))
    scene->begin_label = FUNCTION(vkCmdBeginDebugUtilsLabelEXT);
    scene->end_label = FUNCTION(vkCmdEndDebugUtilsLabelEXT);
    scene->set_name = FUNCTION(vkSetDebugUtilsObjectNameEXT);
    scene->begin_rendering = FUNCTION(vkCmdBeginRendering);
    scene->end_rendering = FUNCTION(vkCmdEndRendering);
    if (info.enabledExtensionCount)
        scene->read_clock = FUNCTION(vkGetCalibratedTimestampsEXT);
}
