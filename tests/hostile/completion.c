/* Reports work as complete: late if so set, and only after its results have been distorted. */
#include "tests/hostile/layer.h"

#include <unistd.h>

enum { POLL_US = 200 };

/* Exists from a fence's submit to its reset. */
struct fence {
    struct object object;
    struct queue *queue;
    uint64_t submit;
    int64_t submit_ns;
};

void fence_attach(VkFence handle, struct queue *queue)
{
    struct fence *fence = ADD(FENCE, handle, &queue->device->object, sizeof *fence);
    fence->queue = queue;
    fence->submit = queue->submitted;
    fence->submit_ns = queue->submit_ns;
}

static bool is_delayed(const struct queue *queue, uint64_t submit, int64_t submit_ns)
{
    return submit > queue->reported && hostile_now_ns() < submit_ns + settings.delay_ms * 1000000;
}

static uint32_t count_delayed(const VkFence *handles, uint32_t count)
{
    LOCKED;
    uint32_t delayed = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct fence *fence = FIND(FENCE, handles[i]);
        delayed += fence && is_delayed(fence->queue, fence->submit, fence->submit_ns);
    }
    return delayed;
}

static bool queue_is_delayed(const struct queue *queue)
{
    LOCKED;
    return is_delayed(queue, queue->submitted, queue->submit_ns);
}

static bool is_lost(const struct device *device)
{
    LOCKED;
    return device->lost;
}

