/* Swapchains: CPU zones for their calls, and what a present shows. */
#include "cpu/thread.h"
#include "gpu/vulkan/collector.h"
#include "gpu/vulkan/frames.h"
#include "gpu/vulkan/signals.h"

VkResult hook_CreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *created)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkCreateSwapchainKHR",
             result = device->next.CreateSwapchainKHR(handle, info, allocator, created));
    if (result == VK_SUCCESS)
        swapchain_created(device, *created, info->surface);
    return device_note(device, result);
}

/* The presentation engine signals these now, whatever work did before. */
static struct device *acquire_prepare(VkDevice handle, VkSemaphore semaphore, VkFence fence)
{
    struct device *device = device_of(handle);
    binary_semaphore_forget(device, semaphore);
    fence_note(device, fence, (struct progress){NULL, 0});
    return device;
}

static VkResult acquire_finish(struct device *device, VkSemaphore semaphore, VkResult result)
{
    if (result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR)
        binary_semaphore_note_acquire(device, semaphore);
    return device_note(device, result);
}

VkResult hook_AcquireNextImageKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout,
                                  VkSemaphore semaphore, VkFence fence, uint32_t *index)
{
    struct device *device = acquire_prepare(handle, semaphore, fence);
    VkResult result;
    API_ZONE("vkAcquireNextImageKHR", result = device->next.AcquireNextImageKHR(
                                          handle, swapchain, timeout, semaphore, fence, index));
    return acquire_finish(device, semaphore, result);
}

VkResult hook_AcquireNextImage2KHR(VkDevice handle, const VkAcquireNextImageInfoKHR *info,
                                   uint32_t *index)
{
    struct device *device = acquire_prepare(handle, info->semaphore, info->fence);
    VkResult result;
    API_ZONE("vkAcquireNextImage2KHR",
             result = device->next.AcquireNextImage2KHR(handle, info, index));
    return acquire_finish(device, info->semaphore, result);
}

/* The track whose work a present shows: the first that it waits for, or else its own queue's. */
static uint32_t shown_track(struct device *device, VkQueue handle, const VkPresentInfoKHR *info)
{
    const struct queue *shown = queue_of(device, handle);
    for (uint32_t i = info->waitSemaphoreCount; i-- > 0;) {
        const struct queue *signaller = binary_semaphore_forget(device, info->pWaitSemaphores[i]);
        shown = signaller ? signaller : shown;
    }
    return shown ? shown->track.id : 0;
}

VkResult hook_QueuePresentKHR(VkQueue handle, const VkPresentInfoKHR *info)
{
    struct device *device = device_of(handle);
    const uint32_t track = shown_track(device, handle, info);
    struct frame_marks marks;
    info = frame_marks_take(&marks, device, info, 1, sizeof *info);
    VkResult result;
    API_ZONE("vkQueuePresentKHR", result = device->next.QueuePresentKHR(handle, info));
    for (uint32_t i = 0; i < info->swapchainCount; i++)
        swapchain_presented(device, info->pSwapchains[i], &marks, track);
    frame_marks_free(&marks);
    collector_stand_in(device);
    return device_note(device, result);
}

VkResult hook_WaitForPresentKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t id,
                                uint64_t timeout)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkWaitForPresentKHR",
             result = device->next.WaitForPresentKHR(handle, swapchain, id, timeout));
    return device_note(device, result);
}

VkResult hook_WaitForPresent2KHR(VkDevice handle, VkSwapchainKHR swapchain,
                                 const VkPresentWait2InfoKHR *info)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkWaitForPresent2KHR",
             result = device->next.WaitForPresent2KHR(handle, swapchain, info));
    return device_note(device, result);
}
