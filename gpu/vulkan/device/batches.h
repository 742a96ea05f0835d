/* One view of the arguments of vkQueueSubmit and vkQueueSubmit2. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_BATCHES_H
#define GPUZONE_GPU_VULKAN_DEVICE_BATCHES_H

#include "gpu/vulkan/device/chain.h"
#include "gpu/vulkan/device/device.h"

#define TYPE_GROUP VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO
#define TYPE_TIMELINE VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO

struct batches {
    bool is_version_2;
    uint32_t count;
    union {
        const void *infos;
        const VkSubmitInfo *infos_1;
        const VkSubmitInfo2 *infos_2;
    };
};

struct semaphore_use {
    VkSemaphore semaphore;
    uint64_t value;
    bool follows_all_work; /* a signal that waits for every stage of the batch */
};

uint32_t batch_command_buffer_count(const struct batches *batches, uint32_t batch);
VkCommandBuffer batch_command_buffer(const struct batches *batches, uint32_t batch, uint32_t index);
bool batch_is_protected(const struct batches *batches, uint32_t batch);

/* One of the batch's signals, or of its waits. False past the last. */
bool batch_semaphore(const struct batches *batches, uint32_t batch, bool signals, uint32_t index,
                     struct semaphore_use *use);

/* Whether command buffers can be added: the batch's device masks may lie behind an unknown
 * structure. */
bool batch_can_grow(const struct batches *batches, uint32_t batch);

VkResult batches_submit(const struct batches *batches, const struct device *device, VkQueue queue,
                        VkFence fence);

#endif
