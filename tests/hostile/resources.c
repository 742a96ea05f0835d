/* Fails allocations on request, and follows the objects that the checks and distortions need. */
#include "tests/hostile/layer.h"

#define OUT_OF_MEMORY VK_ERROR_OUT_OF_DEVICE_MEMORY

bool allocation_fails(const char *function)
{
    LOCKED;
    if (settings.spare || !trigger_fires(&settings.fail_allocation))
        return false;
    report_injected(function);
    return true;
}

static void forget(VkObjectType type, uint64_t handle)
{
    LOCKED;
    struct object *object = object_find(type, handle);
    if (type == VK_OBJECT_TYPE_COMMAND_POOL)
        object_remove_owned(object);
    object_remove(object);
}

#define DESTROY_HOOK(function, Handle, type)                                                  \
    static VKAPI_ATTR void VKAPI_CALL hook_##function(VkDevice device, Handle handle,         \
                                                      const VkAllocationCallbacks *allocator) \
    {                                                                                         \
        forget(VK_OBJECT_TYPE_##type, (uint64_t)handle);                                      \
        device_of(device)->function(device, handle, allocator);                               \
    }

DESTROY_HOOK(DestroyFence, VkFence, FENCE)
DESTROY_HOOK(DestroySemaphore, VkSemaphore, SEMAPHORE)
DESTROY_HOOK(DestroyBuffer, VkBuffer, BUFFER)
DESTROY_HOOK(FreeMemory, VkDeviceMemory, DEVICE_MEMORY)
DESTROY_HOOK(DestroyQueryPool, VkQueryPool, QUERY_POOL)
DESTROY_HOOK(DestroyRenderPass, VkRenderPass, RENDER_PASS)
DESTROY_HOOK(DestroyCommandPool, VkCommandPool, COMMAND_POOL)

/* A failed call leaves its output undefined, so this one leaves rubbish there. */
#define FAIL_OR_CREATE(function, device, info, allocator, handle)  \
    (allocation_fails("vk" #function)                              \
         ? (memset(handle, 0xa5, sizeof *(handle)), OUT_OF_MEMORY) \
         : device_of(device)->function(device, info, allocator, handle))

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateFence(VkDevice device,
                                                       const VkFenceCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator,
                                                       VkFence *fence)
{
    return FAIL_OR_CREATE(CreateFence, device, info, allocator, fence);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateSemaphore(VkDevice device,
                                                           const VkSemaphoreCreateInfo *info,
                                                           const VkAllocationCallbacks *allocator,
                                                           VkSemaphore *handle)
{
    const struct object *owner = &device_of(device)->object;
    const VkSemaphoreTypeCreateInfo *type =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    VkResult result = FAIL_OR_CREATE(CreateSemaphore, device, info, allocator, handle);
    if (result == VK_SUCCESS && type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE) {
        LOCKED;
        ADD(SEMAPHORE, *handle, owner, sizeof(struct timeline_semaphore));
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateBuffer(VkDevice device,
                                                        const VkBufferCreateInfo *info,
                                                        const VkAllocationCallbacks *allocator,
                                                        VkBuffer *buffer)
{
    return FAIL_OR_CREATE(CreateBuffer, device, info, allocator, buffer);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_AllocateMemory(VkDevice device,
                                                          const VkMemoryAllocateInfo *info,
                                                          const VkAllocationCallbacks *allocator,
                                                          VkDeviceMemory *memory)
{
    return FAIL_OR_CREATE(AllocateMemory, device, info, allocator, memory);
}

static void note_binding(const struct device *device, VkBuffer handle, VkDeviceMemory memory,
                         VkDeviceSize offset)
{
    LOCKED;
    struct buffer *buffer = ADD(BUFFER, handle, &device->object, sizeof *buffer);
    buffer->memory = memory;
    buffer->offset = offset;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_BindBufferMemory(VkDevice handle, VkBuffer buffer,
                                                            VkDeviceMemory memory,
                                                            VkDeviceSize offset)
{
    if (allocation_fails("vkBindBufferMemory"))
        return OUT_OF_MEMORY;
    const struct device *device = device_of(handle);
    note_binding(device, buffer, memory, offset);
    return device->BindBufferMemory(handle, buffer, memory, offset);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_BindBufferMemory2(VkDevice handle, uint32_t count,
                                                             const VkBindBufferMemoryInfo *infos)
{
    if (allocation_fails("vkBindBufferMemory2"))
        return OUT_OF_MEMORY;
    const struct device *device = device_of(handle);
    for (uint32_t i = 0; i < count; i++)
        note_binding(device, infos[i].buffer, infos[i].memory, infos[i].memoryOffset);
    return device->BindBufferMemory2(handle, count, infos);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_MapMemory(VkDevice handle, VkDeviceMemory memory,
                                                     VkDeviceSize offset, VkDeviceSize size,
                                                     VkMemoryMapFlags flags, void **data)
{
    if (allocation_fails("vkMapMemory"))
        return VK_ERROR_MEMORY_MAP_FAILED;
    const struct device *device = device_of(handle);
    VkResult result = device->MapMemory(handle, memory, offset, size, flags, data);
    if (result == VK_SUCCESS) {
        LOCKED;
        struct memory *mapped = ADD(DEVICE_MEMORY, memory, &device->object, sizeof *mapped);
        mapped->mapping = *data;
        mapped->mapped_offset = offset;
    }
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_UnmapMemory(VkDevice device, VkDeviceMemory memory)
{
    forget(VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory);
    device_of(device)->UnmapMemory(device, memory);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateQueryPool(VkDevice device,
                                                           const VkQueryPoolCreateInfo *info,
                                                           const VkAllocationCallbacks *allocator,
                                                           VkQueryPool *handle)
{
    const struct object *owner = &device_of(device)->object;
    VkResult result = FAIL_OR_CREATE(CreateQueryPool, device, info, allocator, handle);
    /* Later types are written by commands that this layer does not see. */
    if (result == VK_SUCCESS && info->queryType <= VK_QUERY_TYPE_TIMESTAMP) {
        LOCKED;
        struct query_pool *pool = ADD(QUERY_POOL, *handle, owner,
                                      sizeof *pool + info->queryCount * sizeof *pool->queries);
        pool->type = info->queryType;
        pool->count = info->queryCount;
    }
    return result;
}

static struct render_pass *add_render_pass(const struct device *device, VkRenderPass handle,
                                           uint32_t subpass_count)
{
    struct render_pass *pass = ADD(RENDER_PASS, handle, &device->object,
                                   sizeof *pass + subpass_count * sizeof *pass->view_masks);
    pass->subpass_count = subpass_count;
    return pass;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRenderPass(VkDevice handle,
                                                            const VkRenderPassCreateInfo *info,
                                                            const VkAllocationCallbacks *allocator,
                                                            VkRenderPass *created)
{
    const struct device *device = device_of(handle);
    const VkRenderPassMultiviewCreateInfo *views =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    VkResult result = device->CreateRenderPass(handle, info, allocator, created);
    if (result == VK_SUCCESS && views) {
        LOCKED;
        struct render_pass *pass = add_render_pass(device, *created, views->subpassCount);
        for (uint32_t i = 0; i < views->subpassCount; i++)
            pass->view_masks[i] = views->pViewMasks[i];
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRenderPass2(VkDevice handle,
                                                             const VkRenderPassCreateInfo2 *info,
                                                             const VkAllocationCallbacks *allocator,
                                                             VkRenderPass *created)
{
    const struct device *device = device_of(handle);
    VkResult result = device->CreateRenderPass2(handle, info, allocator, created);
    if (result == VK_SUCCESS) {
        LOCKED;
        struct render_pass *pass = add_render_pass(device, *created, info->subpassCount);
        for (uint32_t i = 0; i < info->subpassCount; i++)
            pass->view_masks[i] = info->pSubpasses[i].viewMask;
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateCommandPool(VkDevice handle,
                                                             const VkCommandPoolCreateInfo *info,
                                                             const VkAllocationCallbacks *allocator,
                                                             VkCommandPool *created)
{
    const struct device *device = device_of(handle);
    VkCommandPoolCreateInfo real = *info;
    real.queueFamilyIndex = real_family(device, info->queueFamilyIndex);
    real.flags &= ~(VkCommandPoolCreateFlags)VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
    VkResult result = FAIL_OR_CREATE(CreateCommandPool, handle, &real, allocator, created);
    if (result == VK_SUCCESS) {
        LOCKED;
        struct command_pool *pool = ADD(COMMAND_POOL, *created, &device->object, sizeof *pool);
        pool->spared = settings.spare;
    }
    return result;
}

static const struct command_pool *find_pool(VkCommandPool handle)
{
    LOCKED;
    return FIND(COMMAND_POOL, handle);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_AllocateCommandBuffers(
    VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *buffers)
{
    const struct command_pool *pool = find_pool(info->commandPool);
    if (!pool->spared && allocation_fails("vkAllocateCommandBuffers")) {
        memset(buffers, 0, info->commandBufferCount * sizeof *buffers);
        return OUT_OF_MEMORY;
    }
    VkResult result = device_of(device)->AllocateCommandBuffers(device, info, buffers);
    LOCKED;
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; i++)
        ADD(COMMAND_BUFFER, buffers[i], &pool->object, sizeof(struct command_buffer));
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_FreeCommandBuffers(VkDevice device, VkCommandPool pool,
                                                          uint32_t count,
                                                          const VkCommandBuffer *buffers)
{
    for (uint32_t i = 0; i < count; i++)
        forget(VK_OBJECT_TYPE_COMMAND_BUFFER, HANDLE_BITS(buffers[i]));
    device_of(device)->FreeCommandBuffers(device, pool, count, buffers);
}

const struct hook resource_hooks[] = {
    HOOK(CreateFence),        HOOK(DestroyFence),
    HOOK(CreateSemaphore),    HOOK(DestroySemaphore),
    HOOK(CreateBuffer),       HOOK(DestroyBuffer),
    HOOK(AllocateMemory),     HOOK(FreeMemory),
    HOOK(BindBufferMemory),   HOOK(BindBufferMemory2),
    HOOK(MapMemory),          HOOK(UnmapMemory),
    HOOK(CreateQueryPool),    HOOK(DestroyQueryPool),
    HOOK(CreateRenderPass),   HOOK(CreateRenderPass2),
    HOOK(DestroyRenderPass),  HOOK(CreateCommandPool),
    HOOK(DestroyCommandPool), HOOK(AllocateCommandBuffers),
    HOOK(FreeCommandBuffers), {0},
};