/* Reports only a thread's first forbidden wait. */
static void pause_in(const char *function)
{
    {
        LOCKED;
        if (settings.forbid_waits && pthread_equal(pthread_self(), waitless_thread)) {
            report_violation("made_to_wait", function);
            settings.forbid_waits = false;
        }
    }
    usleep(POLL_US);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_GetFenceStatus(VkDevice handle, VkFence fence_handle)
{
    const struct device *device = device_of(handle);
    VkResult result = count_delayed(&fence_handle, 1)
                          ? VK_NOT_READY
                          : device->GetFenceStatus(handle, fence_handle);
    LOCKED;
    const struct fence *fence = FIND(FENCE, fence_handle);
    if (result == VK_SUCCESS && fence)
        results_settle(fence->queue, fence->submit);
    return device->lost ? VK_ERROR_DEVICE_LOST : result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_WaitForFences(VkDevice handle, uint32_t count,
                                                         const VkFence *fences, VkBool32 all,
                                                         uint64_t timeout_ns)
{
    const struct device *device = device_of(handle);
    int64_t begin_ns = hostile_now_ns();
    while (count_delayed(fences, count) >= (all ? 1 : count)) {
        if ((uint64_t)(hostile_now_ns() - begin_ns) >= timeout_ns)
            return VK_TIMEOUT;
        pause_in("vkWaitForFences");
    }
    VkResult result = is_lost(device)
                          ? VK_ERROR_DEVICE_LOST
                          : device->WaitForFences(handle, count, fences, all, timeout_ns);
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
        if (hook_GetFenceStatus(handle, fences[i]) == VK_ERROR_DEVICE_LOST)
            result = VK_ERROR_DEVICE_LOST;
    return result;
}

static void detach_fences(const VkFence *fences, uint32_t count)
{
    LOCKED;
    for (uint32_t i = 0; i < count; i++)
        object_remove(FIND(FENCE, fences[i]));
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_ResetFences(VkDevice device, uint32_t count,
                                                       const VkFence *fences)
{
    detach_fences(fences, count);
    return device_of(device)->ResetFences(device, count, fences);
}

struct timeline_signal {
    uint64_t value;
    struct queue *queue;
    uint64_t submit;
    int64_t submit_ns;
};

void semaphore_attach(VkSemaphore handle, uint64_t value, struct queue *queue)
{
    struct timeline_semaphore *semaphore = FIND(SEMAPHORE, handle);
    if (!semaphore)
        return;
    struct timeline_signal *signals = semaphore->object.array;
    /* It doubles whenever the count is a power of two. */
    if (!(semaphore->count & (semaphore->count - 1))) {
        semaphore->object.array = allocate((2 * semaphore->count + 1) * sizeof *signals);
        if (signals)
            memcpy(semaphore->object.array, signals, semaphore->count * sizeof *signals);
        free(signals);
        signals = semaphore->object.array;
    }
    signals[semaphore->count++] =
        (struct timeline_signal){value, queue, queue->submitted, queue->submit_ns};
}

/* The most, up to `value`, that no delay holds back. If the driver has reached that value, the work
 * up to there is reported. */
static uint64_t undelayed_value(VkSemaphore handle, uint64_t value, bool is_reached)
{
    LOCKED;
    struct timeline_semaphore *semaphore = FIND(SEMAPHORE, handle);
    const struct timeline_signal *signals = semaphore->object.array;
    for (size_t i = semaphore->reported_count; i < semaphore->count && signals[i].value <= value;
         i++) {
        if (is_delayed(signals[i].queue, signals[i].submit, signals[i].submit_ns))
            return i ? signals[i - 1].value : 0;
        if (is_reached) {
            results_settle(signals[i].queue, signals[i].submit);
            semaphore->reported_count++;
        }
    }
    return value;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_GetSemaphoreCounterValue(VkDevice handle,
                                                                    VkSemaphore semaphore,
                                                                    uint64_t *value)
{
    const struct device *device = device_of(handle);
    VkResult result = device->GetSemaphoreCounterValue(handle, semaphore, value);
    if (result == VK_SUCCESS)
        *value = undelayed_value(semaphore, *value, true);
    return is_lost(device) ? VK_ERROR_DEVICE_LOST : result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_WaitSemaphores(VkDevice handle,
                                                          const VkSemaphoreWaitInfo *info,
                                                          uint64_t timeout_ns)
{
    const struct device *device = device_of(handle);
    if (timeout_ns == UINT64_MAX || info->semaphoreCount != 1)
        return device->WaitSemaphores(handle, info, timeout_ns);
    int64_t begin_ns = hostile_now_ns();
    while (undelayed_value(*info->pSemaphores, *info->pValues, false) < *info->pValues) {
        if ((uint64_t)(hostile_now_ns() - begin_ns) >= timeout_ns)
            return VK_TIMEOUT;
        pause_in("vkWaitSemaphores");
    }
    VkResult result =
        is_lost(device) ? VK_ERROR_DEVICE_LOST : device->WaitSemaphores(handle, info, timeout_ns);
    if (result == VK_SUCCESS)
        undelayed_value(*info->pSemaphores, *info->pValues, true);
    return is_lost(device) ? VK_ERROR_DEVICE_LOST : result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_SignalSemaphore(VkDevice handle,
                                                           const VkSemaphoreSignalInfo *info)
{
    const VkResult result = device_of(handle)->SignalSemaphore(handle, info);
    if (settings.slow_signal_ms)
        usleep((useconds_t)settings.slow_signal_ms * 1000);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_QueueWaitIdle(VkQueue handle)
{
    struct queue *queue = (struct queue *)handle;
    while (queue_is_delayed(queue))
        pause_in("vkQueueWaitIdle");
    VkResult result = queue_drain(queue);
    LOCKED;
    if (result == VK_SUCCESS)
        results_settle(queue, queue->submitted);
    return queue->device->lost ? VK_ERROR_DEVICE_LOST : result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_DeviceWaitIdle(VkDevice handle)
{
    struct device *device = device_of(handle);
    VkResult result = is_lost(device) ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    for (size_t i = 0; i < QUEUE_SLOTS && result == VK_SUCCESS; i++)
        if (device->queues[i].submitted)
            result = hook_QueueWaitIdle((VkQueue)&device->queues[i]);
    return result == VK_SUCCESS ? device->DeviceWaitIdle(handle) : result;
}

const struct hook completion_hooks[] = {
    HOOK(GetFenceStatus), HOOK(WaitForFences),   HOOK(ResetFences),
    HOOK(QueueWaitIdle),  HOOK(DeviceWaitIdle),  HOOK(GetSemaphoreCounterValue),
    HOOK(WaitSemaphores), HOOK(SignalSemaphore), {0},
};
