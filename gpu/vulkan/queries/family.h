/* A queue family, and who resets its queries and reads their results: the host, which asks nothing
 * of the GPU, or command buffers of ours, which stall it. The GPU does only what the host cannot:
 *
 *   resets        the device has no hostQueryReset
 *   both          the driver's reads block; or a command buffer is submitted again while pending */
#ifndef GPUZONE_GPU_VULKAN_QUERIES_FAMILY_H
#define GPUZONE_GPU_VULKAN_QUERIES_FAMILY_H

#include "format/settings.h"
#include "gpu/vulkan/device/device_request.h"
#include "gpu/vulkan/queries/allocator.h"

/* Queue flags that some of the headers that we build with lack, or keep provisional. */
#define QUEUE_VIDEO_DECODE 0x20u
#define QUEUE_VIDEO_ENCODE 0x40u
#define QUEUE_OPTICAL_FLOW 0x100u

struct query_policy {
    bool resets_on_host;
    bool copies_results;      /* the GPU always copies them to mapped memory */
    bool edges_are_free;      /* a stamp may be a command buffer's first and last command */
    bool prefers_edge_stamps; /* to helpers, even at submit detail */
    bool allows_simultaneous; /* a simultaneous-use primary may have queries */
};

/* Whether a command buffer gets a stamp inside it at its start and its end. RADV drains the GPU
 * after each that holds a stamp, secondaries too. */
static inline bool policy_stamps_edges(const struct query_policy *policy, bool is_secondary,
                                       enum detail detail)
{
    return policy->edges_are_free &&
           (is_secondary ? detail == DETAIL_DRAW
                         : detail >= DETAIL_PASS || policy->prefers_edge_stamps);
}

struct family {
    struct device *device;
    uint32_t index;
    VkQueueFlags flags;
    uint32_t valid_bits;
    uint32_t queue_count; /* that the program created */
    struct query_policy policy;
    enum loss_cause refusal; /* why nothing here can be timed */
    struct query_allocator queries;

    os_mutex pool_lock;                     /* for the next two */
    struct recording_pool *recording_pools; /* all of them */
    struct recording_pool *free_recording_pools;

    os_mutex host_read_lock; /* for recording->unread, and the results that it leads to */
};

/* Makes device->families, for the caller to free. False if out of memory. */
bool families_create(struct device *device, VkPhysicalDevice physical_device,
                     const VkDeviceCreateInfo *info);

/* Sets the family's policy and refusal. Needs the device's abilities. */
void family_choose_policy(struct family *family, const struct device_request *request);

#endif
