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

/* Call with the queue's submit lock for each recording of a submit, before any is planned. Chooses
 * its route, and resets it if the host may. The results of its last execution are read now, or else
 * left to `copier`: see late_copy_add(). */
void recording_prepare_submit(struct recording *recording, struct queue *queue,
                              struct submission **copier);

/* Call once the host has read its results. If that is on our thread, the next submit is spared the
 * reset. */
void recording_reset_once_read(struct recording *recording);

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
