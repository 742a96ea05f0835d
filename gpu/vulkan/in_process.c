/* The way in for programs that ship without the layer: the same hooks, above the loader. */
#include "cpu/notice.h"
#include "cpu/settings.h"
#include "gpu/vulkan/exports.h"
#include "gpu/vulkan/hooks.h"
#include "gpu/vulkan/prototypes_abi.h"
#include "os/libraries.h"

#include <gpuzone/vulkan.h>

static _Atomic PFN_vkGetInstanceProcAddr loader;

/* NULL too for an instance that the layer traces, where these hooks would see everything twice. */
static const struct instance *own_instance(const void *handle)
{
    const struct instance *instance = instance_of(handle);
    return instance && !instance->through_layer ? instance : NULL;
}

static os_mutex lock = OS_MUTEX_INIT;
OS_UNLOCK_IN_CHILD(&lock)

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    const struct next_layer below = {.instance_function = loader};
    VkResult result = gpuzone_private_vulkan_create_instance(&below, info, allocator, handle);
    const struct instance *instance = result == VK_SUCCESS ? own_instance(*handle) : NULL;
    if (instance) {
        os_lock(&lock);
        unknown_device_load(instance);
        os_unlock(&lock);
        /* If there is a layer, we are a static copy. The layer has a library of its own, which
         * would trace the same work again. */
        const os_function step_aside =
            os_loaded_function("libVkLayer_gpuzone.so", "gpuzone_private_vulkan_step_aside");
        if (step_aside)
            ((void (*)(VkInstance))step_aside)(*handle);
    }
    return result;
}

static VkResult create_device(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const struct next_layer below = {.device_function = unknown_device.next.GetDeviceProcAddr};
    return gpuzone_private_vulkan_create_device(&below, physical_device, info, allocator, handle);
}

static PFN_vkVoidFunction instance_function(VkInstance handle, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)instance_function;
    if (!handle && strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    if (!own_instance(handle))
        return atomic_load(&loader)(handle, name);
    if (strcmp(name, "vkCreateDevice") == 0)
        return (PFN_vkVoidFunction)create_device;
    return gpuzone_private_vulkan_instance_function(handle, name);
}

PFN_vkGetInstanceProcAddr gpuzone_vulkan_wrap(PFN_vkGetInstanceProcAddr get_instance_proc_addr)
{
    if (!get_instance_proc_addr || settings.disabled)
        return get_instance_proc_addr;
    /* The argument may lead back here: it could be our own prototype, or a function that calls it.
     */
    PFN_vkGetInstanceProcAddr none = NULL;
    if (get_instance_proc_addr(NULL, "vkCreateInstance") != (PFN_vkVoidFunction)create_instance)
        atomic_compare_exchange_strong(&loader, &none, get_instance_proc_addr);
    return instance_function;
}

/* A program that calls prototypes has the loader linked, or had until ours took its place. */
static PFN_vkVoidFunction loader_function(const char *name)
{
    PFN_vkVoidFunction function = os_library_function("libvulkan.so.1", name);
    if (!function)
        notice("the Vulkan loader, libvulkan.so.1, is missing or lacks %s", name);
    return function;
}

static VkResult no_loader(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                          VkInstance *handle)
{
    (void)info, (void)allocator, (void)handle;
    return VK_ERROR_INCOMPATIBLE_DRIVER;
}

/* The functions above the device are rare enough to be looked up each time. */
static PFN_vkVoidFunction function_above_device(const char *name, const void *handle)
{
    if (handle) {
        const struct instance *instance = own_instance(handle);
        PFN_vkVoidFunction hook = instance ? instance_function(instance->handle, name) : NULL;
        return hook ? hook : loader_function(name);
    }
    if (strcmp(name, "vkCreateInstance") != 0 && strcmp(name, "vkGetInstanceProcAddr") != 0)
        return loader_function(name);
    PFN_vkGetInstanceProcAddr wrapped =
        gpuzone_vulkan_wrap((PFN_vkGetInstanceProcAddr)loader_function("vkGetInstanceProcAddr"));
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)wrapped;
    return wrapped ? wrapped(NULL, name) : (PFN_vkVoidFunction)no_loader;
}

enum { CACHE_HOOK, CACHE_LOADER };

prototype_target gpuzone_vulkan_route_v1(struct prototype_site *site, const void *handle)
{
    const struct device_hook *hook = site->cache[CACHE_HOOK];
    if (!hook) {
        if (!(hook = hook_find(site->name)))
            return function_above_device(site->name, handle);
        site->cache[CACHE_HOOK] = (void *)hook;
    }
    const struct device *device = handle ? device_of(handle) : &unknown_device;
    if (device->instance && !device->instance->through_layer)
        return hook_or_next(hook, device);
    if (!site->cache[CACHE_LOADER])
        site->cache[CACHE_LOADER] = (void *)loader_function(site->name);
    return (PFN_vkVoidFunction)site->cache[CACHE_LOADER];
}
