/* Where a device's frames end, and in which series: by presents, and by VK_EXT_frame_boundary. */
#ifndef GPUZONE_GPU_VULKAN_FRAMES_H
#define GPUZONE_GPU_VULKAN_FRAMES_H

#include "gpu/vulkan/frame_boundary.h"

void swapchain_created(struct device *device, VkSwapchainKHR handle, VkSurfaceKHR surface);

/* After a submit or a sparse bind. Frees the marks. */
void frame_marks_submitted(struct frame_marks *marks, struct device *device, VkQueue queue,
                           VkResult result);

/* `track` is the id of the one whose work the frame shows. */
void swapchain_presented(struct device *device, VkSwapchainKHR handle,
                         const struct frame_marks *marks, uint32_t track);

#endif
