/* Submitting when there is no memory to rewrite the batches in. Queries that the GPU must reset get
 * a submit for each chunk, ahead of their batch. Nothing here allocates. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_BATCH_PIECES_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_BATCH_PIECES_H

#include "gpu/vulkan/device/batches.h"
#include "gpu/vulkan/queries/recording.h"
#include "gpu/vulkan/submissions/queue.h"

VkResult recording_submit_resets(struct recording *recording, const struct queue *queue);

/* Submits the batches untimed, between the resets that their queries need. */
VkResult batches_submit_in_pieces(const struct batches *batches, const struct queue *queue,
                                  VkFence fence);

#endif
