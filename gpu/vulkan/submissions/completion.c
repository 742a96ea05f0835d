/* Our timeline semaphores and fences. */
#include "gpu/vulkan/submissions/completion.h"

#define RETRY_NS (NS_PER_MS / 10)

/* Validation 1.3.239 stalls for 10 s if it is asked about finished work while the vkSignalSemaphore
 * that let it run has not returned. So the two never overlap: our question gives way, and the
 * program's signal waits only for a question that has begun, which does not block. */
struct host_signals {
    os_mutex question_lock;
    atomic_uint under_way;
    atomic_bool are_expected;
};

bool completion_create(struct device *device)
{
    if ((device->host_signals = calloc(1, sizeof *device->host_signals)))
        os_mutex_init(&device->host_signals->question_lock);
    return device->host_signals != NULL;
}

bool completion_provide(struct submission *submission)
{
    struct queue *queue = submission->queue;
    const struct device *device = queue->device;
    if (device->abilities.timeline_semaphores) {
        const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                                .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
        const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0};
        if (!queue->timeline && device->next.CreateSemaphore(device->handle, &info, NULL,
                                                             &queue->timeline) != VK_SUCCESS)
            queue->timeline = VK_NULL_HANDLE;
        return queue->timeline != VK_NULL_HANDLE;
    }
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (!submission->fence &&
        device->next.CreateFence(device->handle, &info, NULL, &submission->fence) != VK_SUCCESS)
        submission->fence = VK_NULL_HANDLE;
    return submission->fence != VK_NULL_HANDLE;
}

void completion_expect_host_signal(struct device *device)
{
    device->host_signals->are_expected = true;
}

VkResult completion_signal_on_host(struct device *device, VkDevice handle,
                                   const VkSemaphoreSignalInfo *info)
{
    if (!device->host_signals)
        return device->next.SignalSemaphore(handle, info);
    completion_expect_host_signal(device);
    device->host_signals->under_way++;
    os_lock(&device->host_signals->question_lock);
    os_unlock(&device->host_signals->question_lock);
    const VkResult result = device->next.SignalSemaphore(handle, info);
    device->host_signals->under_way--;
    return result;
}

/* The value of the queue's timeline semaphore, or 0 if it cannot be read now. */
static uint64_t timeline_value(const struct queue *queue)
{
    struct device *device = queue->device;
    uint64_t value = 0;
    VkResult result = VK_NOT_READY;
    os_lock(&device->host_signals->question_lock);
    if (!device->host_signals->under_way)
        result = device->next.GetSemaphoreCounterValue(device->handle, queue->timeline, &value);
    os_unlock(&device->host_signals->question_lock);
    return device_note(device, result) == VK_SUCCESS ? value : 0;
}

static bool timeline_wait(struct queue *queue, uint64_t number, int64_t timeout_ns)
{
    struct device *device = queue->device;
    const VkSemaphoreWaitInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1,
                                      .pSemaphores = &queue->timeline, .pValues = &number};
    if (queue->signalled >= number)
        return true;
    if (timeout_ns <= 0 || device->host_signals->are_expected) {
        const int64_t deadline_ns = os_monotonic_ns() + timeout_ns;
        while ((queue->signalled = timeline_value(queue)) < number && !device->lost &&
               os_monotonic_ns() < deadline_ns)
            os_sleep_ns(RETRY_NS);
    } else if (device_note(device, device->next.WaitSemaphores(device->handle, &info,
                                                               (uint64_t)timeout_ns)) ==
               VK_SUCCESS) {
        queue->signalled = number;
    }
    return queue->signalled >= number;
}

static bool fence_wait(struct device *device, VkFence fence, int64_t timeout_ns)
{
    const VkResult result =
        timeout_ns > 0
            ? device->next.WaitForFences(device->handle, 1, &fence, VK_TRUE, (uint64_t)timeout_ns)
            : device->next.GetFenceStatus(device->handle, fence);
    return device_note(device, result) == VK_SUCCESS;
}

bool completion_wait(const struct submission *submission, int64_t timeout_ns)
{
    struct queue *queue = submission->queue;
    if (queue->device->lost)
        return true;
    return (submission->fence ? fence_wait(queue->device, submission->fence, timeout_ns)
                              : timeline_wait(queue, submission->number, timeout_ns)) ||
           queue->device->lost;
}

void completion_recycle(struct submission *submission)
{
    struct device *device = submission->queue->device;
    if (submission->has_signal && !submission->fence)
        submission->queue->last_recycled = submission->number;
    if (!submission->fence || !submission->has_signal || device->lost ||
        device->next.ResetFences(device->handle, 1, &submission->fence) == VK_SUCCESS)
        return;
    device->next.DestroyFence(device->handle, submission->fence, NULL);
    submission->fence = VK_NULL_HANDLE;
}

bool completion_wait_for_recycled(struct queue *queue, int64_t timeout_ns)
{
    return queue->device->lost || timeline_wait(queue, queue->last_recycled, timeout_ns) ||
           queue->device->lost;
}

bool queue_has_finished(struct queue *queue, uint64_t number)
{
    return queue->finished >= number ||
           (queue->timeline && number <= queue->last_number && timeline_value(queue) >= number);
}
