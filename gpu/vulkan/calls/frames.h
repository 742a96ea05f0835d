/* Where a device's frames end, and in which series: by presents, and by VK_EXT_frame_boundary. */
#ifndef GPUZONE_GPU_VULKAN_CALLS_FRAMES_H
#define GPUZONE_GPU_VULKAN_CALLS_FRAMES_H

#include "gpu/vulkan/device/frame_boundary.h"

/* Makes device->marked, for the caller to free. False if out of memory. */
bool frames_create(struct device *device);

/* Ends the frames that a submit or a sparse bind has marked. Frees the marks. */
void frame_marks_submitted(struct frame_marks *marks, struct device *device, VkQueue queue,
                           VkResult result);

#endif
