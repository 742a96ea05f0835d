/* Present wait on one swapchain: a thread that notes when each wait ends. */
#ifndef GPUZONE_GPU_VULKAN_DISPLAY_WAITER_H
#define GPUZONE_GPU_VULKAN_DISPLAY_WAITER_H

#include "gpu/vulkan/device/device.h"
#include "gpu/vulkan/display/present_log.h"

struct present_waiter {
    const struct device *device;
    VkSwapchainKHR swapchain;
    struct present_log *log;
    struct poller thread; /* must be stopped before the swapchain is retired or destroyed */
};

void waiter_init(struct present_waiter *waiter, const struct device *device,
                 VkSwapchainKHR swapchain, struct present_log *log);

/* Call once the log has a present to wait for. False if there is no thread to do that. */
bool waiter_wake(struct present_waiter *waiter);

#endif
