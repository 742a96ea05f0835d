/* Submitting a copy of the program's batches, with our helpers and our signal added. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_BATCH_REWRITE_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_BATCH_REWRITE_H

#include "gpu/vulkan/device/batches.h"
#include "gpu/vulkan/submissions/submission.h"

/* Each submission's `buffers` take the place of its batch's. `signalled` is one of the submissions,
 * which gets the signal, or NULL. False, with nothing submitted, if out of memory. */
bool batches_submit_rewritten(const struct batches *batches, struct submission *submissions,
                              struct submission *signalled, VkFence fence, VkResult *result);

#endif
