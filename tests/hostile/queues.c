/* The mock driver's queues: submits that are checked or made to fail, and the calls that reach the
 * real queue behind each. */
#include "tests/hostile/layer.h"

/* Calls a function of the real queue, which several of these may share. */
#define ON_REAL_QUEUE(queue, call)                \
    do {                                          \
        pthread_mutex_lock((queue)->real_lock);   \
        call;                                     \
        pthread_mutex_unlock((queue)->real_lock); \
    } while (0)

VkResult queue_drain(struct queue *queue)
{
    VkResult result;
    ON_REAL_QUEUE(queue, result = queue->device->QueueWaitIdle(queue->real));
    return result;
}

/* The real work ends first, so that the program may destroy everything. */
static void lose_device(struct device *device)
{
    for (size_t i = 0; i < QUEUE_SLOTS; i++)
        if (device->queues[i].real)
            queue_drain(&device->queues[i]);
    LOCKED;
    device->lost = true;
    for (size_t i = 0; i < QUEUE_SLOTS; i++)
        results_settle(&device->queues[i], device->queues[i].submitted);
}

static VkResult choose_failure(const struct device *device, bool has_work)
{
    LOCKED;
    VkResult result = VK_SUCCESS;
    if (device->lost)
        return VK_ERROR_DEVICE_LOST;
    if (trigger_fires(has_work ? &settings.fail_submit : &settings.fail_empty_submit))
        result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (has_work && trigger_fires(&settings.lose_device))
        result = VK_ERROR_DEVICE_LOST;
    if (result != VK_SUCCESS)
        report_injected("vkQueueSubmit");
    return result;
}

static VkResult admit(struct queue *queue, bool has_work, VkFence fence)
{
    struct device *device = queue->device;
    VkResult result = choose_failure(device, has_work);
    if (result == VK_ERROR_DEVICE_LOST)
        lose_device(device);
    if (result != VK_SUCCESS)
        return result;

    LOCKED;
    bool idle = true;
    for (size_t i = 0; i < QUEUE_SLOTS; i++)
        idle &= device->queues[i].reported >= device->queues[i].last_work;
    report_line("submit %d\n", has_work);
    queue->submitted++;
    queue->submit_ns = hostile_now_ns();
    if (has_work)
        queue->last_work = queue->submitted;
    if (has_work && idle)
        hostile_clock_wake(&device->clock, queue->submit_ns);
    if (fence)
        fence_attach(fence, queue);
    return VK_SUCCESS;
}

