/* Whether the program still has its connection to a Wayland compositor. Some programs close it with
 * their swapchains alive. Vulkan forbids that, but untraced nothing comes of it, while a wait of
 * ours would make the driver use the freed connection. */
#ifndef GPUZONE_GPU_VULKAN_DISPLAY_CONNECTION_H
#define GPUZONE_GPU_VULKAN_DISPLAY_CONNECTION_H

#include "gpu/vulkan/device/instance.h"

/* Takes an instance's `wayland_socket`. False if that is not known. Any thread. */
bool connection_is_closed(struct wayland_socket socket);

/* The start of VkWaylandSurfaceCreateInfoKHR, whose own header needs Wayland's. */
struct wayland_surface_info {
    VkStructureType type;
    const void *next;
    VkFlags flags;
    void *display;
};

VkResult VKAPI_CALL hook_CreateWaylandSurfaceKHR(VkInstance handle,
                                                 const struct wayland_surface_info *info,
                                                 const VkAllocationCallbacks *allocator,
                                                 VkSurfaceKHR *surface);

#endif
