/* The implicit layer: it speaks the loader's protocol, and leaves the rest to the engine. */
#include "gpu/engine.h"
#include "gpu/vulkan/device/chain.h"
#include "gpu/vulkan/exports.h"

#include <string.h>

/* The loader's two structures agree up to `function`. They are the loader's own, to write to. */
static void *loader_info(const void *chain, VkStructureType type, VkLayerFunction function)
{
    const VkLayerInstanceCreateInfo *info = chain_find(chain, type);
    while (info && info->function != function)
        info = chain_find(info->pNext, type);
    return (void *)info;
}

static VkLayerInstanceCreateInfo *instance_link(const void *chain)
{
    return loader_info(chain, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
}

static VkLayerDeviceCreateInfo *device_info(const void *chain, VkLayerFunction function)
{
    return loader_info(chain, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, function);
}

static void link_next_instance(const struct next_layer *below, const void *chain)
{
    instance_link(chain)->u.pLayerInfo = below->next_link;
}

static void link_next_device(const struct next_layer *below, const void *chain)
{
    device_info(chain, VK_LAYER_LINK_INFO)->u.pLayerInfo = below->next_link;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    const VkLayerInstanceCreateInfo *link = instance_link(info->pNext);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    const struct next_layer below = {
        .instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr,
        .link_next = link_next_instance,
        .next_link = link->u.pLayerInfo->pNext,
    };
    return gpuzone_private_vulkan_create_instance(&below, info, allocator, handle);
}

static VkResult create_device(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const VkLayerDeviceCreateInfo *link = device_info(info->pNext, VK_LAYER_LINK_INFO);
    const VkLayerDeviceCreateInfo *callback = device_info(info->pNext, VK_LOADER_DATA_CALLBACK);
    if (!link || !callback)
        return VK_ERROR_INITIALIZATION_FAILED;
    const struct next_layer below = {
        .device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr,
        .set_loader_data = callback->u.pfnSetDeviceLoaderData,
        .link_next = link_next_device,
        .next_link = link->u.pLayerInfo->pNext,
    };
    return gpuzone_private_vulkan_create_device(&below, physical_device, info, allocator, handle);
}

static PFN_vkVoidFunction instance_function(VkInstance handle, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)instance_function;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkCreateDevice") == 0)
        return (PFN_vkVoidFunction)create_device;
    return gpuzone_private_vulkan_instance_function(handle, name);
}

GPUZONE_EXPORT_ VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    /* The loader goes on without a layer that refuses. */
    if (!gpuzone_private_layer_is_on(GPU_API_VULKAN) ||
        pVersionStruct->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = instance_function;
    pVersionStruct->pfnGetDeviceProcAddr = gpuzone_private_vulkan_device_function;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
