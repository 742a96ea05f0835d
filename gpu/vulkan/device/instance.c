/* Creating instances, and asking them about extensions. */
#include "gpu/vulkan/device/instance.h"

#include "gpu/vulkan/exports.h"

#include "cpu/settings.h"

#include <stdlib.h>
#include <string.h>

#define PROPERTIES2 VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME
#define CAPABILITIES2 VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME

static struct handle_node *_Atomic buckets[64];
struct handle_map dispatchables = HANDLE_MAP_INIT(buckets);
OS_UNLOCK_IN_CHILD(&dispatchables.lock)

bool extensions_contain(const VkExtensionProperties *list, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(list[i].extensionName, name) == 0)
            return true;
    }
    return false;
}

VkExtensionProperties *driver_extensions_list(const struct instance *instance,
                                              VkPhysicalDevice physical_device, uint32_t *count)
{
    const PFN_vkEnumerateDeviceExtensionProperties enumerate =
        instance->next.EnumerateDeviceExtensionProperties;
    VkExtensionProperties *list = enumerate(physical_device, NULL, count, NULL) == VK_SUCCESS
                                      ? calloc((size_t)*count + 1, sizeof *list)
                                      : NULL;
    if (!list || enumerate(physical_device, NULL, count, list) < 0)
        *count = 0;
    return list;
}

static VkResult create_below(const struct next_layer *below, const VkInstanceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    if (below->link_next)
        below->link_next(below, info->pNext);
    PFN_vkVoidFunction create = below->instance_function(NULL, "vkCreateInstance");
    return ((PFN_vkCreateInstance)create)(info, allocator, handle);
}

static bool enables(const VkInstanceCreateInfo *info, const char *extension)
{
    return names_contain(info->ppEnabledExtensionNames, info->enabledExtensionCount, extension);
}

/* Adds the first `count` of the names. False if the instance is not created. */
static bool create_with(const char *const *names, uint32_t count, struct instance *instance,
                        const struct next_layer *below, const VkInstanceCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkInstanceCreateInfo extended = *info;
    struct chain_copy *copies = NULL;
    bool is_created = true;
    for (uint32_t i = 0; i < count; i++)
        is_created &= names_append(&extended.ppEnabledExtensionNames,
                                   &extended.enabledExtensionCount, names[i], &copies);
    is_created = is_created && create_below(below, &extended, allocator, handle) == VK_SUCCESS;
    if (is_created) {
        instance->has_properties2_extension = enables(&extended, PROPERTIES2);
        instance->has_surface_capabilities2 = enables(&extended, CAPABILITIES2);
    }
    chain_copies_free(&copies);
    return is_created;
}

static VkResult instance_create(struct instance *instance, const struct next_layer *below,
                                const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    const VkApplicationInfo *application = info->pApplicationInfo;
    instance->api_version =
        application && application->apiVersion ? application->apiVersion : VK_API_VERSION_1_0;
    const char *engine = application && application->pEngineName ? application->pEngineName : "";
    instance->runs_opengl = strcmp(engine, "mesa zink") == 0 || strcmp(engine, "ANGLE") == 0;
    /* A program that ships with the hooks, and is not being recorded, sees the driver as it is. */
    instance->offers_frame_boundary =
        below->link_next || settings.start_at_load || gpuzone_recording_();
    instance->has_properties2_extension = enables(info, PROPERTIES2);
    instance->has_surface_capabilities2 = enables(info, CAPABILITIES2);
    instance->has_headless_surface = enables(info, VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME);

    /* The device extensions that we add depend on these: all on the first under Vulkan 1.0, and
     * those of the display on the second. A layer cannot ask whether they exist, so it tries. */
    const char *names[2];
    uint32_t count = 0;
    if (instance->api_version < VK_API_VERSION_1_1 && !instance->has_properties2_extension)
        names[count++] = PROPERTIES2;
    if (enables(info, VK_KHR_SURFACE_EXTENSION_NAME) && !instance->has_surface_capabilities2 &&
        !settings.no_display_timing)
        names[count++] = CAPABILITIES2;
    for (; count > 0; count--) {
        if (create_with(names, count, instance, below, info, allocator, handle))
            return VK_SUCCESS;
    }
    return create_below(below, info, allocator, handle);
}

VkResult gpuzone_private_vulkan_create_instance(const struct next_layer *below,
                                                const VkInstanceCreateInfo *info,
                                                const VkAllocationCallbacks *allocator,
                                                VkInstance *handle)
{
    struct instance *instance = calloc(1, sizeof *instance);
    VkResult result = instance ? instance_create(instance, below, info, allocator, handle)
                               : VK_ERROR_OUT_OF_HOST_MEMORY;
    /* If the instance is known already, the layer below has it, and the in-process hooks step
     * aside. */
    if (result != VK_SUCCESS || !*handle || (!below->link_next && instance_of(*handle))) {
        free(instance);
        return result;
    }
    instance->handle = *handle;
    instance->through_layer = below->link_next != NULL;
    instance->next_function = below->instance_function;
#define LOAD(name) instance->next.name = (PFN_vk##name)instance->next_function(*handle, "vk" #name);
    INSTANCE_CALLS(LOAD)
#undef LOAD
    if (!handle_map_add(&dispatchables, DISPATCH_INSTANCE, dispatch_key(*handle), instance)) {
        instance->next.DestroyInstance(*handle, allocator);
        free(instance);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    return VK_SUCCESS;
}

void gpuzone_private_vulkan_step_aside(VkInstance handle)
{
    struct instance *instance = instance_of(handle);
    if (instance && instance->through_layer)
        instance->is_traced_above = true;
}
