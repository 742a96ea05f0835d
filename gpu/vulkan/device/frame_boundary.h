/* VK_EXT_frame_boundary: offering it on any driver, and keeping it from one that lacks it. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_FRAME_BOUNDARY_H
#define GPUZONE_GPU_VULKAN_DEVICE_FRAME_BOUNDARY_H

#include "gpu/vulkan/device/chain.h"
#include "gpu/vulkan/device/device.h"

/* The hook of a physical device's function that shows the extension, or NULL. */
PFN_vkVoidFunction frame_boundary_hook(const char *name);

/* Takes what only we offer out of `info`, a copy of the program's. Returns whether the program
 * enables the extension, and the driver lacks it. */
bool frame_boundary_hide(VkDeviceCreateInfo *info, const struct instance *instance,
                         VkPhysicalDevice physical_device, struct chain_copy **copies);

/* What the VkFrameBoundaryEXT structures in one call to a queue say. */
struct frame_marks {
    bool is_marked;
    uint32_t ends;
    uint64_t frame_id; /* of the last end */
    struct chain_copy *copies;
};

/* Reads the chains of `count` structures of `size` bytes. Returns those to give to the driver,
 * which last until the caller frees marks->copies. */
const void *frame_marks_take(struct frame_marks *marks, const struct device *device,
                             const void *infos, uint32_t count, size_t size);

#endif
