/* The functions by which the layer and the in-process hooks enter the engine. The layer is a
 * library of its own, so these are exported; they change with every version. */
#ifndef GPUZONE_GPU_VULKAN_EXPORTS_H
#define GPUZONE_GPU_VULKAN_EXPORTS_H

#include <gpuzone/gpuzone.h>
#include <vulkan/vk_layer.h>

/* How to reach what lies below gpuzone: the next layer, or the loader. */
struct next_layer {
    PFN_vkGetInstanceProcAddr instance_function; /* for creating an instance */
    PFN_vkGetDeviceProcAddr device_function;     /* for creating a device */

    /* Only the layer sets the rest. */
    PFN_vkSetDeviceLoaderData set_loader_data;
    /* Points the loader's chain, which may be a copy, at the next layer. Called before each try. */
    void (*link_next)(const struct next_layer *below, const void *chain);
    void *next_link;
};

GPUZONE_EXPORT_ VkResult gpuzone_private_vulkan_create_instance(
    const struct next_layer *below, const VkInstanceCreateInfo *info,
    const VkAllocationCallbacks *allocator, VkInstance *handle);

GPUZONE_EXPORT_ VkResult gpuzone_private_vulkan_create_device(
    const struct next_layer *below, VkPhysicalDevice physical_device,
    const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator, VkDevice *handle);

/* For a static copy of the library, whose hooks lie above the layer: the layer then leaves the
 * instance's devices alone. A copy of any version may call this, so it keeps its form. */
GPUZONE_EXPORT_ void gpuzone_private_vulkan_step_aside(VkInstance handle);

/* vkGetInstanceProcAddr for an instance made above, less the functions that the layer and the
 * in-process hooks each define. */
GPUZONE_EXPORT_ PFN_vkVoidFunction gpuzone_private_vulkan_instance_function(VkInstance handle,
                                                                            const char *name);

GPUZONE_EXPORT_ PFN_vkVoidFunction gpuzone_private_vulkan_device_function(VkDevice handle,
                                                                          const char *name);

#endif
