/* One view of the arguments of vkQueueSubmit and vkQueueSubmit2, and their rewritten form. */
#ifndef GPUZONE_GPU_VULKAN_BATCHES_H
#define GPUZONE_GPU_VULKAN_BATCHES_H

#include "gpu/vulkan/chain.h"
#include "gpu/vulkan/submission.h"

#define TYPE_GROUP VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO
#define TYPE_TIMELINE VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO

struct batches {
    bool is_version_2;
    uint32_t count;
    const void *infos; /* VkSubmitInfo or VkSubmitInfo2 */
};

struct semaphore_use {
    VkSemaphore semaphore;
    uint64_t value;
    bool follows_all_work; /* a signal that waits for every stage of the batch */
};

uint32_t batch_command_buffer_count(const struct batches *batches, uint32_t batch);
VkCommandBuffer batch_command_buffer(const struct batches *batches, uint32_t batch, uint32_t index);
bool batch_is_protected(const struct batches *batches, uint32_t batch);

/* False past the last. */
bool batch_semaphore(const struct batches *batches, uint32_t batch, bool signals, uint32_t index,
                     struct semaphore_use *use);

/* Whether command buffers can be added: its device masks may lie behind an unknown structure. */
bool batch_can_grow(const struct batches *batches, uint32_t batch);

VkResult batches_submit(const struct batches *batches, const struct device *device, VkQueue queue,
                        VkFence fence);

/* Submits them with the submissions' lineups in place of their command buffers, and with a signal
 * for `signalled`, which is one of those or NULL. False, with nothing submitted, if out of memory.
 */
bool batches_submit_rewritten(const struct batches *batches, struct submission *submissions,
                              struct submission *signalled, VkFence fence, VkResult *result);

/* For one that is reset on the GPU. Allocates nothing. */
VkResult recording_submit_resets(struct recording *recording, const struct queue *queue);

/* Submits them untimed, between the resets that their queries need. Allocates nothing. */
VkResult batches_submit_in_pieces(const struct batches *batches, const struct queue *queue,
                                  VkFence fence);

#endif
