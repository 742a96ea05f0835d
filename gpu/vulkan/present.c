/* Swapchains: CPU zones for their calls, and a frame per present. */
#include "cpu/thread.h"
#include "gpu/vulkan/signals.h"

VkResult hook_CreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *created)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkCreateSwapchainKHR",
             result = device->next.CreateSwapchainKHR(handle, info, allocator, created));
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

VkResult hook_AcquireNextImageKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout,
                                  VkSemaphore semaphore, VkFence fence, uint32_t *index)
{
    struct device *device = acquire_prepare(handle, semaphore, fence);
    VkResult result;
    API_ZONE("vkAcquireNextImageKHR", result = device->next.AcquireNextImageKHR(
                                          handle, swapchain, timeout, semaphore, fence, index));
    return device_note(device, result);
}

VkResult hook_AcquireNextImage2KHR(VkDevice handle, const VkAcquireNextImageInfoKHR *info,
                                   uint32_t *index)
{
    struct device *device = acquire_prepare(handle, info->semaphore, info->fence);
    VkResult result;
    API_ZONE("vkAcquireNextImage2KHR",
             result = device->next.AcquireNextImage2KHR(handle, info, index));
    return device_note(device, result);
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
    VkResult result;
    API_ZONE("vkQueuePresentKHR", result = device->next.QueuePresentKHR(handle, info));
    frame_presented(&device->presenter, track);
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
