/* The calls in which the program waits for the GPU. */
#include "cpu/polling.h"
#include "cpu/thread.h"
#include "gpu/vulkan/calls/signals.h"
#include "gpu/vulkan/submissions/collector.h"
#include "gpu/vulkan/submissions/submission.h"

/* vkDeviceWaitIdle is linked to the work of so many queues, and narrows their clocks' bounds. */
#define MAX_IDLE_QUEUES 64

static VkResult wait_finish(struct device *device, VkResult result)
{
    if (result == VK_SUCCESS)
        collector_poll_if_threadless(device);
    return device_note(device, result);
}

/* A wait for any of several fences does not say which, and the program's fences are not ours to
 * poll. */
VkResult hook_WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all,
                            uint64_t timeout)
{
    static gpuzone_site site = API_SITE("vkWaitForFences");
    struct device *device = device_of(handle);
    uint64_t zone = timeout ? thread_zone_begin(&site) : 0;
    VkResult result = device->next.WaitForFences(handle, count, fences, all, timeout);
    if (!timeout && count)
        polling_note(HANDLE_BITS(fences[0]), result != VK_TIMEOUT);
    uint64_t ticks = clock_ticks();
    for (uint32_t i = 0; result == VK_SUCCESS && (all || count == 1) && i < count; i++)
        fence_seen(device, fences[i], ticks, zone != 0);
    thread_zone_end(zone);
    return wait_finish(device, result);
}

VkResult hook_GetFenceStatus(VkDevice handle, VkFence fence)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.GetFenceStatus(handle, fence);
    polling_note(HANDLE_BITS(fence), result != VK_NOT_READY);
    if (result == VK_SUCCESS)
        fence_seen(device, fence, clock_ticks(), false);
    return wait_finish(device, result);
}

VkResult hook_GetSemaphoreCounterValue(VkDevice handle, VkSemaphore semaphore, uint64_t *value)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.GetSemaphoreCounterValue(handle, semaphore, value);
    if (result == VK_SUCCESS)
        polling_note_counter(HANDLE_BITS(semaphore), *value);
    return wait_finish(device, result);
}

VkResult hook_WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout)
{
    static gpuzone_site site = API_SITE("vkWaitSemaphores");
    struct device *device = device_of(handle);
    uint64_t zone = timeout ? thread_zone_begin(&site) : 0;
    VkResult result = device->next.WaitSemaphores(handle, info, timeout);
    if (!timeout && info->semaphoreCount)
        polling_note(HANDLE_BITS(info->pSemaphores[0]), result != VK_TIMEOUT);
    uint64_t ticks = clock_ticks();
    bool all = !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) || info->semaphoreCount == 1;
    for (uint32_t i = 0; result == VK_SUCCESS && all && i < info->semaphoreCount; i++)
        timeline_seen(device, info->pSemaphores[i], info->pValues[i], ticks, zone != 0);
    thread_zone_end(zone);
    return wait_finish(device, result);
}

/* Only the first wait for that work gets an arrow. */
static void idle_seen(struct queue_point point, uint64_t ticks, bool in_zone)
{
    submissions_note_finished(point, ticks);
    if (in_zone && point.queue &&
        atomic_exchange(&point.queue->last_waited_for, point.number) != point.number)
        zone_waited_for(submit_id_of(point));
}

VkResult hook_QueueWaitIdle(VkQueue handle)
{
    static gpuzone_site site = API_SITE("vkQueueWaitIdle");
    struct device *device = device_of(handle);
    struct queue_point point = queue_last_point(queue_of(device, handle));
    uint64_t zone = thread_zone_begin(&site);
    VkResult result = device->next.QueueWaitIdle(handle);
    if (result == VK_SUCCESS)
        idle_seen(point, clock_ticks(), zone != 0);
    thread_zone_end(zone);
    return wait_finish(device, result);
}

VkResult hook_DeviceWaitIdle(VkDevice handle)
{
    static gpuzone_site site = API_SITE("vkDeviceWaitIdle");
    struct device *device = device_of(handle);
    /* Taken first, since an internally synchronized queue may get more work meanwhile. */
    struct queue_point point[MAX_IDLE_QUEUES];
    size_t count = 0;
    for (size_t i = 0; i < device->queues.count && count < MAX_IDLE_QUEUES; i++) {
        point[count] = queue_last_point(device->queues.items[i]);
        count += point[count].queue != NULL;
    }
    uint64_t zone = thread_zone_begin(&site);
    VkResult result = device->next.DeviceWaitIdle(handle);
    uint64_t ticks = clock_ticks();
    for (size_t i = 0; result == VK_SUCCESS && i < count; i++)
        idle_seen(point[i], ticks, zone != 0);
    thread_zone_end(zone);
    return wait_finish(device, result);
}

VkResult hook_GetQueryPoolResults(VkDevice handle, VkQueryPool pool, uint32_t first, uint32_t count,
                                  size_t size, void *data, VkDeviceSize stride,
                                  VkQueryResultFlags flags)
{
    static gpuzone_site site = API_SITE("vkGetQueryPoolResults");
    struct device *device = device_of(handle);
    uint64_t zone = flags & VK_QUERY_RESULT_WAIT_BIT ? thread_zone_begin(&site) : 0;
    VkResult result =
        device->next.GetQueryPoolResults(handle, pool, first, count, size, data, stride, flags);
    if (!(flags & VK_QUERY_RESULT_WAIT_BIT))
        polling_note(HANDLE_BITS(pool) + first, result != VK_NOT_READY);
    thread_zone_end(zone);
    return wait_finish(device, result);
}
