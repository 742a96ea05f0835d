/* Present wait on one swapchain: a thread that notes when each present has ended. */
#ifndef GPUZONE_GPU_VULKAN_DISPLAY_WAITER_H
#define GPUZONE_GPU_VULKAN_DISPLAY_WAITER_H

#include "gpu/vulkan/device/device.h"
#include "gpu/vulkan/display/present_log.h"

struct present_waiter {
    const struct device *device;
    VkSwapchainKHR swapchain;
    struct wayland_socket socket;
    struct present_log *log;
    int64_t pending_ns; /* a time at which a present, and so all later ones, had not ended */
    atomic_bool is_halted, is_in_driver;
    struct poller thread; /* must be stopped before the swapchain is retired or destroyed */
};

/* The caller sets the swapchain once it exists. */
void waiter_init(struct present_waiter *waiter, const struct device *device,
                 struct present_log *log);

/* For an exit: keeps the thread out of the driver from now on. Unlike poller_stop(), this gives up
 * at the deadline: under Wayland, the driver may be waiting for the very thread that exits. */
void waiter_halt(struct present_waiter *waiter, int64_t deadline_ns);

#endif
