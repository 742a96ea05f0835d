/* Chooses who resets queries and reads their results: the host, which asks nothing of the GPU, or
 * command buffers of ours, which stall it. The GPU does only what the host cannot:
 *
 *   resets        the device has no hostQueryReset
 *   both          the driver's reads block; or a command buffer is submitted again while pending */
#ifndef GPUZONE_GPU_VULKAN_QUERY_ROUTE_H
#define GPUZONE_GPU_VULKAN_QUERY_ROUTE_H

#include "gpu/vulkan/device_request.h"
#include "gpu/vulkan/queue.h"
#include "gpu/vulkan/recording.h"

/* Sets the family's route and refusal. Needs the device's abilities. */
void family_choose_route(struct family *family, const struct device_request *request);

/* Call with the queue's submit lock for each recording of a submit, before any is planned. Saves
 * the results of its last execution, chooses the route of the next, and resets it if the host may.
 */
void recording_prepare_submit(struct recording *recording, struct queue *queue);

static inline bool recording_is_copied_on_gpu(const struct recording *recording)
{
    return recording->pool->family->route.copies_results || recording->copied_submits > 0;
}

static inline bool recording_is_reset_on_gpu(const struct recording *recording)
{
    return !recording->pool->family->route.resets_on_host || recording->copied_submits > 0;
}

/* In any of its submits. */
static inline bool recording_may_be_reset_on_gpu(const struct recording *recording)
{
    return !recording->pool->family->route.resets_on_host || recording->simultaneous;
}

#endif
