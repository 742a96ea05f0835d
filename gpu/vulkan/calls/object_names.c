/* The names that the program gives its objects. */
#include "gpu/vulkan/shaders/lookup.h"
#include "gpu/vulkan/shaders/modules.h"
#include "gpu/vulkan/submissions/queue.h"

static struct object *nameable(struct device *device, VkObjectType type, uint64_t handle)
{
    switch (type) {
    case VK_OBJECT_TYPE_QUEUE:
        return object_find(device, OBJECT_QUEUE, handle);
    case VK_OBJECT_TYPE_COMMAND_BUFFER:
        return object_find(device, OBJECT_COMMAND_BUFFER, handle);
    case VK_OBJECT_TYPE_RENDER_PASS:
        return object_find(device, OBJECT_RENDER_PASS, handle);
    case VK_OBJECT_TYPE_FRAMEBUFFER:
        return object_find(device, OBJECT_FRAMEBUFFER, handle);
    case VK_OBJECT_TYPE_IMAGE_VIEW:
        return object_find(device, OBJECT_IMAGE_VIEW, handle);
    default:
        return NULL;
    }
}

/* An empty name takes the old one away. */
static void name_set(struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
    name = name && *name ? name : NULL;
    if (type == VK_OBJECT_TYPE_SHADER_MODULE)
        module_set_name(device, handle, name_find(name));
    else if (type == VK_OBJECT_TYPE_PIPELINE)
        pipeline_set_name(device, handle, name_find(name));
    else if (type == VK_OBJECT_TYPE_SHADER_EXT)
        shader_object_set_name(device, handle, name_find(name));
    struct object *object = nameable(device, type, handle);
    if (!object)
        return;
    object->name = name_id(name);
    if (type == VK_OBJECT_TYPE_QUEUE)
        queue_renamed((struct queue *)object);
}

VkResult hook_SetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct device *device = device_of(handle);
    name_set(device, info->objectType, info->objectHandle, info->pObjectName);
    return device->next.SetDebugUtilsObjectNameEXT(handle, info);
}

VkResult hook_DebugMarkerSetObjectNameEXT(VkDevice handle,
                                          const VkDebugMarkerObjectNameInfoEXT *info)
{
    struct device *device = device_of(handle);
    /* The two enumerations agree on the objects of Vulkan 1.0. */
    name_set(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return device->next.DebugMarkerSetObjectNameEXT(handle, info);
}
