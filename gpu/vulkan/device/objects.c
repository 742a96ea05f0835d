/* Keeping and dropping objects' state. */
#include "gpu/vulkan/device/objects.h"

static void object_free(void *value)
{
    struct object *object = value;
    const bool is_reused = object->is_reused;
    if (object->release)
        object->release(object);
    if (!is_reused)
        free(object);
}

void *object_adopt(struct device *device, enum object_type type, uint64_t handle,
                   struct object *fresh)
{
    struct object *object = fresh ? handle_map_add(&device->objects, type, handle, fresh) : NULL;
    if (fresh && object != fresh)
        object_free(fresh);
    if (object)
        object->creations++;
    else
        device_note_out_of_memory(device);
    return object;
}

void *object_create(struct device *device, enum object_type type, uint64_t handle, size_t size)
{
    return device->instance && handle ? object_adopt(device, type, handle, calloc(1, size)) : NULL;
}

void *object_find_or_create(struct device *device, enum object_type type, uint64_t handle,
                            size_t size)
{
    void *object = object_find(device, type, handle);
    return object ? object : object_create(device, type, handle, size);
}

void object_destroy(struct device *device, enum object_type type, uint64_t handle)
{
    struct object *object = object_find(device, type, handle);
    if (object && --object->creations == 0)
        object_free(handle_map_remove(&device->objects, type, handle));
}

void objects_destroy_all(struct device *device)
{
    handle_map_clear(&device->objects, object_free);
}

uint32_t object_name(const struct device *device, enum object_type type, uint64_t handle)
{
    const struct object *object = object_find(device, type, handle);
    return object ? object->name : 0;
}

#define DESTROY_HOOK(name, type)                                    \
    void hook_Destroy##name(VkDevice handle, Vk##name object,       \
                            const VkAllocationCallbacks *allocator) \
    {                                                               \
        struct device *device = device_of(handle);                  \
        object_destroy(device, type, HANDLE_BITS(object));          \
        device->next.Destroy##name(handle, object, allocator);      \
    }

DESTROY_HOOK(RenderPass, OBJECT_RENDER_PASS)
DESTROY_HOOK(Framebuffer, OBJECT_FRAMEBUFFER)
DESTROY_HOOK(Image, OBJECT_IMAGE)
DESTROY_HOOK(ImageView, OBJECT_IMAGE_VIEW)
DESTROY_HOOK(ShaderModule, OBJECT_SHADER_MODULE)
DESTROY_HOOK(ShaderEXT, OBJECT_SHADER)
DESTROY_HOOK(Pipeline, OBJECT_PIPELINE)
DESTROY_HOOK(QueryPool, OBJECT_STATISTICS_POOL)
DESTROY_HOOK(Fence, OBJECT_FENCE)
DESTROY_HOOK(Semaphore, OBJECT_SEMAPHORE)
