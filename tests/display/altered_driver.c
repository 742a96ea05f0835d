/* Stands between the loader and a real driver, to make that one of two kinds that are not to be had
 * here. GPUZONE_TEST_REAL_DRIVER names its library, and GPUZONE_TEST_ALTERATION the kind:
 *
 *     older        has only the first present id and present wait, as Mesa had for years
 *     small_queue  accepts any size for the queue of timing results, and has room for one */
#include "gpu/vulkan/device/present_declarations.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

static PFN_vkEnumerateDeviceExtensionProperties real_extensions;
static PFN_vkGetDeviceProcAddr real_device_function;

static bool alteration_is(const char *kind)
{
    const char *chosen = getenv("GPUZONE_TEST_ALTERATION");
    return chosen && strcmp(chosen, kind) == 0;
}

static void *real_symbol(const char *name)
{
    return dlsym(dlopen(getenv("GPUZONE_TEST_REAL_DRIVER"), RTLD_NOW), name);
}

/* A name that is spoilt leaves the count as it is. */
static VkResult older_extensions(VkPhysicalDevice device, const char *layer, uint32_t *count,
                                 VkExtensionProperties *list)
{
    const VkResult result = real_extensions(device, layer, count, list);
    for (uint32_t i = 0; list && i < *count; i++) {
        char *name = list[i].extensionName;
        if (strstr(name, "_present_id2") || strstr(name, "_present_wait2") ||
            strstr(name, "_present_timing"))
            name[0] = '-';
    }
    return result;
}

static VkResult set_small_queue(VkDevice device, VkSwapchainKHR swapchain, uint32_t size)
{
    (void)size;
    return ((PFN_vkSetSwapchainPresentTimingQueueSizeEXT)real_device_function(
        device, "vkSetSwapchainPresentTimingQueueSizeEXT"))(device, swapchain, 1);
}

static PFN_vkVoidFunction device_function(VkDevice device, const char *name)
{
    const PFN_vkVoidFunction real = real_device_function(device, name);
    if (real && strcmp(name, "vkSetSwapchainPresentTimingQueueSizeEXT") == 0)
        return (PFN_vkVoidFunction)set_small_queue;
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)device_function : real;
}

EXPORT VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version);
VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
    VkResult (*real)(uint32_t *);
    *(void **)&real = real_symbol(__func__);
    return real(version);
}

EXPORT PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name);
PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
    PFN_vkGetInstanceProcAddr get;
    *(void **)&get = real_symbol(__func__);
    const PFN_vkVoidFunction real = get(instance, name);
    if (real && alteration_is("older") &&
        strcmp(name, "vkEnumerateDeviceExtensionProperties") == 0) {
        real_extensions = (PFN_vkEnumerateDeviceExtensionProperties)real;
        return (PFN_vkVoidFunction)older_extensions;
    }
    if (real && alteration_is("small_queue") && strcmp(name, "vkGetDeviceProcAddr") == 0) {
        real_device_function = (PFN_vkGetDeviceProcAddr)real;
        return (PFN_vkVoidFunction)device_function;
    }
    return real;
}
