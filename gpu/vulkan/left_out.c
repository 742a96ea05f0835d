/* The Vulkan functions of the ABI, in a library that was built without Vulkan. Its headers are
 * missing, so plain pointers stand in for their types. */
#include "gpu/engine.h"
#include "gpu/vulkan/prototypes_abi.h"
#include "os/libraries.h"

#include <gpuzone/gpu.h>
#include <string.h>

void gpuzone_vulkan_begin_v1(struct VkCommandBuffer_T *target, const char *name, gpuzone_site *site)
{
    static atomic_bool told;
    (void)target, (void)name, (void)site;
    loss_explain(LOSS_UNKNOWN_DEVICE, &told,
                 "Vulkan zones are lost: this gpuzone was built without Vulkan");
}

void gpuzone_vulkan_end_v1(struct VkCommandBuffer_T *target)
{
    (void)target;
}

GPUZONE_EXPORT_ os_function gpuzone_vulkan_wrap(os_function get_instance_proc_addr)
{
    return get_instance_proc_addr;
}

GPUZONE_EXPORT_ const void *gpuzone_vulkan_callbacks(void *storage, const char *pool,
                                                     const void *inner)
{
    static atomic_bool told;
    (void)storage, (void)pool;
    loss_explain(LOSS_UNKNOWN_DEVICE, &told,
                 "Vulkan's allocations are lost: this gpuzone was built without Vulkan");
    return inner;
}

static int no_loader(void)
{
    return -9; /* VK_ERROR_INCOMPATIBLE_DRIVER */
}

prototype_target gpuzone_vulkan_route_v1(struct prototype_site *site, const void *handle)
{
    (void)handle;
    if (!site->cache[0])
        site->cache[0] = (void *)os_library_function("libvulkan.so.1", site->name);
    if (!site->cache[0] && strcmp(site->name, "vkCreateInstance") == 0)
        return (prototype_target)no_loader;
    return (prototype_target)site->cache[0];
}
