/* The hooks that create pipelines, and those that show when a deferred creation is complete. */
#include "cpu/thread.h"
#include "gpu/vulkan/shaders/creation.h"
#include "gpu/vulkan/shaders/modules.h"

/* Held while a deferred creation's results are read. A thread that learns of its completion may
 * free them at once, so it must wait for the one that reads. */
static os_mutex deferred_lock = OS_MUTEX_INIT;
OS_UNLOCK_IN_CHILD(&deferred_lock)

static void defer(struct device *device, VkDeferredOperationKHR operation,
                  struct creation *creation)
{
    /* If it cannot be added it is never freed, since the driver has yet to write to it. */
    os_lock(&deferred_lock);
    if (!handle_map_add(&device->objects, OBJECT_DEFERRED_CREATION, HANDLE_BITS(operation),
                        creation))
        device_note_out_of_memory(device);
    os_unlock(&deferred_lock);
}

static VkResult pipelines_create(VkDevice handle, gpuzone_site *site,
                                 const struct create_call *call)
{
    struct device *device = device_of(handle);
    const uint64_t start_ticks = thread_zone_begin(site);
    struct creation *creation;
    const struct create_call ours = creation_begin(&creation, device, call);
    const VkResult result = create_call_pass_on(device, handle, &ours);
    const bool is_deferred = result == VK_OPERATION_DEFERRED_KHR;
    creation_identify(creation, result);
    if (!is_deferred)
        creation_account(creation, start_ticks != 0);
    thread_zone_end(start_ticks);
    creation_capture(creation);
    if (is_deferred && creation) {
        defer(device, call->deferred, creation);
    } else {
        creation_publish(creation);
        creation_free(creation);
    }
    return result;
}

#define CREATE_HOOK(name, type, info_type)                                                       \
    VkResult hook_##name(VkDevice handle, VkPipelineCache cache, uint32_t count,                 \
                         const info_type *infos, const VkAllocationCallbacks *allocator,         \
                         VkPipeline *created)                                                    \
    {                                                                                            \
        static gpuzone_site site = API_SITE("vk" #name);                                         \
        return pipelines_create(handle, &site,                                                   \
                                &(struct create_call){type, VK_NULL_HANDLE, cache, count, infos, \
                                                      allocator, created, HOOK_CALLER});         \
    }

CREATE_HOOK(CreateGraphicsPipelines, TYPE_GRAPHICS, VkGraphicsPipelineCreateInfo)
CREATE_HOOK(CreateComputePipelines, TYPE_COMPUTE, VkComputePipelineCreateInfo)
CREATE_HOOK(CreateRayTracingPipelinesNV, TYPE_RAY_TRACING_NV, VkRayTracingPipelineCreateInfoNV)

VkResult hook_CreateRayTracingPipelinesKHR(VkDevice handle, VkDeferredOperationKHR deferred,
                                           VkPipelineCache cache, uint32_t count,
                                           const VkRayTracingPipelineCreateInfoKHR *infos,
                                           const VkAllocationCallbacks *allocator,
                                           VkPipeline *created)
{
    static gpuzone_site site = API_SITE("vkCreateRayTracingPipelinesKHR");
    return pipelines_create(handle, &site,
                            &(struct create_call){TYPE_RAY_TRACING, deferred, cache, count, infos,
                                                  allocator, created, HOOK_CALLER});
}

/* Returns whether the operation is a creation that is not yet complete. */
static bool deferred_poll(struct device *device, VkDeferredOperationKHR operation, bool is_in_zone)
{
    const uint64_t key = HANDLE_BITS(operation);
    os_lock(&deferred_lock);
    struct creation *creation = object_find(device, OBJECT_DEFERRED_CREATION, key);
    const bool is_pending = creation && device->next.GetDeferredOperationResultKHR(
                                            device->handle, operation) == VK_NOT_READY;
    if (creation && !is_pending) {
        handle_map_remove(&device->objects, OBJECT_DEFERRED_CREATION, key);
        creation_account(creation, is_in_zone);
        creation_publish(creation);
        creation_free(creation);
    }
    os_unlock(&deferred_lock);
    return is_pending;
}

/* A join that compiles has a zone. Others, which build acceleration structures, have none. */
VkResult hook_DeferredOperationJoinKHR(VkDevice handle, VkDeferredOperationKHR operation)
{
    static gpuzone_site site = API_SITE("vkDeferredOperationJoinKHR");
    struct device *device = device_of(handle);
    const uint64_t start_ticks =
        deferred_poll(device, operation, false) ? thread_zone_begin(&site) : 0;
    const VkResult result = device->next.DeferredOperationJoinKHR(handle, operation);
    deferred_poll(device, operation, start_ticks != 0);
    thread_zone_end(start_ticks);
    return result;
}

VkResult hook_GetDeferredOperationResultKHR(VkDevice handle, VkDeferredOperationKHR operation)
{
    struct device *device = device_of(handle);
    const VkResult result = device->next.GetDeferredOperationResultKHR(handle, operation);
    if (result != VK_NOT_READY)
        deferred_poll(device, operation, false);
    return result;
}

uint32_t hook_GetDeferredOperationMaxConcurrencyKHR(VkDevice handle,
                                                    VkDeferredOperationKHR operation)
{
    struct device *device = device_of(handle);
    const uint32_t threads = device->next.GetDeferredOperationMaxConcurrencyKHR(handle, operation);
    if (!threads) /* it is complete */
        deferred_poll(device, operation, false);
    return threads;
}