static void check_submit(struct queue *queue, const VkSubmitInfo *batch)
{
    const VkDeviceGroupSubmitInfo *group =
        find_in_chain(batch->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    if (group && group->commandBufferCount != batch->commandBufferCount)
        report_violation("mask_count", "vkQueueSubmit");
    if (group && group->signalSemaphoreCount != batch->signalSemaphoreCount)
        report_violation("mask_count", "vkQueueSubmit");
    const VkTimelineSemaphoreSubmitInfo *values =
        find_in_chain(batch->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    LOCKED;
    check_batch(queue, batch->pCommandBuffers, batch->commandBufferCount);
    for (uint32_t i = 0; values && i < values->signalSemaphoreValueCount; i++)
        semaphore_attach(batch->pSignalSemaphores[i], values->pSignalSemaphoreValues[i], queue);
}

static void check_submit2(struct queue *queue, const VkSubmitInfo2 *batch)
{
    VkCommandBuffer *buffers = allocate(batch->commandBufferInfoCount * sizeof *buffers);
    for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++)
        buffers[i] = batch->pCommandBufferInfos[i].commandBuffer;
    LOCKED;
    check_batch(queue, buffers, batch->commandBufferInfoCount);
    free(buffers);
    for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++)
        semaphore_attach(batch->pSignalSemaphoreInfos[i].semaphore,
                         batch->pSignalSemaphoreInfos[i].value, queue);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueueSubmit(VkQueue handle, uint32_t count,
                                                       const VkSubmitInfo *batches, VkFence fence)
{
    struct queue *queue = (struct queue *)handle;
    bool has_work = false;
    for (uint32_t i = 0; i < count; i++)
        has_work |= batches[i].commandBufferCount > 0;
    VkResult result = admit(queue, has_work, fence);
    if (result != VK_SUCCESS)
        return result;
    for (uint32_t i = 0; i < count; i++)
        check_submit(queue, &batches[i]);
    uint32_t run = settings.discard_work ? 0 : count;
    ON_REAL_QUEUE(queue, result = queue->device->QueueSubmit(queue->real, run, batches, fence));
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueueSubmit2(VkQueue handle, uint32_t count,
                                                        const VkSubmitInfo2 *batches, VkFence fence)
{
    struct queue *queue = (struct queue *)handle;
    bool has_work = false;
    for (uint32_t i = 0; i < count; i++)
        has_work |= batches[i].commandBufferInfoCount > 0;
    VkResult result = admit(queue, has_work, fence);
    if (result != VK_SUCCESS)
        return result;
    for (uint32_t i = 0; i < count; i++)
        check_submit2(queue, &batches[i]);
    uint32_t run = settings.discard_work ? 0 : count;
    ON_REAL_QUEUE(queue, result = queue->device->QueueSubmit2(queue->real, run, batches, fence));
    return result;
}

/* A bind of nothing is only its signals, which a driver without sparse memory can give too. */
static bool only_signals(const VkBindSparseInfo *info)
{
    return !info->waitSemaphoreCount && !info->bufferBindCount && !info->imageOpaqueBindCount &&
           !info->imageBindCount;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueueBindSparse(VkQueue handle, uint32_t count,
                                                           const VkBindSparseInfo *infos,
                                                           VkFence fence)
{
    struct queue *queue = (struct queue *)handle;
    VkResult result;
    if (count == 1 && only_signals(infos)) {
        const VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, infos->pNext,
                                    .signalSemaphoreCount = infos->signalSemaphoreCount,
                                    .pSignalSemaphores = infos->pSignalSemaphores};
        return hook_QueueSubmit(handle, 1, &batch, fence);
    }
    ON_REAL_QUEUE(queue, result = queue->device->QueueBindSparse(queue->real, count, infos, fence));
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueuePresentKHR(VkQueue handle,
                                                           const VkPresentInfoKHR *info)
{
    struct queue *queue = (struct queue *)handle;
    VkResult result;
    ON_REAL_QUEUE(queue, result = queue->device->QueuePresentKHR(queue->real, info));
    return result;
}

static VKAPI_ATTR void VKAPI_CALL
hook_QueueBeginDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
    struct queue *queue = (struct queue *)handle;
    ON_REAL_QUEUE(queue, queue->device->QueueBeginDebugUtilsLabelEXT(queue->real, label));
}

static VKAPI_ATTR void VKAPI_CALL
hook_QueueInsertDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
    struct queue *queue = (struct queue *)handle;
    ON_REAL_QUEUE(queue, queue->device->QueueInsertDebugUtilsLabelEXT(queue->real, label));
}

static VKAPI_ATTR void VKAPI_CALL hook_QueueEndDebugUtilsLabelEXT(VkQueue handle)
{
    struct queue *queue = (struct queue *)handle;
    ON_REAL_QUEUE(queue, queue->device->QueueEndDebugUtilsLabelEXT(queue->real));
}

static VKAPI_ATTR VkResult VKAPI_CALL
hook_SetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    /* The driver would not know the handle. */
    if (info->objectType == VK_OBJECT_TYPE_QUEUE)
        return VK_SUCCESS;
    return device_of(device)->SetDebugUtilsObjectNameEXT(device, info);
}

const struct hook queue_hooks[] = {
    HOOK(QueueSubmit),
    HOOK(QueueSubmit2),
    HOOK(QueueBindSparse),
    HOOK(QueuePresentKHR),
    HOOK(QueueBeginDebugUtilsLabelEXT),
    HOOK(QueueInsertDebugUtilsLabelEXT),
    HOOK(QueueEndDebugUtilsLabelEXT),
    HOOK(SetDebugUtilsObjectNameEXT),
    {0},
};
