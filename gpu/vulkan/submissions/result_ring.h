/* Mapped memory that the GPU copies results into: a region for each execution in flight.
 * It is a ring of segments, which grows up to a limit while results are outstanding. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_RESULT_RING_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_RESULT_RING_H

#include "gpu/vulkan/device/device.h"

/* Starts as zero. One thread at a time may use it. */
struct result_ring {
    struct ring_segment *segments; /* the one being filled comes first */
    size_t total_size;
};

struct ring_region {
    struct ring_segment *segment; /* NULL: none */
    VkBuffer buffer;
    VkDeviceSize offset;
    uint64_t *values;
    size_t capacity; /* in values */
};

/* A region up to this size is worth keeping for the next execution. */
#define REGION_SMALL_CAPACITY 4096u

/* Finds a region for at least `count` values. Never waits. */
enum loss_cause ring_take(struct result_ring *ring, struct device *device, size_t count,
                          struct ring_region *region);

/* Any thread may call this. */
void region_release(struct ring_region *region);

/* Frees the segments that hold no region, unless the ring is as small as it gets. */
void ring_trim(struct result_ring *ring, const struct device *device);

/* Call once every region has been released. */
void ring_destroy(struct result_ring *ring, const struct device *device);

#endif
